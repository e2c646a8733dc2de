"""An aiosqlite connection that goes to its thread once for a statement, where the stock one goes four times.

Each trip ends with a wait for the event loop's next turn, so on a busy cluster the trips are what delays a card.
"""

import sqlite3
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import aiosqlite


class _Outcome(NamedTuple):
    rows: list[Any]
    description: Any = None
    rowcount: int = -1
    lastrowid: int | None = None


class Connection(aiosqlite.Connection):
    def __init__(self, database: str, **options: Any) -> None:
        super().__init__(partial(sqlite3.connect, database, **options), iter_chunk_size=64)
        self._thread.daemon = True  # as SQLAlchemy does with the stock one
        self._may_be_at_work = False

    def cursor(self) -> Any:
        return _Cursor(self)

    async def commit(self) -> None:
        if self._has_something_to_end():
            await super().commit()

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
        outcome: _Outcome = await self._execute(to_its_end, statement)  # type: ignore[no-untyped-call]
        self._may_be_at_work = False
        return outcome

    def _has_something_to_end(self) -> bool:
        """Reads open no transaction. A BEGIN whose caller was cancelled may be about to."""
        return self._may_be_at_work or self.in_transaction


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
