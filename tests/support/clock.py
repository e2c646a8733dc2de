"""A clock that runs like the real one, and can be moved."""

import asyncio
from datetime import timedelta

from bot.clock import Clock


class SkippingClock(Clock):
    def __init__(self, start=None):
        self._offset = start - super().now() if start else timedelta(0)
        self._moved = asyncio.Event()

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
            try:
                seconds = until and (until - self.now()).total_seconds()
                await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for wait in waits:
                    wait.cancel()
        event.clear()
        await asyncio.sleep(0)
