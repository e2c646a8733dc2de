"""Decides whose offers are reviewed next. Several are at once, so a dry run that hangs holds up only its own."""

import asyncio
import heapq
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import NamedTuple

from bot.clock import Clock
from bot.fair_queue import FairQueue, Share, Urgency

_AT_ONCE, _AT_ONCE_PER_LANE = 6, 4
_UNPLACED = Share(Urgency.NEW, "")


class _Timer(NamedTuple):
    moment: datetime
    is_repeat: bool
    incident: str


class ReviewSchedule:
    def __init__(self, clock: Clock, review: Callable[[str], Awaitable[datetime | None]]) -> None:
        """`review` returns when to look again, if nothing changes before."""
        self._clock = clock
        self._review = review
        self._due: dict[str, datetime] = {}
        self._timers: list[_Timer] = []  # `_due` as a heap, with entries that it has outdated
        self._shares: dict[str, Share] = {}
        self._queue: FairQueue[str] = FairQueue(_AT_ONCE, _AT_ONCE_PER_LANE)
        self._wake = asyncio.Event()

    def is_owed(self, incident: str) -> bool:
        """Whether a review of it is yet to begin."""
        return incident in self._due or (incident in self._queue and not self._queue.is_running(incident))

    def place(self, incident: str, share: Share) -> None:
        self._shares[incident] = share

    def forget(self, incident: str) -> None:
        self._shares.pop(incident, None)

    def look_again(self, incident: str) -> None:
        self._look_at(incident, self._clock.now(), is_repeat=False)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._enqueue_due()
                while (incident := self._queue.take()) is not None:
                    tasks.create_task(self._take_turn(incident))
                await self._clock.wait(self._wake, self._timers[0].moment if self._timers else None)

    def _look_at(self, incident: str, moment: datetime, *, is_repeat: bool) -> None:
        self._due[incident] = moment
        heapq.heappush(self._timers, _Timer(moment, is_repeat, incident))
        self._wake.set()

    def _enqueue_due(self) -> None:
        while self._timers and self._timers[0].moment <= self._clock.now():
            moment, is_repeat, incident = heapq.heappop(self._timers)
            if self._due.get(incident) == moment and not self._queue.is_running(incident):
                del self._due[incident]
                share = self._shares.get(incident, _UNPLACED)
                self._queue.put(incident, share._replace(urgency=Urgency.ROUTINE) if is_repeat else share)

    async def _take_turn(self, incident: str) -> None:
        again = await self._review(incident)
        self._queue.finish(incident)
        self._wake.set()
        if incident in self._due:  # it has changed during its review
            self.look_again(incident)
        elif again:
            self._look_at(incident, again, is_repeat=True)
