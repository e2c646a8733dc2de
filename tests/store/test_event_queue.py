"""Nothing but an outage of the database holds up the queue of events."""

import asyncio

import pytest
from sqlalchemy import text

from bot.model.events import Abandoned, OffersChanged
from bot.notify.dispatch import Dispatcher
from bot.store import audit
from bot.store.database import Deposed
from tests.notify.test_dispatch import Listing, dispatched


async def emit(database, *ids):
    async with database.write() as tx:
        for id in ids:
            await tx.emit(OffersChanged(incident=id))


async def test_an_event_that_cannot_be_read_is_passed_over(database):
    async def add_unreadable():
        async with database.write() as tx:
            await tx.execute(
                text("""INSERT INTO events (event, audit_head) VALUES ('{"type": "new"}', '')""")
            )

    await emit(database, "before")
    await add_unreadable()
    await emit(database, "after")
    await add_unreadable()
    sound = Listing("sound")
    async with dispatched(database, sound) as tx:
        assert await sound.outbox(tx) == ["before", "after"]


@pytest.mark.parametrize("mistake", ["table", "file"])
async def test_a_notifiers_own_mistake_is_no_outage_and_leaves_nothing_behind(database, mistake, tmp_path):
    class Faulty(Listing):
        async def accept(self, tx, recorded):
            await tx.emit(Abandoned(incident="half done"))
            if mistake == "file":
                (tmp_path / "key").read_text()
            await tx.execute(text("SELECT * FROM never_migrated"))

    await emit(database, "a", "b")
    sound = Listing("sound")
    async with dispatched(database, Faulty("faulty"), sound) as tx:
        assert await sound.outbox(tx) == ["a", "b"]
    assert [each async for each in audit.entries(database)] == []


async def test_an_outage_in_the_middle_loses_and_doubles_nothing(database):
    failures = [ConnectionResetError()]

    class Unlucky(Listing):
        async def accept(self, tx, recorded):
            if recorded.event.incident == "b" and failures:
                raise failures.pop()
            await super().accept(tx, recorded)

    await emit(database, "a", "b")
    first, second = Listing("first"), Unlucky("second")
    async with dispatched(database, first, second) as tx:
        assert await first.outbox(tx) == await second.outbox(tx) == ["a", "b"]


async def test_a_delivery_that_raises_starts_again_until_the_leader_is_deposed(database):
    errors = [Deposed(), KeyError("a bug"), ExceptionGroup("", [KeyError("a bug")])]

    class Crashing(Listing):
        async def deliver(self):
            raise errors.pop()

    with pytest.raises(ExceptionGroup) as raised:
        await asyncio.wait_for(Dispatcher(database, [Crashing("crashing"), Listing("sound")]).run(), 20)
    assert raised.group_contains(Deposed) and not errors
