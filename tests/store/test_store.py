"""The same behaviour on SQLite and on PostgreSQL."""

import asyncio
import json
import traceback
from datetime import UTC, datetime, timedelta, timezone
from functools import partial
from pathlib import Path
from typing import get_args

import pytest
from msgspec.structs import replace
from sqlalchemy import MetaData, delete, func, insert, select, text, update
from sqlalchemy.exc import IntegrityError

from bot.errors import UserError
from bot.model.offers import OfferState
from bot.remediation import lifecycle
from bot.remediation.approval import claim
from bot.remediation.policy import KubernetesUser, SlackUser
from bot.settings.schema import Settings
from bot.store import audit, facts, incidents, leadership, offers, outbox, silences, tables
from bot.store.database import Deposed, Unavailable
from bot.store.migrate import REVISIONS, migrate
from bot.store.transfer import transfer
from tests.support.histories import history_of

USERS = [f"U{number}" for number in range(4)]
SAMPLES = Path(__file__).with_name("samples")


def settings(**more):
    return Settings(
        slack={"channel": "C1"}, **{"fixes": "all", "approvers": USERS, "cli_approvers": ["ana"], **more}
    )


async def add_entries(database, number):
    for each in range(number):
        async with database.write() as tx:
            await tx.audit("noted", actor="Ü1", number=each, words="naïve \0 ✓")


async def add_offer(database, id="1", words="web"):
    history = history_of(words)
    async with database.write() as tx:
        if not await incidents.get(tx, "abc"):
            await incidents.add(tx, "abc", "prod", history.incident.tree)
        await offers.add(tx, replace(history.offers[0], id=id, remark=""))


async def claimed(database, id="1", actor="U1", **more):
    person = SlackUser(actor, "T1", is_colleague=True) if isinstance(actor, str) else actor
    async with database.write() as tx:
        return await claim(tx, settings(**more), id, person, "test")


async def test_writers_in_several_processes_keep_one_chain(address, connect):
    databases = [await connect(address) for _ in range(3)]
    await asyncio.gather(*(add_entries(database, 10) for database in databases))
    verdict = await audit.verify(databases[0])
    assert (verdict.entries, verdict.problem) == (30, "")


@pytest.mark.parametrize(
    ("tampering", "problem"),
    [
        (update(tables.audit).where(tables.audit.c.seq == 3).values(actor="U2"), "entry 3 does not match"),
        (update(tables.audit).where(tables.audit.c.seq == 2).values(detail="{"), "entry 2 does not match"),
        (delete(tables.audit).where(tables.audit.c.seq == 4), "entry 4 is missing"),
        (delete(tables.audit).where(tables.audit.c.seq > 3), "cut off after entry 3"),
    ],
    ids=["changed", "garbled", "removed", "cut"],
)
async def test_verify_names_the_first_bad_entry(database, tampering, problem):
    await add_entries(database, 5)
    head = (await audit.verify(database)).head
    async with database.write() as tx:
        await tx.execute(tampering)
    assert problem in (await audit.verify(database, head[:12])).problem


async def test_a_failed_transaction_leaves_nothing(database):
    with pytest.raises(ZeroDivisionError):
        async with database.write() as tx:
            await facts.put(tx, "name", 1)
            await tx.audit("noted")
            raise ZeroDivisionError
    async with database.read() as tx:
        assert (await facts.get(tx, "name"), await audit.latest(tx, None, 1)) == (None, [])


async def test_times_keep_their_meaning(database):
    until = datetime(2099, 1, 1, 12, tzinfo=timezone(timedelta(hours=2)))
    async with database.write() as tx:
        await silences.add(tx, "*", "", "U1", until)
        assert (await silences.active(tx))[0].until == datetime(2099, 1, 1, 10, tzinfo=UTC)


async def test_an_offer_is_claimed_once_across_processes(address, connect):
    databases = [await connect(address) for _ in range(4)]
    await add_offer(databases[0])
    claims = await asyncio.gather(*(claimed(database, actor=f"U{n}") for n, database in enumerate(databases)))
    assert sum(each.offer is not None for each in claims) == 1


