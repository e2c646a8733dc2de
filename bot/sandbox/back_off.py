"""When the kubelet starts a container again."""

_FIRST, _LONGEST, _FORGIVEN_AFTER = 10, 300, 600


class BackOff:
    def __init__(self, prompt_restarts: int) -> None:
        self.seconds = 0
        self.until = 0.0
        self._prompt_restarts = prompt_restarts
        self._ends = 0
        self._ended_at: float | None = None

    def note_end(self, started_at: float, now: float, *, killed_by_probe: bool) -> None:
        # After a probe's kill it decides before it has seen this end, and so goes by the end of the run before.
        known_end = self._ended_at if killed_by_probe else now
        self._ended_at = self.until = now
        if known_end is None:
            return
        if now - started_at > _FORGIVEN_AFTER:
            self._ends = self.seconds = 0
        self._ends += 1
        if self._ends > self._prompt_restarts:
            self.seconds = min(2 * self.seconds or _FIRST, _LONGEST)
        if now - known_end < self.seconds:
            self.until = now + self.seconds
