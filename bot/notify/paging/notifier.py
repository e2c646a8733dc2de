"""One receiver of pages as a notifier."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta

import structlog

from bot.diagnosis.monitor import Monitor
from bot.giving_way import after_cards
from bot.model import events
from bot.model.findings import SEVERITY_ORDER
from bot.notify.muting import Muting
from bot.notify.paging.pager import Pager
from bot.notify.paging.pagerduty import PagerDutyTransport
from bot.notify.paging.review import Review
from bot.notify.paging.sender import CardLink, Sender
from bot.notify.paging.transport import Transport
from bot.notify.paging.webhook import WebhookTransport
from bot.settings.notifiers import PagerDuty, Receiver
from bot.settings.schema import Settings
from bot.store import deliveries, pages
from bot.store.database import Database, Tx
from bot.store.deliveries import Owed
from bot.store.events import Recorded
from bot.store.pages import Page

log = structlog.get_logger()

_BEAR_ON_A_PAGE = (
    events.Resolved
    | events.Merged
    | events.Abandoned
    | events.Handled
    | events.Owned
    | events.Released
    | events.SnoozeEnded
)


class PageNotifier:
    def __init__(
        self,
        database: Database,
        rules: Sequence[Receiver],
        settings: Settings,
        muting: Muting,
        monitors: Mapping[str, Monitor],
        card_link: CardLink,
        head_start: Callable[[], timedelta],
    ) -> None:
        """`head_start` is how long a new page waits for its card, so that it can link to it."""
        self.name = rules[0].name
        self._database = database
        self._group_wait = settings.group_wait
        self._mildest = max(SEVERITY_ORDER[each] for rule in rules for each in rule.severities or ["warning"])
        self._wake = asyncio.Event()
        self._touched = False
        transport = transport_for(rules[0])
        pager = Pager(self.name, wakes_people=transport.wakes_people)
        self._review = Review(pager, rules, settings, muting, monitors, head_start)
        self._sender = Sender(database, self.name, transport, card_link)

    @property
    def problem(self) -> str:
        return self._sender.problem

    async def accept(self, tx: Tx, recorded: Recorded) -> None:
        event = recorded.event
        if isinstance(event, events.Diagnosed):
            known = await pages.look_again(tx, self.name, event.incident)
            if not known and SEVERITY_ORDER[event.diagnosis.severity] <= self._mildest:
                ready_at, severity = event.seen_at + self._group_wait, event.diagnosis.severity
                await pages.put(tx, Page(self.name, event.incident, ready_at, ready_at, severity=severity))
        elif isinstance(event, _BEAR_ON_A_PAGE | events.SilenceEvent):
            await pages.look_again(tx, self.name, event.incident)
        else:
            return
        self._touched = True

    async def deliver(self) -> None:
        database = self._database
        if problem := self.problem:
            log.error("a receiver cannot be paged", receiver=self.name, reason=problem)
        with database.on_commit(self._notice):
            await database.write_eventually(self._catch_up)
            while True:
                review_at, owed = await database.read_eventually(self._next)
                if review_at and review_at <= database.clock.now():
                    if not (owed and owed.due_at <= database.clock.now()):
                        await after_cards()
                    await database.write_eventually(self._review.run)
                    review_at, owed = await database.read_eventually(self._next)
                send_at = self._sender.ready_at(owed)
                if owed and send_at and send_at <= database.clock.now():
                    await self._sender.send(owed)
                else:
                    await database.clock.wait(
                        self._wake, min(filter(None, (review_at, send_at)), default=None)
                    )

    def _notice(self, tx: Tx) -> None:
        if self._touched:
            self._touched = False
            self._wake.set()

    async def _catch_up(self, tx: Tx) -> None:
        """The receiver may be new, and its matchers or the windows may have changed."""
        await pages.look_again(tx, self.name)
        await pages.add_open_incidents(tx, self.name, tx.now + self._group_wait)

    async def _next(self, tx: Tx) -> tuple[datetime | None, Owed | None]:
        return await pages.next_due(tx, self.name), await deliveries.first(tx, self.name)


def transport_for(receiver: Receiver) -> Transport:
    return PagerDutyTransport(receiver) if isinstance(receiver, PagerDuty) else WebhookTransport(receiver)


def by_receiver(settings: Settings) -> dict[str, list[Receiver]]:
    """Entries that name one receiver are its matchers, so it is not paged once for each."""
    rules: dict[str, list[Receiver]] = {}
    for entry in settings.notifiers:
        rules.setdefault(entry.name, []).append(entry)
    return rules


async def forget_removed(tx: Tx, settings: Settings) -> None:
    for name, number in (await pages.forget_others(tx, list(by_receiver(settings)))).items():
        log.warning("a receiver has left the settings; resolve its pages by hand", receiver=name, open=number)
