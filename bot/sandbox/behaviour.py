"""How a stand-in container behaves. Its `SANDBOX_` variables describe the program; its spec decides its fate.

START   seconds before it listens        STALL   "6/2": its health check hangs for 6 s after every 2 s
MEMORY  MiB that it needs                EXIT    it ends at once with this status
LOG     a line that it prints            LISTS   an API path that it keeps listing, as its service account
"""

import math
from dataclasses import dataclass

from bot.sandbox.admin import Json

_HORIZON = 900  # a container that its probes spare for this long is spared for good
_MEBIBYTES = {"Ki": 1 / 1024, "Mi": 1, "Gi": 1024}


@dataclass(frozen=True)
class Ending:
    after: float
    exit_code: int
    reason: str
    probe: str = ""  # the one that killed it
    failure: str = ""


class Behaviour:
    def __init__(self, container: Json) -> None:
        self._container = container
        self.settings = {
            each["name"].removeprefix("SANDBOX_"): each.get("value", "") for each in container.get("env", ())
        }
        self._start = float(self.settings.get("START", 0))
        self._stall, self._calm = map(float, self.settings.get("STALL", "0/1").split("/"))
        self.ending = self._ending()

    @property
    def image_is_missing(self) -> bool:
        return str(self._container["image"]).endswith("-missing")

    def is_ready(self, age: float) -> bool:
        probed = "readinessProbe" in self._container or "startupProbe" in self._container
        return age >= self._start or not probed

    def _ending(self) -> Ending | None:
        if "EXIT" in self.settings:
            status = int(self.settings["EXIT"])
            return Ending(0.5, status, "Error" if status else "Completed")
        limit = self._container.get("resources", {}).get("limits", {}).get("memory")
        if limit and float(self.settings.get("MEMORY", 0)) > float(limit[:-2]) * _MEBIBYTES[limit[-2:]]:
            return Ending(1, 137, "OOMKilled")
        if startup := self._container.get("startupProbe"):
            killed = self._killed_by("startup", startup, 0)
            return killed or self._killed_by("liveness", self._container.get("livenessProbe"), self._start)
        return self._killed_by("liveness", self._container.get("livenessProbe"), 0)

    def _killed_by(self, name: str, probe: Json | None, not_before: float) -> Ending | None:
        if probe is None:
            return None
        moment, failures = max(probe.get("initialDelaySeconds", 0), not_before), 0
        while moment < _HORIZON:
            failure = self._failure(moment, probe["timeoutSeconds"])
            if not failure and name == "startup":
                return None
            failures = failures + 1 if failure else 0
            if failures >= probe["failureThreshold"]:
                return Ending(max(moment, 0.5), 143, "Error", name, failure)
            moment += probe["periodSeconds"]
        return None

    def _failure(self, moment: float, timeout: float) -> str:
        if moment < self._start:
            return "dial tcp 192.0.2.1:8080: connect: connection refused"
        cycle = self._calm + self._stall
        into = math.fmod(moment - self._start, cycle)
        hangs = into >= self._calm and cycle - into > timeout
        return "context deadline exceeded (Client.Timeout exceeded while awaiting headers)" if hangs else ""
