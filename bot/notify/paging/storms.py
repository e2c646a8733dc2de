"""Bounds how many pages a receiver gets. One summary page stands in for the rest."""

from datetime import timedelta

from msgspec.structs import replace

from bot.model.notices import StormReport
from bot.notify.paging.pager import Pager, is_worse
from bot.notify.paging.reports import brief
from bot.store import deliveries, incidents, pages
from bot.store.database import Tx
from bot.store.pages import STORM, Page

_WINDOW = timedelta(minutes=1)
_LOOK_EVERY = timedelta(seconds=15)
_MOST_OWED = 1000
_MOST_NAMED = 10


class StormLimit:
    def __init__(self, pager: Pager, per_minute: int) -> None:
        self._pager = pager
        self._receiver = pager.receiver
        self._per_minute = per_minute

    async def room(self, tx: Tx) -> int:
        """How many more pages may be triggered now."""
        if await deliveries.count(tx, self._receiver) >= _MOST_OWED:
            return 0
        used = len(await pages.triggered_since(tx, self._receiver, tx.now - _WINDOW))
        if self._pager.wakes_people:
            # What piles up while the receiver is away would all arrive at once.
            used = max(used, await deliveries.count(tx, self._receiver, action="triggered"))
        return max(0, self._per_minute - used)

    async def spend(self, tx: Tx, number: int) -> None:
        recent = await pages.triggered_since(tx, self._receiver, tx.now - _WINDOW)
        await pages.note_triggers(tx, self._receiver, recent + [tx.now.timestamp()] * number)

    async def take(self, tx: Tx) -> bool:
        """Room for one page, if there is any."""
        if has_room := await self.room(tx) > 0:
            await self.spend(tx, 1)
        return has_room

    async def releasable(self, tx: Tx, room: int) -> list[Page]:
        """A program gets all of them, bit by bit. A person gets them once few are left."""
        held = await pages.held(tx, self._receiver, room + 1)
        return [] if self._pager.wakes_people and len(held) > room else held[:room]

    async def summarise(self, tx: Tx, after: str) -> None:
        """`after` is the latest page, which must have arrived before the summary ends."""
        summary = await pages.get(tx, self._receiver, STORM)
        worst = await pages.held(tx, self._receiver, _MOST_NAMED)
        if not worst:
            if summary:
                await self._pager.end(tx, summary, StormReport(0, ()), "resolved", after)
            return
        summary, severity = summary or Page(self._receiver, STORM, tx.now, None), worst[0].severity
        if not summary.key and summary.ready_at <= tx.now:
            report = await self._report(tx, worst)
            summary = await self._pager.trigger(tx, replace(summary, severity=severity), report)
        elif summary.key and is_worse(severity, summary):
            summary = await self._pager.worsen(tx, summary, severity, await self._report(tx, worst))
        await pages.put(tx, replace(summary, due_at=tx.now + _LOOK_EVERY))

    async def _report(self, tx: Tx, worst: list[Page]) -> StormReport:
        titles = await incidents.titles(tx, [page.incident for page in worst])
        return StormReport(await pages.count_held(tx, self._receiver), tuple(map(brief, titles.values())))
