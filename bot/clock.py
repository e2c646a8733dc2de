"""Time, behind one seam so that tests can drive it."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def wait(self, event: asyncio.Event, until: datetime | None) -> None:
        """Return once the event is set or the moment has come, leaving the event cleared."""
        with suppress(TimeoutError):
            async with asyncio.timeout(None if until is None else (until - self.now()).total_seconds()):
                await event.wait()
        event.clear()
