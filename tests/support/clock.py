"""Clocks that a test can move."""

import asyncio
from datetime import timedelta

from bot.clock import Clock


class SkippingClock(Clock):
    """Runs like the real one between skips."""

    def __init__(self, start=None):
        self._offset = start - super().now() if start else timedelta(0)
        self._moved = asyncio.Event()
        self._waiting = {}
        self.wakings = 0

    def is_waiting(self, task):
        """Whether the task waits here, for something that has not happened yet."""
        if task not in self._waiting:
            return False
        event, until = self._waiting[task]
        return not event.is_set() and (until is None or self.now() < until)

    def now(self):
        return super().now() + self._offset

    def skip(self, **duration):
        self._offset += timedelta(**duration)
        self._moved.set()
        self._moved = asyncio.Event()

    async def sleep(self, seconds):
        await self.wait(asyncio.Event(), self.now() + timedelta(seconds=seconds))

    async def wait(self, event, until):
        while not event.is_set() and (until is None or self.now() < until):
            waits = [asyncio.create_task(each.wait()) for each in (event, self._moved)]
            self._waiting[asyncio.current_task()] = event, until
            try:
                seconds = until and self._real_seconds(until)
                await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            finally:
                del self._waiting[asyncio.current_task()]
                self.wakings += 1
                for wait in waits:
                    wait.cancel()
        event.clear()
        await asyncio.sleep(0)

    def _real_seconds(self, until):
        return (until - self.now()).total_seconds()


class StoppedClock(SkippingClock):
    """Moves only when skipped, so that a slow machine changes nothing."""

    def __init__(self, start):
        super().__init__()
        self._start = start

    def now(self):
        return self._start + self._offset

    def _real_seconds(self, until):
        return None