async def test_the_blast_radius_is_bounded(database):
    for id in "123":
        await add_offer(database, id)
    assert "no longer enabled" in (await claimed(database, fixes=[])).reply
    assert "paused" in (await claimed(database, paused=True)).reply
    assert (await claimed(database)).offer
    assert "Another fix is at work" in (await claimed(database, "2")).reply
    async with database.write() as tx:
        await lifecycle.conclude(tx, await offers.get(tx, "1"), "failed")
    assert "for the hour" in (await claimed(database, "2", limits={"fixes_per_hour": 1})).reply
    database.clock.skip(minutes=61)
    assert (await claimed(database, "2", limits={"fixes_per_hour": 1})).offer


@pytest.mark.parametrize(
    "stranger",
    [
        SlackUser("U9", "T1", is_colleague=True),
        SlackUser("U1", "T2", is_colleague=False),
        SlackUser("ana", "T1", is_colleague=True),
        KubernetesUser("U1"),
        KubernetesUser("bob", frozenset(["ana"])),
    ],
    ids=str,
)
async def test_the_claim_itself_turns_strangers_down(on_sqlite, connect, stranger):
    database = await connect(on_sqlite)
    await add_offer(database)
    assert (await claimed(database, actor=stranger)).offer is None
    assert [(each.event, each.actor) async for each in audit.entries(database)] == [("denied", stranger.id)]


async def test_an_offer_makes_only_the_listed_transitions(database):
    await add_offer(database)
    async with database.read() as tx:
        offered = await offers.get(tx, "1")
    running = (await claimed(database)).offer

    for change in (
        partial(lifecycle.conclude, offer=running, state="fixed"),  # without a check
        partial(lifecycle.hold, offer=running, remark=""),
        partial(lifecycle.withdraw, offer=running, void=True),
        partial(
            lifecycle.start, offer=offered, actor=KubernetesUser("ana"), runner="test"
        ),  # from a stale read
    ):
        with pytest.raises(lifecycle.IllegalTransition):
            async with database.write() as tx:
                await change(tx)

    async with database.read() as tx:
        assert await offers.get(tx, "1") == running
    assert set(lifecycle.TRANSITIONS) == set(get_args(OfferState))


async def test_high_risk_can_take_two_different_people(database):
    await add_offer(database)
    approve = partial(claimed, database, two_approvers_for_high_risk=True)
    assert (await approve(actor="U1")).offer is None
    assert "another person" in (await approve(actor="U1")).reply
    assert (await approve(actor=KubernetesUser("ana"))).offer is None
    assert (await approve(actor="U2")).offer


async def test_a_deposed_leader_is_fenced(address, connect):
    old, new = await connect(address), await connect(address)
    await add_offer(old)
    assert await leadership.try_to_lead(old)
    if not old.is_sqlite:
        assert not await leadership.try_to_lead(new)
        async with new.write() as tx:
            await tx.execute(update(tables.leader).values(expires_at=tx.now - timedelta(seconds=1)))
    assert await leadership.try_to_lead(new)

    assert not await leadership.still_leading(old)
    with pytest.raises(Deposed):
        await claimed(old)
    assert (await claimed(new)).offer


async def test_retention_leaves_the_chain_whole(database):
    await add_offer(database)
    await claimed(database)
    async with database.write() as tx:
        await outbox.want_card(tx, "abc", "C1", tx.now)
        await incidents.forget_ended(tx, tx.now)
        assert await incidents.get(tx, "abc")
        await incidents.change(tx, "abc", state="resolved", ended_at=tx.now - timedelta(days=91))
        await incidents.forget_ended(tx, tx.now - timedelta(days=90))
        assert not (
            await incidents.get(tx, "abc") or await offers.get(tx, "1") or await outbox.cards_of(tx, "abc")
        )
    verdict = await audit.verify(database)
    assert (verdict.entries, verdict.problem) == (1, "")


