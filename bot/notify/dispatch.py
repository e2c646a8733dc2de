"""Hands each event to every notifier, once and in order."""

import asyncio
import itertools
from collections.abc import Sequence
from datetime import timedelta
from typing import Protocol

import structlog

from bot.backoff import backoff
from bot.errors import UserError
from bot.store import events
from bot.store.database import Database, Deposed, Tx, is_callers_mistake
from bot.store.events import Recorded
from bot.supervision import note_failure

log = structlog.get_logger()

_PER_TRANSACTION = 50  # a click must not wait behind a whole storm
_IDLE = timedelta(seconds=5)  # another process, such as `svcat-bot fix`, may have written


class Notifier(Protocol):
    async def accept(self, tx: Tx, recorded: Recorded) -> None:
        """Puts what the event calls for into the notifier's own outbox. It must not use the network."""

    async def deliver(self) -> None:
        """Sends from that outbox, for as long as this process leads."""


class Dispatcher:
    def __init__(self, database: Database, notifiers: Sequence[Notifier]) -> None:
        self._database = database
        self._notifiers = notifiers
        self._wake = asyncio.Event()

    async def run(self) -> None:
        """Each notifier delivers in a task of its own, so a dead receiver delays no other."""
        with self._database.on_commit(self._notice):
            async with asyncio.TaskGroup() as tasks:
                for notifier in self._notifiers:
                    tasks.create_task(self._keep_delivering(notifier))
                tasks.create_task(self._dispatch())

    async def _keep_delivering(self, notifier: Notifier) -> None:
        """A bug in one notifier must not end the leader, and with it the others and any fix at work."""
        for failures in itertools.count(1):
            try:
                await notifier.deliver()
                return
            except UserError as error:
                log.error("a notifier cannot work", notifier=type(notifier).__name__, reason=str(error))
            except Exception as error:
                if ExceptionGroup("", [error]).subgroup(Deposed):
                    raise
                note_failure("delivering", notifier=type(notifier).__name__)
            await self._database.clock.sleep(backoff(failures))

    def _notice(self, tx: Tx) -> None:
        if tx.events:
            self._wake.set()

    async def _dispatch(self) -> None:
        clock = self._database.clock
        while True:
            if await self._database.write_eventually(self._hand_over) < _PER_TRANSACTION:
                await clock.wait(self._wake, clock.now() + _IDLE)

    async def _hand_over(self, tx: Tx) -> int:
        batch = await events.oldest(tx, _PER_TRANSACTION)
        for recorded in batch:
            for notifier in self._notifiers:
                try:
                    async with tx.savepoint():
                        await notifier.accept(tx, recorded)
                except Exception as error:
                    if not is_callers_mistake(error):
                        raise
                    # Tried again, it would hold up every later event for ever.
                    note_failure("dispatching events", incident=recorded.event.incident)
        if batch:
            await events.remove_up_to(tx, batch[-1])
        return len(batch)
