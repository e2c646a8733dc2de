"""One run of a stand-in container: its hooks, its probes, its memory and how it ends. Times are its age."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from bot.model.quantities import MEBIBYTE, in_bytes
from bot.sandbox.admin import Json
from bot.sandbox.behaviour import Behaviour
from bot.sandbox.probing import Prober

Tell = Callable[[str, str, str], None]  # an event's type, reason and message

_SIGKILLED = 137
_LEAST_GRACE = 2  # what the kubelet leaves, however long the preStop hook took
_ALLOCATES_FOR = 1


@dataclass(frozen=True)
class Ending:
    age: float
    exit_code: int
    out_of_memory: bool = False

    @property
    def reason(self) -> str:
        return "OOMKilled" if self.out_of_memory else "Error" if self.exit_code else "Completed"


def limit_in_mebibytes(container: Json, resource: str) -> float:
    limit = in_bytes(container.get("resources", {}).get("limits", {}).get(resource))
    return limit / MEBIBYTE if limit else math.inf


class Run:
    def __init__(
        self, spec: Json, behaviour: Behaviour, exit_code: int | None, address: str, grace: int, tell: Tell
    ) -> None:
        """`exit_code` is what the program ends with by itself, if it does."""
        self.age = 0.0
        self.killed_by_probe = False
        self.in_post_start = "postStart" in spec.get("lifecycle", {})
        self._spec = spec
        self._behaviour = behaviour
        self._grace = grace
        self._tell = tell
        self._stopping = False
        self._memory_limit = limit_in_mebibytes(spec, "memory")
        self._endings = [] if exit_code is None else [Ending(behaviour.runs, exit_code)]
        self._probers = {
            kind: Prober(kind, spec, behaviour, address)
            for kind in ("startup", "liveness", "readiness")
            if f"{kind}Probe" in spec
        }

    @property
    def started(self) -> bool:
        return not self.in_post_start and self._passes("startup")

    @property
    def ready(self) -> bool:
        return self.started and self._passes("readiness")

    def advance(self, age: float) -> Ending | None:
        self.age = age
        if age >= _ALLOCATES_FOR and self._behaviour.mebibytes_used(age) > self._memory_limit:
            return Ending(age, _SIGKILLED, out_of_memory=True)
        if not self.in_post_start:
            self._probe()
        elif not self._stopping and age >= self._hook_takes("postStart"):
            if self._behaviour.hook == "postStart":
                self._tell("Warning", "FailedPostStartHook", "PostStartHook failed")
                self.stop("FailedPostStartHook", self._grace)
            else:
                self.in_post_start = False
        return next((ending for ending in self._endings if age >= ending.age), None)

    def stop(self, why: str, grace: float) -> None:
        """The preStop hook, then SIGTERM, then SIGKILL when the grace period is over."""
        if not self._stopping:
            self._tell("Normal", "Killing", why)
            if self._behaviour.hook == "preStop" and "preStop" in self._spec.get("lifecycle", {}):
                self._tell("Warning", "FailedPreStopHook", "PreStopHook failed")
        self._stopping = True
        hook = min(self._hook_takes("preStop"), grace)
        if self._behaviour.term == "ignore":
            self._endings.append(Ending(self.age + hook + max(grace - hook, _LEAST_GRACE), _SIGKILLED))
        else:
            self._endings.append(Ending(self.age + hook, self._behaviour.term))

    def _probe(self) -> None:
        for kind, prober in self._probers.items():
            kills = kind != "readiness"
            if self.started == (kind == "startup") or (kills and self._stopping):
                continue
            if failure := prober.advance(self.age):
                self._tell("Warning", "Unhealthy", failure)
            if kills and prober.passing is False:
                self.killed_by_probe = True
                why = f"Container {self._spec['name']} failed {kind} probe, will be restarted"
                self.stop(why, prober.spec.get("terminationGracePeriodSeconds", self._grace))

    def _passes(self, kind: str) -> bool:
        return kind not in self._probers or bool(self._probers[kind].passing)

    def _hook_takes(self, hook: str) -> float:
        return float(self._spec.get("lifecycle", {}).get(hook, {}).get("sleep", {}).get("seconds", 0))
