"""The life of one stand-in container: its runs, its status and its log."""

from datetime import datetime, timedelta

from bot.sandbox.admin import Json, stamp
from bot.sandbox.behaviour import Behaviour, Ending

_KEPT_LINES = 200


class Container:
    def __init__(self, spec: Json, restart_policy: str, now: datetime) -> None:
        self.name: str = spec["name"]
        self.behaviour = Behaviour(spec)
        self.restarts = 0
        self.log: list[str] = []
        self.previous_log: list[str] | None = None
        self.ended: Json | None = None
        self._image: str = spec["image"]
        self._restarts_allowed = restart_policy != "Never"
        self._last: Json | None = None
        self._restart_at = self._started = now
        self._start(now)

    @property
    def finished(self) -> bool:
        return self.ended is not None and not self._restarts_allowed

    def say(self, line: str, now: datetime) -> None:
        self.log = [*self.log[-_KEPT_LINES:], f"{now:%Y-%m-%dT%H:%M:%S.%f}Z {line}"]

    def advance(self, now: datetime) -> Ending | None:
        """Returns the ending, if the run has just met it."""
        ending = self.behaviour.ending
        if self.behaviour.image_is_missing or self.finished:
            return None
        if self.ended and now >= self._restart_at:
            self.restarts += 1
            self._start(now)
        elif not self.ended and ending and (now - self._started).total_seconds() >= ending.after:
            times = {"startedAt": stamp(self._started), "finishedAt": stamp(now)}
            self.ended = self._last = {"exitCode": ending.exit_code, "reason": ending.reason, **times}
            self.previous_log = self.log
            # The first restarts come at once, so that a loop shows within seconds.
            self._restart_at = now + timedelta(
                seconds=0 if self.restarts < 3 else min(2 ** (self.restarts - 1), 60)
            )
            return ending
        return None

    def status(self, now: datetime) -> Json:
        state: Json = {"running": {"startedAt": stamp(self._started)}}
        if self.behaviour.image_is_missing:
            message = f'Back-off pulling image "{self._image}": ErrImagePull: manifest unknown'
            state = {"waiting": {"reason": "ImagePullBackOff", "message": message}}
        elif self.finished:
            state = {"terminated": self.ended}
        elif self.ended:
            state = {
                "waiting": {"reason": "CrashLoopBackOff", "message": "back-off restarting failed container"}
            }
        running = "running" in state
        return {
            "name": self.name,
            "image": self._image,
            "imageID": "",
            "started": running,
            "ready": running and self.behaviour.is_ready((now - self._started).total_seconds()),
            "restartCount": self.restarts,
            "state": state,
            "lastState": {"terminated": self._last} if self._last and not self.finished else {},
        }

    def _start(self, now: datetime) -> None:
        self._started, self.ended, self.log = now, None, []
        self.say(f"starting {self.name}", now)
        if line := self.behaviour.settings.get("LOG"):
            self.say(line, now)