def schema_and_rows(connection):
    schema = MetaData()
    schema.reflect(connection)
    return {
        name: (
            {
                c.name: (str(c.type), c.nullable, c.server_default and str(c.server_default.arg))
                for c in table.c
            },
            {(type(each), each.name, *each.columns.keys()) for each in (*table.constraints, *table.indexes)},
            connection.execute(select(table)).mappings().all(),
        )
        for name, table in schema.tables.items()
    }


async def test_a_new_database_is_what_the_migrations_would_make(address, connect):
    database = await connect(address, migrated=False)
    async with database.engine.connect() as connection:
        await connection.run_sync(migrate)
        migrated = await connection.run_sync(schema_and_rows)
        for name in migrated:
            await connection.execute(text(f"DROP TABLE {name}"))
        await connection.commit()
    await database.open()
    async with database.engine.connect() as connection:
        assert await connection.run_sync(schema_and_rows) == migrated


async def test_a_database_from_a_newer_release_is_refused(database, address, connect):
    async with database.write() as tx:
        await tx.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer release"):
        await connect(address)


def load_sample(connection, revision):
    migrate(connection, revision)
    schema = MetaData()
    schema.reflect(connection)
    sample = json.loads((SAMPLES / f"{revision}.json").read_text())
    for name, rows in sample.items():
        kinds = {column.name: column.type.python_type for column in schema.tables[name].c}
        readers = {datetime: datetime.fromisoformat, bool: bool}
        for row in rows:
            values = {
                key: value if value is None else readers.get(kinds[key], lambda v: v)(value)
                for key, value in row.items()
            }
            connection.execute(insert(schema.tables[name]), values)
    return {name: len(rows) for name, rows in sample.items()}


async def assert_whole(database, counts):
    async with database.read() as tx:
        for name, count in counts.items():
            assert await tx.scalar(select(func.count()).select_from(tables.metadata.tables[name])) == count, (
                name
            )
        assert all(incident.tree.root.title for incident in await incidents.find(tx))
        for name in ("pages", "deliveries"):
            assert len((await tx.execute(select(tables.metadata.tables[name]))).all()) == counts.get(name, 0)
        assert {"fixed", "offered"} <= {offer.state for offer in await offers.find(tx)}
    verdict = await audit.verify(database)
    assert (verdict.entries, verdict.problem) == (counts["audit"], "")


@pytest.mark.parametrize("revision", REVISIONS)
async def test_what_each_schema_wrote_opens_whole(revision, address, connect):
    database = await connect(address, migrated=False)
    async with database.engine.begin() as connection:
        counts = await connection.run_sync(load_sample, revision)
    await database.open()
    await assert_whole(database, counts)


async def test_sqlite_moves_to_postgresql_with_its_chain(on_sqlite, on_postgresql, connect, postgres):
    source, target = await connect(on_sqlite, migrated=False), await connect(on_postgresql)
    async with source.engine.begin() as connection:
        counts = await connection.run_sync(load_sample, REVISIONS[-1])

    assert (await transfer(source, target)) == await audit.verify(source)

    await assert_whole(target, counts)
    async with target.write() as tx:
        await outbox.send_digest(tx, "C1", {})
    with pytest.raises(UserError, match="already holds data"):
        await transfer(source, target)


async def test_a_nul_from_a_cluster_is_no_obstacle(database):
    await add_offer(database, words="a\0b")
    async with database.write() as tx:
        await lifecycle.rearrange(tx, await offers.get(tx, "1"), 0, "a\0b")
        assert (await offers.get(tx, "1")).remark == "ab"


async def test_a_failed_statements_traceback_holds_none_of_its_values(database):
    values = {"password": "hunter2"}
    with pytest.raises(Unavailable) as failed:
        async with database.write() as tx:
            await tx.execute(text("INSERT INTO no_such_table VALUES (:password)"), values)

    assert "hunter2" not in "".join(traceback.format_exception(failed.value))


async def test_a_constraints_violation_is_a_bug_and_is_not_tried_again(database):
    async def want_twice(tx):
        for _ in range(2):
            await outbox.want_card(tx, "abc", "C1", tx.now)

    with pytest.raises(IntegrityError):
        await database.write_eventually(want_twice)
