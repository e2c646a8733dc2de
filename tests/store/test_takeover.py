"""On a real PostgreSQL, no frozen process keeps the others from writing, and no working one is thrown out.

The server's clock decides, and cannot be skipped, so each test runs its variants side by side.
"""

import asyncio
import itertools
import json
from contextlib import AsyncExitStack

import asyncpg
import pytest
from sqlalchemy import func, select, text, update

from bot.store import audit, facts, leadership, tables
from bot.store.database import Deposed, Unavailable
from tests.support.bot import svcat_bot
from tests.support.postgres import ADMIN, ORDINARY
from tests.support.postgres_proxy import freezing_proxy

LEASE = leadership.LEASE.total_seconds()
LONGER_THAN_ANY_LIMIT = 9


@pytest.fixture
async def freezable(connect):
    async with AsyncExitStack() as stack:

        async def through_a_proxy(address, **options):
            proxy = await stack.enter_async_context(freezing_proxy(address))
            stack.callback(proxy.thaw)
            return await connect(proxy.address, **options), proxy

        yield through_a_proxy


@pytest.fixture
def new_database(postgres, connect):
    migrating = asyncio.Lock()  # Alembic keeps its state in globals

    async def migrated():
        address = await postgres.new_database()
        async with migrating:
            await (await connect(address)).aclose()
        return address

    return migrated


async def note(database, actor):
    async with database.write() as tx:
        await tx.audit("noted", actor=actor)


async def end_lease(database):
    async with database.write() as tx:
        await tx.execute(update(tables.leader).values(expires_at=func.clock_timestamp()))


async def noted(database):
    assert (await audit.verify(database)).problem == ""
    return [entry.actor async for entry in audit.entries(database) if entry.event == "noted"]


async def frozen_in(work, proxy):
    task = asyncio.create_task(work)
    await asyncio.wait_for(proxy.frozen.wait(), 30)
    return task


async def test_a_standby_replaces_a_leader_frozen_between_preparing_and_running(
    on_postgresql, connect, freezable
):
    (old, proxy), new = await freezable(on_postgresql), await connect(on_postgresql)
    assert await leadership.try_to_lead(old)
    proxy.freeze_before_running("UPDATE leader SET expires_at")
    renewal = await frozen_in(leadership.still_leading(old), proxy)
    async with new.read() as tx:
        waiting = "SELECT state, wait_event FROM pg_stat_activity WHERE query LIKE 'UPDATE leader%'"
        assert (await tx.execute(text(waiting))).all() == [("active", "ClientRead")]

    async with asyncio.timeout(2 * LEASE):
        while not await leadership.try_to_lead(new):
            await new.clock.sleep(0.2)

    await note(new, "new")
    proxy.thaw()
    with pytest.raises(Unavailable):
        await renewal
    with pytest.raises(Deposed):
        await note(old, "old")
    assert await noted(new) == ["new"]


async def test_a_leader_frozen_before_any_kind_of_message_is_replaced(new_database, connect, freezable):
    async def leader_and_standby():
        address = await new_database()
        (old, proxy), new = await freezable(address), await connect(address)
        assert await leadership.try_to_lead(old)
        await end_lease(new)
        return old, proxy, new

    async def take_over(proxy, new, writing):
        async with asyncio.timeout(LEASE):
            assert await leadership.try_to_lead(new)
        await note(new, "new")
        proxy.thaw()
        with pytest.raises((Unavailable, Deposed)):
            await writing
        assert await noted(new) == ["new"]

    old, proxy, _ = await leader_and_standby()
    messages = []
    proxy.freezes_before = lambda kind, body: messages.append(kind)
    await note(old, "old")
    # Parse, Describe, Flush, Parse again, Bind, Execute and Sync for the last statement, and then COMMIT.
    assert b"".join(messages).endswith(b"PDHPBESQ")

    frozen = []
    for point in range(len(messages))[-8:]:
        old, proxy, new = await leader_and_standby()
        sent = itertools.count()
        proxy.freezes_before = lambda kind, body, sent=sent, point=point: next(sent) == point
        frozen.append(asyncio.create_task(take_over(proxy, new, await frozen_in(note(old, "old"), proxy))))
    await asyncio.gather(*frozen)


