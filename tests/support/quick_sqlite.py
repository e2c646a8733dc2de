"""SQLite for leaders in this process, less two costs that their tests are not about. Other tests bear both."""

import asyncio
from contextlib import closing
from weakref import WeakSet

import aiosqlite
from sqlalchemy import event

from bot.store.sqlite_connection import Connection

_in_its_thread = aiosqlite.Connection._execute
_waiting = WeakSet()  # a connection whose wait was cancelled stays here, since its thread may still be at it


async def _in_this_thread(connection, function, *arguments, **options):
    """Other tasks still get their turn at each call. The wait for another writer would block them all."""
    if arguments[:1] == ("BEGIN IMMEDIATE",) or connection in _waiting or not connection._running:
        _waiting.add(connection)
        answer = await _in_its_thread(connection, function, *arguments, **options)
        _waiting.discard(connection)
        return answer
    answer = function(*arguments, **options)
    await asyncio.sleep(0)
    return answer


def spare_thread_switches(monkeypatch):
    """Handing each call to a thread and back is a third of a leader's work."""
    monkeypatch.setattr(aiosqlite.Connection, "_execute", _in_this_thread)
    monkeypatch.setattr(Connection, "_in_thread", _in_this_thread)


def spare_syncing(database):
    """Before it is opened."""

    @event.listens_for(database.engine.sync_engine, "connect")
    def do_not_sync(connection, _):
        with closing(connection.cursor()) as cursor:
            cursor.execute("PRAGMA synchronous=OFF")
