"""The life of one stand-in container: its runs, the back-off between them, its status and its log."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from bot.sandbox.admin import Json, stamp_at
from bot.sandbox.back_off import BackOff
from bot.sandbox.behaviour import Behaviour, behaviour_of
from bot.sandbox.pod_events import PodEvents
from bot.sandbox.runs import Ending, Run

RETRY_EVERY = 13  # seconds; about how often the kubelet returns to a pod that it could not start
_KEPT_LINES = 200


@dataclass(frozen=True)
class Surroundings:
    pod: Json
    address: str
    events: PodEvents
    prompt_restarts: int  # how many come without back-off


class Container:
    def __init__(self, spec: Json, around: Surroundings, *, init: bool = False) -> None:
        self.spec = spec
        self.name: str = spec["name"]
        self.init = init
        self.sidecar = init and spec.get("restartPolicy") == "Always"
        self.run: Run | None = None
        self.ending: Ending | None = None  # of the latest run that has ended
        self.finished = False  # it will not run again
        self.log: list[str] = []
        self.previous_log: list[str] | None = None
        self._around = around
        field_path = f"spec.{'initContainers' if init else 'containers'}{{{self.name}}}"
        self._tell = partial(around.events.record, field_path=field_path)
        self._back_off = BackOff(around.prompt_restarts)
        self._starts = 0
        self._started_at = self._retry_at = 0.0
        self._terminated: list[Json] = []  # the last two runs
        self._waiting: Json | None = None
        self._stopping = False
        self.behaviour, self._misconfigured = Behaviour(), ""
        try:
            self.behaviour = behaviour_of(spec)
        except ValueError as error:
            self._misconfigured = str(error)

    @property
    def has_run(self) -> bool:
        return bool(self._terminated) or (self.run is not None and not self.run.in_post_start)

    @property
    def succeeded(self) -> bool:
        return self.finished and self.ending is not None and self.ending.exit_code == 0

    @property
    def started(self) -> bool:
        return self.run is not None and self.run.started

    @property
    def ready(self) -> bool:
        return self.succeeded if self.init and not self.sidecar else self.run is not None and self.run.ready

    def say(self, line: str, now: float) -> None:
        moment = datetime.fromtimestamp(now, UTC)
        self.log = [*self.log[-_KEPT_LINES:], f"{moment:%Y-%m-%dT%H:%M:%S.%f}Z {line}"]

    def advance(self, now: float) -> None:
        if self.run is None and not self.finished:
            if now >= self._back_off.until and not self._cannot_start():
                self._start(now)
            elif now >= self._retry_at:
                self._retry_at = now + RETRY_EVERY
                self._tell_why_waiting()
        if self.run and (ending := self.run.advance(now - self._started_at)):
            self._end(self.run, ending, now)

    def stop(self, grace: float) -> None:
        """For good, because its pod is ending."""
        if self.run and not self._stopping:
            self.run.stop(f"Stopping container {self.name}", grace)
        self._stopping, self.finished = True, self.run is None

    def status(self) -> Json:
        earlier = self._terminated
        if self.run and not self.run.in_post_start:
            state: Json = {"running": {"startedAt": stamp_at(self._started_at)}}
        elif earlier and not self.run and (self.finished or not self._waiting):
            state, earlier = {"terminated": earlier[-1]}, earlier[:-1]
            if self.init and self.succeeded:
                earlier = []  # the kubelet prunes an init container's failed runs
        else:
            reason = (
                "PodInitializing" if "initContainers" in self._around.pod["spec"] else "ContainerCreating"
            )
            state = {"waiting": self._waiting or {"reason": reason}}
        return {
            "name": self.name,
            "image": self.spec["image"],
            "imageID": "",
            "started": self.started,
            "ready": self.ready,
            "restartCount": max(self._starts - 1, 0),
            "state": state,
            "lastState": {"terminated": earlier[-1]} if earlier else {},
        }

    def _cannot_start(self) -> bool:
        return bool(self._misconfigured or self.spec["image"].endswith("-missing"))

    def _start(self, now: float) -> None:
        behaviour, around = self.behaviour, self._around
        self._tell("Normal", "Pulled", f'Container image "{self.spec["image"]}" already present on machine')
        self._tell("Normal", "Created", f"Created container: {self.name}")
        self._tell("Normal", "Started", f"Started container {self.name}")
        exit_code = behaviour.exit if self._starts < behaviour.fails else None
        if exit_code is None and self.init and not self.sidecar:
            exit_code = 0
        grace = around.pod["spec"]["terminationGracePeriodSeconds"]
        self.run = Run(self.spec, behaviour, exit_code, around.address, grace, self._tell)
        self._starts += 1
        self._started_at, self._waiting, self.log = now, None, []
        self.say(f"starting {self.name}", now)
        if behaviour.log:
            self.say(behaviour.log, now)

    def _end(self, run: Run, ending: Ending, now: float) -> None:
        times = {"startedAt": stamp_at(self._started_at), "finishedAt": stamp_at(now)}
        terminated = {"exitCode": ending.exit_code, "reason": ending.reason, **times}
        self._terminated = [*self._terminated[-1:], terminated]
        self._back_off.note_end(self._started_at, now, killed_by_probe=run.killed_by_probe)
        self.run, self.ending, self.previous_log = None, ending, self.log
        self.finished = self._stopping or not self._restarts_after(ending)
        self._retry_at = now

    def _restarts_after(self, ending: Ending) -> bool:
        policy = self._around.pod["spec"]["restartPolicy"]
        if self.sidecar or (policy == "Always" and not self.init):
            return True
        return policy != "Never" and ending.exit_code != 0

    def _tell_why_waiting(self) -> None:
        if self._misconfigured:
            self._tell("Warning", "Failed", f"Error: {self._misconfigured}")
            self._waiting = {"reason": "CreateContainerConfigError", "message": self._misconfigured}
        elif self._cannot_start():
            self._fail_to_pull(self.spec["image"])
        else:
            pod = "{name}_{namespace}({uid})".format(**self._around.pod["metadata"])
            self._tell("Warning", "BackOff", f"Back-off restarting failed container {self.name} in pod {pod}")
            minutes, seconds = divmod(self._back_off.seconds, 60)
            length = f"{minutes}m{seconds}s" if minutes else f"{seconds}s"
            message = f"back-off {length} restarting failed container={self.name} pod={pod}"
            self._waiting = {"reason": "CrashLoopBackOff", "message": message}

    def _fail_to_pull(self, image: str) -> None:
        error = (
            f'rpc error: code = NotFound desc = failed to pull and unpack image "{image}": '
            f'failed to resolve reference "{image}": {image}: not found'
        )
        if self._waiting is None:
            self._tell("Normal", "Pulling", f'Pulling image "{image}"')
            self._tell("Warning", "Failed", f'Failed to pull image "{image}": {error}')
            self._tell("Warning", "Failed", "Error: ErrImagePull")
        backing_off = f'Back-off pulling image "{image}"'
        self._tell("Normal", "BackOff", backing_off)
        self._tell("Warning", "Failed", "Error: ImagePullBackOff")
        self._waiting = {"reason": "ImagePullBackOff", "message": f"{backing_off}: ErrImagePull: {error}"}