async def test_no_other_frozen_process_holds_anyone_up(new_database, connect, freezable):
    async def beside_a_leader(work, statement):
        address = await new_database()
        leader, (other, proxy) = await connect(address), await freezable(address)
        assert await leadership.try_to_lead(leader)
        await end_lease(leader)
        proxy.freeze_before_running(statement)
        stuck = await frozen_in(work(other), proxy)
        async with asyncio.timeout((leadership.LEASE - leadership.RENEW_EVERY).total_seconds()):
            assert await leadership.still_leading(leader)
        proxy.thaw()
        with pytest.raises(Unavailable):
            await stuck
        await note(leader, "leader")
        assert await noted(leader) == ["leader"]

    async def read_twice(database):
        async with database.read() as tx:
            await facts.get(tx, "name")
            await tx.execute(select(func.now()))

    async def reading_what_a_migration_alters():
        address = await new_database()
        (reader, proxy), other = await freezable(address), await connect(address)
        proxy.freeze_before_running("now()")
        stuck = await frozen_in(read_twice(reader), proxy)
        async with other.write() as tx:
            await tx.execute(text("ALTER TABLE facts ADD COLUMN added integer"))
        proxy.thaw()
        with pytest.raises(Unavailable):
            await stuck

    async def idle_under_another_role():
        address = await new_database()
        leader = await connect(address)
        other = await connect(address.replace(f"//{ORDINARY}@", f"//{ADMIN}@"))
        with pytest.raises(Unavailable):
            async with other.write() as tx:
                await note(leader, "leader")
                await tx.audit("noted", actor="other")
        assert await noted(leader) == ["leader"]

    await asyncio.gather(
        idle_under_another_role(),
        beside_a_leader(leadership.try_to_lead, "UPDATE leader"),
        beside_a_leader(lambda terminal: note(terminal, "terminal"), "INSERT INTO audit"),
        reading_what_a_migration_alters(),
    )


async def test_a_process_frozen_in_a_migration_does_not_keep_others_from_starting(
    on_postgresql, connect, tmp_path
):
    async with freezing_proxy(on_postgresql) as proxy:
        config = tmp_path / "settings.json"
        config.write_text(json.dumps({"slack": {"channel": "C1"}, "database": proxy.address}))
        proxy.freeze_before_running("CREATE TABLE audit")
        stuck = await frozen_in(svcat_bot("audit", "verify", "--config", config), proxy)
        try:
            assert await leadership.try_to_lead(await connect(on_postgresql))
        finally:
            proxy.thaw()
            thawed = await stuck
    assert "Cannot open the database" in thawed.err


async def test_a_holder_that_is_at_work_or_is_not_the_bot_is_waited_for(new_database, connect):
    async def keeps_its_turn(work):
        address = await new_database()
        holder, waiter = await connect(address), await connect(address)
        async with holder.write() as tx:
            waiting = asyncio.create_task(note(waiter, "waiter"))
            await work(tx)
            await tx.audit("noted", actor="holder")
        await waiting
        assert await noted(waiter) == ["holder", "waiter"]

    async def one_long_statement(tx):
        await tx.execute(select(func.pg_sleep(LONGER_THAN_ANY_LIMIT)))

    async def many_statements(tx):
        for _ in range(LONGER_THAN_ANY_LIMIT):
            await asyncio.sleep(1)
            await tx.execute(select(1))

    async def a_persons_session():
        address = await new_database()
        waiter, person = await connect(address), await asyncpg.connect(address)
        async with person.transaction():
            await person.execute("SELECT * FROM leader FOR UPDATE")
            waiting = asyncio.create_task(note(waiter, "waiter"))
            await asyncio.sleep(LONGER_THAN_ANY_LIMIT)
            assert not waiting.done()
        await person.close()
        await waiting

    await asyncio.gather(
        keeps_its_turn(one_long_statement), keeps_its_turn(many_statements), a_persons_session()
    )


async def test_standing_by_and_starting_take_no_lock(on_postgresql, connect, freezable):
    leader, (standby, proxy) = await connect(on_postgresql), await freezable(on_postgresql, migrated=False)
    assert await leadership.try_to_lead(leader)
    sent = []
    proxy.freezes_before = lambda kind, body: sent.append(body)

    await standby.open()
    assert not await leadership.try_to_lead(standby)

    assert not [body for body in sent if b"FOR UPDATE" in body or b"advisory" in body]
    # PgBouncer refuses the start-up parameters that it does not know.
    parameters = set(sent[0][4:].split(b"\0")[::2])
    assert parameters <= {b"user", b"database", b"client_encoding", b"application_name", b""}
