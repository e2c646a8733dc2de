"""Keeps the database's copy of one cluster's history of changes the same as the leader's own."""

import asyncio
from datetime import timedelta
from functools import partial

from bot.diagnosis.monitor import Monitor
from bot.model.refs import Ref
from bot.store import changes
from bot.store.database import Database

_PER_TRANSACTION = 100
_GATHER = timedelta(seconds=0.25)  # between writes, however fast objects change
_EXPIRE_EVERY = timedelta(hours=1)


async def keep_changes(database: Database, monitor: Monitor) -> None:
    history, clock, wake = monitor.state.history, database.clock, asyncio.Event()
    stored = await database.read_eventually(partial(changes.of_cluster, cluster=monitor.name))
    history.restore(stored)
    unsaved = {change.subject for change in (*stored, *history)}

    def note(subject: Ref) -> None:
        unsaved.add(subject)
        wake.set()

    with history.updated.including(note):
        expire_at = clock.now() + _EXPIRE_EVERY
        while True:
            while unsaved:
                batch = [unsaved.pop() for _ in range(min(len(unsaved), _PER_TRANSACTION))]
                by_subject = {subject: history.of(subject) for subject in batch}
                await database.write_eventually(
                    partial(changes.put, cluster=monitor.name, by_subject=by_subject)
                )
                if len(batch) < _PER_TRANSACTION:
                    await clock.sleep(_GATHER.total_seconds())
            await clock.wait(wake, expire_at)
            if clock.now() >= expire_at:
                history.expire()
                expire_at = clock.now() + _EXPIRE_EVERY
