"""An aiosqlite connection that goes to its thread once for a statement, where the stock one goes four times.

An awaited trip ends with a wait for the event loop's next turn. On a busy cluster that takes a hundred times as long
as the statement, and an incident takes a hundred statements. So the loop waits a moment for the thread instead.
"""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, Self

import aiosqlite

from bot.giving_way import click_under_way

_A_MOMENT = 0.002  # seconds; a lock, a slow disk or a long query holds up the loop no longer
_TURN = 0.01  # of one statement after another; longer than other work's, since writers queue behind it


class _Outcome(NamedTuple):
    rows: list[Any]
    description: Any = None
    rowcount: int = -1
    lastrowid: int | None = None


class Connection(aiosqlite.Connection):
    _turn_ends = 0.0  # shared, since one task's transactions go to several connections

    def __init__(self, database: str, **options: Any) -> None:
        super().__init__(partial(sqlite3.connect, database, **options), iter_chunk_size=64)
        self._thread.daemon = True  # as SQLAlchemy does with the stock one
        self._may_be_at_work = False

    def cursor(self) -> Any:
        return _Cursor(self)

    async def commit(self) -> None:
        if self._has_something_to_end():
            await self.run(_commit, "COMMIT", ())

    async def rollback(self) -> None:
        if self._has_something_to_end():
            await super().rollback()

    async def run(self, method: Callable[..., sqlite3.Cursor], statement: str, parameters: Any) -> _Outcome:
        def to_its_end(statement: str) -> _Outcome:
            cursor = self._conn.cursor()
            try:
                rows = method(cursor, statement, parameters).fetchall()
                return _Outcome(rows, cursor.description, cursor.rowcount, cursor.lastrowid)
            finally:
                cursor.close()

        self._may_be_at_work = True
        outcome = await self._in_thread(to_its_end, statement)
        self._may_be_at_work = False
        return outcome

    async def _in_thread(self, work: Callable[[str], _Outcome], statement: str) -> _Outcome:
        if not self._running:
            raise ValueError("Connection closed")  # aiosqlite's words, which SQLAlchemy knows
        done = Future[_Outcome]()
        done.set_running_or_notify_cancel()  # the thread runs it even if its caller is cancelled
        self._tx.put_nowait((None, partial(_settle, done, partial(work, statement))))
        with suppress(TimeoutError):
            done.exception(_A_MOMENT)
        if not done.done():
            return await asyncio.wrap_future(done)
        if time.perf_counter() > Connection._turn_ends or click_under_way():
            await asyncio.sleep(0)
            Connection._turn_ends = time.perf_counter() + _TURN
        return done.result()

    def _has_something_to_end(self) -> bool:
        """Reads open no transaction. A BEGIN whose caller was cancelled may be about to."""
        return self._may_be_at_work or self.in_transaction


def _commit(cursor: sqlite3.Cursor, *_: Any) -> sqlite3.Cursor:
    """Unlike the statement, it is no error if there was nothing to commit after all."""
    cursor.connection.commit()
    return cursor


def _settle(done: Future[_Outcome], work: Callable[[], _Outcome]) -> None:
    try:
        done.set_result(work())
    except Exception as error:
        done.set_exception(error)


class _Cursor:
    """As much of one as SQLAlchemy uses. SQLite's own never leaves the thread."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._rows, self.description, self.rowcount, self.lastrowid = _Outcome([])

    async def __aenter__(self) -> Self:
        return self

    async def execute(self, statement: str, parameters: Any = ()) -> None:
        outcome = await self._connection.run(sqlite3.Cursor.execute, statement, parameters)
        self._rows, self.description, self.rowcount, self.lastrowid = outcome

    async def executemany(self, statement: str, parameters: Any) -> None:
        outcome = await self._connection.run(sqlite3.Cursor.executemany, statement, parameters)
        self._rows, self.description, self.rowcount, self.lastrowid = outcome

    async def fetchall(self) -> list[Any]:
        return self._rows

    async def close(self) -> None:
        self._rows = []
