"""The life of one stand-in pod. It does no I/O and reads no clock: times are seconds since the epoch."""

from bot.sandbox.admin import Json, stamp_at
from bot.sandbox.containers import RETRY_EVERY, Container, Surroundings
from bot.sandbox.pod_events import PodEvents
from bot.sandbox.pod_limits import Eviction, eviction, sandbox_failure

STEP = 0.25
_EVICTION_GRACE = 1


class PodLife:
    def __init__(self, pod: Json, address: str, now: float, *, prompt_restarts: int = 1) -> None:
        self.now = self._began = self._retry_at = now - now % STEP
        self.events = PodEvents(pod, lambda: self.now)
        around = Surroundings(pod, address, self.events, prompt_restarts)
        self._init = [Container(each, around, init=True) for each in pod["spec"].get("initContainers", ())]
        self._main = [Container(each, around) for each in pod["spec"]["containers"]]
        self.containers = [*self._init, *self._main]
        self._address = address
        self._grace: float = pod["spec"]["terminationGracePeriodSeconds"]
        self._has_sandbox = self._stopping = False
        self._initialized = not self._init
        self._eviction: Eviction | None = None
        self._conditions: dict[str, Json] = {}
        self._step()

    @property
    def ended(self) -> bool:
        return all(each.finished for each in self.containers)

    def advance(self, now: float) -> None:
        """In even steps, so that one leap gives the same as many ticks."""
        while self.now + STEP <= now and not self.ended:
            self.now += STEP
            self._step()

    def stop(self, grace: float) -> None:
        self._stopping, self._grace = True, grace
        self._step()

    def status(self) -> Json:
        status: Json = {
            "phase": self._phase(),
            "startTime": stamp_at(self._began),
            "conditions": list(self._conditions.values()),
            "containerStatuses": [each.status() for each in self._main],
        }
        if self._init:
            status["initContainerStatuses"] = [each.status() for each in self._init]
        if self._has_sandbox:
            status |= {"podIP": self._address, "podIPs": [{"ip": self._address}]}
        if self._eviction and self.ended:
            status |= {"reason": "Evicted", "message": self._eviction.message}
        return status

    def _step(self) -> None:
        if not (self._has_sandbox or self._stopping) and self.now >= self._retry_at:
            self._make_sandbox()
        if self._has_sandbox and not self._stopping:
            self._run_containers()
        if self._stopping:
            self._stop_containers()
        self._update_conditions()

    def _make_sandbox(self) -> None:
        if failure := sandbox_failure(self.containers):
            self.events.record("Warning", "FailedCreatePodSandBox", failure)
            self._retry_at = self.now + RETRY_EVERY
        else:
            self._has_sandbox = True

    def _run_containers(self) -> None:
        for each in self._init:
            each.advance(self.now)
            if not (self._initialized or (each.started if each.sidecar else each.succeeded)):
                self._stopping = each.finished
                return
        self._initialized = True
        for each in self._main:
            each.advance(self.now)
        self._stopping = all(each.finished for each in self._main)
        if evicted := eviction(self.containers):
            self.events.record("Warning", "Evicted", evicted.message)
            self._eviction, self._stopping, self._grace = evicted, True, _EVICTION_GRACE

    def _stop_containers(self) -> None:
        for each in reversed(self.containers):
            if not each.sidecar or all(main.finished for main in self._main):
                each.stop(self._grace)
            each.advance(self.now)

    def _phase(self) -> str:
        if self.ended:
            return (
                "Succeeded" if not self._eviction and all(each.succeeded for each in self._main) else "Failed"
            )
        return "Running" if all(each.has_run for each in self._main) else "Pending"

    def _update_conditions(self) -> None:
        incomplete = [each for each in self._init if not (self._initialized or each.ready)]
        unready = [each for each in self.containers if (each.sidecar or not each.init) and not each.ready]
        not_initialized = _naming(incomplete, "ContainersNotInitialized", "incomplete")
        not_ready = _naming(unready, "ContainersNotReady", "unready")
        if self._phase() == "Succeeded":
            not_ready = not_initialized = {"reason": "PodCompleted"}
        elif self.ended:
            not_ready = {"reason": "PodFailed"}
        if self._eviction and self._eviction.for_the_node:
            self._set("DisruptionTarget", True, reason="TerminationByKubelet", message=self._eviction.message)
        self._set("PodReadyToStartContainers", self._has_sandbox and not self.ended)
        self._set("Initialized", self._initialized, **not_initialized)
        self._set("Ready", not not_ready, **not_ready)
        self._set("ContainersReady", not not_ready, **not_ready)
        self._set("PodScheduled", True)

    def _set(self, type: str, holds: bool, **why: str) -> None:
        before = self._conditions.get(type)
        since = (
            before["lastTransitionTime"] if before and before["status"] == str(holds) else stamp_at(self.now)
        )
        self._conditions[type] = {"type": type, "status": str(holds), "lastTransitionTime": since, **why}


def _naming(containers: list[Container], reason: str, adjective: str) -> dict[str, str]:
    names = " ".join(each.name for each in containers)
    return {"reason": reason, "message": f"containers with {adjective} status: [{names}]"} if names else {}
