"""The connection that runs each statement in one trip to its thread."""

import asyncio
import sqlite3
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import pytest

from bot.store import facts, sqlite_connection
from bot.store.sqlite_connection import Connection


@pytest.fixture
async def connection(tmp_path):
    async with Connection(str(tmp_path / "it.db"), isolation_level=None, check_same_thread=False) as opened:
        await opened.cursor().execute("CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT UNIQUE)")
        yield opened


async def test_a_cursor_tells_what_its_statement_did(connection):
    cursor = connection.cursor()
    await cursor.executemany("INSERT INTO t (name) VALUES (?)", [("a",), ("b",)])
    assert (cursor.rowcount, cursor.description) == (2, None)
    await cursor.execute("INSERT INTO t (name) VALUES (?)", ("c",))
    assert cursor.lastrowid == 3
    await cursor.execute("DELETE FROM t WHERE id < 3 RETURNING name")
    assert (cursor.rowcount, cursor.description[0][0]) == (2, "name")
    assert sorted(await cursor.fetchall()) == [("a",), ("b",)]


async def test_a_failed_statement_is_rolled_back_with_its_transaction(connection):
    cursor = connection.cursor()
    await cursor.execute("BEGIN IMMEDIATE")
    with pytest.raises(sqlite3.IntegrityError):
        await cursor.executemany("INSERT INTO t (name) VALUES (?)", [("a",), ("a",)])
    await connection.rollback()
    await cursor.execute("SELECT count(*) FROM t")
    assert await cursor.fetchall() == [(0,)]


async def test_a_begin_that_is_cancelled_while_it_waits_leaves_no_lock(connection, tmp_path):
    with closing(sqlite3.connect(tmp_path / "it.db", isolation_level=None, timeout=0)) as other:
        other.execute("BEGIN IMMEDIATE")
        beginning = asyncio.create_task(connection.cursor().execute("BEGIN IMMEDIATE"))
        await asyncio.sleep(0)
        beginning.cancel()
        ending = asyncio.create_task(connection.rollback())
        await asyncio.sleep(0)
        other.execute("COMMIT")
        await ending
        await connection.cursor().execute("SELECT 1")
        assert not connection.in_transaction


async def test_a_commit_with_nothing_to_commit_is_no_error(connection):
    with pytest.raises(sqlite3.OperationalError):
        await connection.cursor().execute("SELECT nothing FROM t")
    await connection.commit()
    assert not connection.in_transaction


async def test_a_read_goes_to_the_thread_once(on_sqlite, connect, monkeypatch):
    database, trips, in_its_thread = await connect(on_sqlite), [], Connection._in_thread
    async with database.write() as tx:
        await facts.put(tx, "name", "value")

    def counted(connection, *arguments):
        trips.append(arguments)
        return in_its_thread(connection, *arguments)

    monkeypatch.setattr(Connection, "_in_thread", counted)
    monkeypatch.setattr(Connection, "_execute", counted)
    async with database.read() as tx:
        assert await facts.get(tx, "name") == "value"
    assert len(trips) == 1


async def test_a_quick_transaction_takes_no_turn_of_the_event_loop(on_sqlite, connect, monkeypatch):
    database, turns = await connect(on_sqlite), []
    monkeypatch.setattr(sqlite_connection, "click_under_way", lambda: False)
    monkeypatch.setattr(sqlite_connection, "_A_MOMENT", 30)
    monkeypatch.setattr(Connection, "_turn_ends", float("inf"))

    asyncio.get_running_loop().call_soon(turns.append, "one")
    async with database.write() as tx:
        await facts.put(tx, "name", "value")
    assert not turns
    assert database.engine.pool.checkedout() == 0
    with closing(sqlite3.connect(database.name)) as other:
        assert other.execute("SELECT value FROM facts WHERE name = 'name'").fetchall() == [('"value"',)]


async def test_a_connection_beyond_the_pool_is_closed_whole_though_its_reader_is_cancelled(
    on_sqlite, connect, caplog
):
    database, all_open = await connect(on_sqlite), asyncio.Barrier(8)

    async def read():
        async with database.read():
            await all_open.wait()
            asyncio.get_running_loop().call_soon(asyncio.current_task().cancel)

    await asyncio.gather(*(read() for _ in range(all_open.parties)), return_exceptions=True)
    assert database.engine.pool.checkedout() == 0
    assert "Exception closing connection" not in caplog.text


@pytest.mark.parametrize(("clicked", "least", "most"), [(False, 5, 15), (True, 100, 100)])
async def test_quick_statements_share_a_short_turn_of_the_event_loop_unless_a_click_waits(
    connection, monkeypatch, clicked, least, most
):
    monkeypatch.setattr(sqlite_connection, "click_under_way", lambda: clicked)
    milliseconds, turns = count(), 0
    monkeypatch.setattr(
        sqlite_connection, "time", SimpleNamespace(perf_counter=lambda: next(milliseconds) / 1000)
    )
    monkeypatch.setattr(sqlite_connection, "_A_MOMENT", 30)  # each is quick, however busy the machine
    monkeypatch.setattr(Connection, "_turn_ends", 0)

    async def count_turns():
        nonlocal turns
        while True:
            turns += 1
            await asyncio.sleep(0)

    counting = asyncio.create_task(count_turns())
    for _ in range(100):
        await connection.cursor().execute("SELECT 1")
    counting.cancel()
    assert least <= turns <= most


async def test_the_event_loop_goes_on_while_a_statement_waits_for_a_lock(connection, tmp_path):
    with closing(sqlite3.connect(tmp_path / "it.db", isolation_level=None, timeout=0)) as other:
        other.execute("BEGIN IMMEDIATE")
        beginning = asyncio.create_task(connection.cursor().execute("BEGIN IMMEDIATE"))
        await asyncio.sleep(0)
        assert not beginning.done()
        other.execute("COMMIT")
        await beginning
        assert connection.in_transaction
