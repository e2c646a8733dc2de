"""Ends the PostgreSQL sessions of frozen processes, once their locks hold somebody up.

The server cannot be left to do it. A client that stops between preparing and running a statement counts as active,
so no idle or statement timeout ends it, and `transaction_timeout` would also end a long migration or copy.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import structlog
from sqlalchemy import text
from sqlalchemy.ext.asyncio.engine import AsyncEngine

from bot.model.events import BOT

log = structlog.get_logger()

# Short enough for a leader that is held up to renew its lease in time.
_SILENCE = timedelta(seconds=5)
_LOOK_EVERY = 0.5

# A role sees the state of its own sessions only, and may end them without any further right.
_SILENT_BLOCKERS = f"""
    FROM pg_stat_activity
    WHERE datname = current_database()
      AND usename = session_user
      AND split_part(application_name, ':', 1) = '{BOT}'
      AND wait_event_type = 'Client'
      AND state_change < clock_timestamp() - CAST(:silence AS interval)
      AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity WHERE wait_event_type = 'Lock')
"""
_FIND = text(f"SELECT pid, state_change {_SILENT_BLOCKERS}")
_END = text(f"SELECT pg_terminate_backend(pid) {_SILENT_BLOCKERS} AND pid = :pid AND state_change = :since")

_Suspect = tuple[int, datetime]


class FrozenSessions:
    def __init__(self, engine: AsyncEngine) -> None:
        """The engine must be its own: the transactions that wait may have emptied their pool."""
        self._engine = engine
        self._transactions: set[object] = set()
        self._watcher: asyncio.Task[None] | None = None

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Goes around each transaction. One that ends quickly costs no query."""
        transaction = object()
        self._transactions.add(transaction)
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            self._transactions.remove(transaction)

    async def aclose(self) -> None:
        if self._watcher:
            self._watcher.cancel()
            await asyncio.wait([self._watcher])
        await self._engine.dispose()

    async def _watch(self) -> None:
        suspects: set[_Suspect] = set()
        while earlier := set(self._transactions):
            await asyncio.sleep(_LOOK_EVERY)  # real time, like the server's
            if earlier & self._transactions:
                try:
                    suspects = await self._end_if_still_silent(suspects)
                except Exception as error:
                    log.warning("cannot look for frozen database sessions", reason=str(error))

    async def _end_if_still_silent(self, suspects: set[_Suspect]) -> set[_Suspect]:
        """It takes two looks, because a session also seems silent for a moment after a long wait of its own."""
        async with self._engine.begin() as connection:
            found = {(pid, since) for pid, since in await connection.execute(_FIND, {"silence": _SILENCE})}
        for pid, since in found & suspects:
            # A transaction of its own sees the sessions afresh.
            async with self._engine.begin() as connection:
                if await connection.scalar(_END, {"silence": _SILENCE, "pid": pid, "since": since}):
                    log.warning("ended a frozen process's database session", pid=pid, silent_since=str(since))
        return found
