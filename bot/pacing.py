"""A token bucket, on whatever clock the caller keeps."""


class Bucket:
    def __init__(self, per_second: float, burst: float) -> None:
        self._interval = 1 / per_second
        self._credit = (burst - 1) * self._interval
        self._free_at = float("-inf")

    @property
    def ready_at(self) -> float:
        return self._free_at - self._credit

    def take(self, now: float) -> float:
        """Spend one token, and return how long to wait before using it."""
        wait = max(0.0, self.ready_at - now)
        self._free_at = max(self._free_at, now) + self._interval
        return wait

    def block_until(self, moment: float) -> None:
        self._free_at = max(self._free_at, moment + self._credit)
