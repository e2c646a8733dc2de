"""Events reach every notifier once and in order, whatever another notifier does."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from bot.clock import Clock
from bot.model.events import Handled, OffersChanged
from bot.notify.dispatch import Dispatcher
from bot.sandbox.processes import until
from bot.store import audit, events, facts
from bot.store.database import Database


class Listing:
    """Its outbox is a list among the facts."""

    def __init__(self, name, fails_on=None):
        self.name, self._fails_on = name, fails_on

    async def accept(self, tx, recorded):
        await facts.put(tx, self.name, [*await self.outbox(tx), recorded.event.incident])
        if recorded.event.incident == self._fails_on:
            raise KeyError("a bug")

    async def outbox(self, tx):
        return await facts.get(tx, self.name) or []

    async def deliver(self):
        await asyncio.Future()  # a receiver that never answers


@pytest.fixture
async def database(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/bot.db", Clock())
    await database.open()
    yield database
    await database.aclose()


@asynccontextmanager
async def dispatched(database, *notifiers):
    async def drained():
        async with database.read() as tx:
            return not await events.waiting(tx)

    task = asyncio.create_task(Dispatcher(database, notifiers).run())
    await until(drained, "the events to be handed over")
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    async with database.read() as tx:
        yield tx


async def test_events_wait_for_a_leader_and_a_bug_in_one_notifier_loses_only_that_event(database):
    ids = [str(number) for number in range(120)]
    async with database.write() as tx:
        for id in ids:
            await tx.emit(OffersChanged(incident=id))
    sound, faulty = Listing("sound"), Listing("faulty", fails_on="7")

    async with dispatched(database, faulty, sound) as tx:
        assert await sound.outbox(tx) == ids
        assert await faulty.outbox(tx) == [id for id in ids if id != "7"]


async def test_an_event_and_its_audit_entry_are_written_together_or_not_at_all(database):
    owned = Handled(cluster="prod", incident="abc", actor="U1", how="owned")
    with pytest.raises(ZeroDivisionError):
        async with database.write() as tx:
            await tx.emit(owned)
            raise ZeroDivisionError
    async with database.write() as tx:
        await tx.emit(owned)

    [entry] = [each async for each in audit.entries(database)]
    async with database.read() as tx:
        [recorded] = await events.oldest(tx, 9)
    assert (entry.event, entry.actor) == ("owned", "U1")
    assert (recorded.event, recorded.audit_head) == (owned, f"#1 {entry.hash}")
