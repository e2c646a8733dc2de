"""One probe of one run of a stand-in container, with the real kubelet's words for each failure."""

import secrets
from dataclasses import dataclass

from bot.sandbox.admin import Json
from bot.sandbox.behaviour import Behaviour


@dataclass(frozen=True)
class _Result:
    takes: float = 0
    failure: str | None = None  # can be empty, as a command's output can
    errored: bool = False


class Prober:
    def __init__(self, kind: str, container: Json, behaviour: Behaviour, address: str) -> None:
        self.kind = kind
        self.spec: Json = container[f"{kind}Probe"]
        self.passing: bool | None = None  # unknown until a threshold is reached
        self._ports = {each.get("name"): each["containerPort"] for each in container.get("ports", ())}
        self._behaviour = behaviour
        self._address = address
        self._next_at: float = self.spec.get("initialDelaySeconds", 0)
        self._under_way: tuple[float, _Result] | None = None
        self._successes = self._failures = 0

    def advance(self, age: float) -> str | None:
        """The message of an Unhealthy event, if an attempt has just ended badly."""
        if self._under_way is None and age >= self._next_at:
            result = self._attempt(age)
            self._under_way = age + result.takes, result
            self._next_at = age + self.spec["periodSeconds"]
        if self._under_way is None or age < self._under_way[0]:
            return None
        result, self._under_way = self._under_way[1], None
        if result.errored:  # counts neither way
            return f"{self.kind.capitalize()} probe errored and resulted in unknown state: {result.failure}"
        if result.failure is None:
            self._successes, self._failures = self._successes + 1, 0
            if self._successes >= self.spec["successThreshold"]:
                self.passing = True
            return None
        self._successes, self._failures = 0, self._failures + 1
        if self._failures >= self.spec["failureThreshold"]:
            self.passing = False
        return f"{self.kind.capitalize()} probe failed: {result.failure}"

    def _attempt(self, age: float) -> _Result:
        if "exec" in self.spec:
            return self._exec(self.spec["exec"]["command"], age)
        handler = next(name for name in ("httpGet", "tcpSocket", "grpc") if name in self.spec)
        port = self._ports.get(self.spec[handler]["port"], self.spec[handler]["port"])
        if isinstance(port, str):
            return _Result(failure=f'strconv.Atoi: parsing "{port}": invalid syntax', errored=True)
        target, timeout = f"{self._address}:{port}", self.spec["timeoutSeconds"]
        listens = self._behaviour.listens(port, age)
        refused = f"dial tcp {target}: connect: connection refused"
        if handler == "tcpSocket":
            return _Result(failure=None if listens else refused)
        if handler == "grpc":
            if not listens:
                words = f'failed to connect service "{target}" within {timeout}s: context deadline exceeded'
                return _Result(timeout, f"timeout: {words}")
            late = f"timeout: health rpc did not complete within {timeout}s"
            return self._answer(age, late, 'service unhealthy (responded with "NOT_SERVING")')
        call = f'Get "{self.spec[handler]["scheme"].lower()}://{target}{self.spec[handler]["path"]}"'
        if not listens:
            return _Result(failure=f"{call}: {refused}")
        late = f"{call}: context deadline exceeded (Client.Timeout exceeded while awaiting headers)"
        return self._answer(age, late, "HTTP probe failed with statuscode: 503")

    def _exec(self, command: list[str], age: float) -> _Result:
        if command[0] == self._behaviour.lacks:
            words = (
                "rpc error: code = Unknown desc = failed to exec in container: "
                f'failed to start exec "{secrets.token_hex(32)}": OCI runtime exec failed: exec failed: '
                f'unable to start container process: exec: "{command[0]}": '
                "executable file not found in $PATH: unknown"
            )
            return _Result(failure=words, errored=True)
        if not self._behaviour.listens(None, age):
            return _Result(failure="")
        late = f'command timed out: "{" ".join(command)}" timed out after {self.spec["timeoutSeconds"]}s'
        return self._answer(age, late, "")

    def _answer(self, age: float, if_late: str, if_unwell: str) -> _Result:
        path = self.spec.get("httpGet", {}).get("path", "")
        takes = self._behaviour.answers_after(path, age)
        if takes > self.spec["timeoutSeconds"]:
            return _Result(self.spec["timeoutSeconds"], if_late)
        return _Result(takes, None if self._behaviour.is_well(self.kind, path, age) else if_unwell)
