"""Sends what the outbox owes, within Slack's rate limits, the most urgent first."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime, timedelta
from functools import partial

import structlog
from sqlalchemy import func, select

from bot.diagnosis.monitor import Monitor
from bot.pacing import Bucket
from bot.settings.schema import Settings
from bot.slack import storms
from bot.slack.api import SlackApi
from bot.slack.card_sender import CardSender
from bot.slack.letter_sender import LetterSender
from bot.slack.line import Line
from bot.slack.routing import quiet_until
from bot.store import outbox, silences
from bot.store.database import Database, Tx, Unavailable
from bot.store.incidents import Incident
from bot.store.outbox import IS_OWED, IS_POSTED, Letter
from bot.store.tables import cards

log = structlog.get_logger()

_IDLE = timedelta(seconds=5)  # another process, such as `svcat-bot fix`, may have written

Job = tuple[datetime, Bucket, Callable[[], Awaitable[None]]]


class Delivery:
    def __init__(
        self, database: Database, api: SlackApi, settings: Settings, monitors: Mapping[str, Monitor]
    ) -> None:
        self.wake = asyncio.Event()
        self.line = Line(database.clock)
        self._database = database
        self._clock = database.clock
        self._settings = settings
        self._monitors = monitors
        self._cards = CardSender(database, api, settings, self.line)
        self._letters = LetterSender(database, api, self.line, self._quiet_until)

    async def run(self) -> None:
        while True:
            try:
                again = await self.step()
            except Unavailable as error:
                log.error("the outbox cannot be read", reason=str(error))
                again = self._clock.now() + timedelta(seconds=1)
            if again > self._clock.now():
                await self._clock.wait(self.wake, again)

    async def step(self) -> datetime:
        """Do the most urgent thing that may be done now. Returns when there may be more."""
        async with self._database.read() as tx:
            waiting = await outbox.find_cards(tx, storms.is_waiting(tx.now), most=1)
            jobs = [] if waiting else await self._jobs(tx)
            next_card = await tx.scalar(
                select(func.min(cards.c.due_at)).where(IS_OWED, cards.c.due_at > tx.now)
            )
        if waiting:
            await self._triage()
            return tx.now
        soonest = min(tx.now + _IDLE, next_card or tx.now + _IDLE)
        for due_at, bucket, send in jobs:
            ready_at = max(due_at, datetime.fromtimestamp(max(bucket.ready_at, 0), UTC))
            if ready_at <= self._clock.now():
                await send()
                return tx.now
            soonest = min(soonest, ready_at)
        return soonest

    async def _jobs(self, tx: Tx) -> list[Job]:
        due = (IS_OWED, cards.c.due_at <= tx.now)
        jobs: list[Job] = [
            (tx.now, self.line.posts[card.channel], partial(self._cards.send, card))
            for card in await outbox.find_cards(tx, *due, ~IS_POSTED, most=200)
        ]
        jobs += [
            (self._cards.next_edit(card), self.line.edits, partial(self._cards.send, card))
            for card in await outbox.find_cards(tx, *due, IS_POSTED, most=50)
        ]
        threads: dict[tuple[str | int, str], list[Letter]] = {}
        for letter in await outbox.letters(tx, 500):
            threads.setdefault((letter.topic or letter.id, letter.channel), []).append(letter)
        return jobs + [
            (letters[0].due_at, self.line.posts[channel], partial(self._letters.send, letters))
            for (_, channel), letters in threads.items()
        ]

    async def _triage(self) -> None:
        async with self._database.write() as tx:
            active = await silences.active(tx)
            until = (
                partial(self._quiet_until, active, tx.now) if active or self._settings.maintenance else None
            )
            await storms.triage(tx, self._settings.limits.cards_per_minute, until)

    def _quiet_until(
        self, active: list[silences.Silence], now: datetime, incident: Incident
    ) -> datetime | None:
        monitor = self._monitors.get(incident.cluster)
        return quiet_until(
            self._settings, active, incident, monitor.labels_of if monitor else lambda ref: {}, now
        )
