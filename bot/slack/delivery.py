"""Sends what the outbox owes, within Slack's rate limits, the most urgent first."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial

import structlog

from bot.giving_way import card_under_way
from bot.notify import storms
from bot.notify.muting import Muting
from bot.pacing import Bucket
from bot.settings.schema import Settings
from bot.slack.api import SlackApi
from bot.slack.card_sender import CardSender
from bot.slack.message_sender import MessageSender
from bot.slack.pacer import Pacer
from bot.store import outbox
from bot.store.database import Database, Tx, Unavailable
from bot.store.outbox import Outlook, Queued
from bot.store.storms import any_waiting

log = structlog.get_logger()

_IDLE = timedelta(seconds=5)

Job = tuple[datetime, Bucket, Callable[[], Awaitable[None]]]


class Delivery:
    def __init__(self, database: Database, api: SlackApi, settings: Settings, muting: Muting) -> None:
        self.pacer = Pacer(database.clock)
        self._wake = asyncio.Event()
        self._database = database
        self._clock = database.clock
        self._settings = settings
        self._muting = muting
        self._cards = CardSender(database, api, settings, self.pacer)
        self._messages = MessageSender(database, api, self.pacer, muting)

    async def run(self) -> None:
        with self._database.on_commit(lambda _: self._wake.set()):
            while True:
                try:
                    again = await self.step()
                except Unavailable as error:
                    log.error("the outbox cannot be read", reason=str(error))
                    again = self._clock.now() + timedelta(seconds=1)
                if again > self._clock.now():
                    await self._clock.wait(self._wake, again)

    async def step(self) -> datetime:
        """Do the most urgent thing that may be done now. Returns when there may be more."""
        with ExitStack() as until_done:
            return await self._step(until_done)

    async def _step(self, until_done: ExitStack) -> datetime:
        async with self._database.read() as tx:
            outlook = await outbox.outlook(tx)
            if outlook.posts_due:
                until_done.enter_context(card_under_way())
            waiting = outlook.posts_due and await any_waiting(tx)
            jobs = [] if waiting else await self._jobs(tx, outlook)
        if waiting:
            async with self._database.write() as tx:
                await storms.triage(tx, self._settings, self._muting)
            return tx.now
        soonest = min(tx.now + _IDLE, outlook.next_card_due or tx.now + _IDLE)
        if outlook.edits_due and _ready_at(self.pacer.edits) > tx.now:
            soonest = min(soonest, _ready_at(self.pacer.edits))
        for due_at, bucket, send in jobs:
            ready_at = max(due_at, _ready_at(bucket))
            if ready_at <= self._clock.now():
                await send()
                return tx.now
            soonest = min(soonest, ready_at)
        return soonest

    async def _jobs(self, tx: Tx, outlook: Outlook) -> list[Job]:
        jobs: list[Job] = []
        if outlook.posts_due:
            for card in await outbox.due_cards(tx, posted=False, most=200):
                jobs.append((tx.now, self.pacer.posts[card.channel], partial(self._cards.send, card)))
        if outlook.edits_due and _ready_at(self.pacer.edits) <= tx.now:
            for card in await outbox.due_cards(tx, posted=True, most=50):
                jobs.append((self._cards.next_edit(card), self.pacer.edits, partial(self._cards.send, card)))
        threads: dict[tuple[str | int, str], list[Queued]] = {}
        if outlook.anything_queued:
            for each in await outbox.queued(tx, 500):
                threads.setdefault((each.topic or each.id, each.channel), []).append(each)
        return jobs + [
            (messages[0].due_at, self.pacer.posts[channel], partial(self._messages.send, messages))
            for (_, channel), messages in threads.items()
        ]


def _ready_at(bucket: Bucket) -> datetime:
    return datetime.fromtimestamp(max(bucket.ready_at, 0), UTC)
