"""Which process leads. The lease lives in the database, so that a failing API server cannot silence the bot."""

import os
import socket
from datetime import UTC, datetime, timedelta

from sqlalchemy import func, select, update

from bot.store.database import Database, Tx
from bot.store.tables import leader

LEASE = timedelta(seconds=10)
RENEW_EVERY = timedelta(seconds=2)
HOLDER = f"{socket.gethostname()}/{os.getpid()}"


async def try_to_lead(database: Database) -> bool:
    """On SQLite the newest process always wins: there are no standbys, and a restart must not wait."""
    async with database.write(fenced=False) as tx:
        now = await _database_time(database, tx)
        epoch, expires_at = (await tx.execute(select(leader.c.epoch, leader.c.expires_at))).one()
        if not database.is_sqlite and expires_at and expires_at > now and epoch != database.epoch:
            return False
        await tx.execute(update(leader).values(epoch=epoch + 1, holder=HOLDER, expires_at=now + LEASE))
        await tx.audit("leader-started", holder=HOLDER, epoch=epoch + 1)
    database.epoch = epoch + 1
    return True


async def still_leading(database: Database) -> bool:
    if database.is_sqlite:
        async with database.read() as tx:
            return bool(await tx.scalar(select(leader.c.epoch)) == database.epoch)
    async with database.write(fenced=False) as tx:
        expiry = await _database_time(database, tx) + LEASE
        renewed = await tx.execute(
            update(leader).where(leader.c.epoch == database.epoch).values(expires_at=expiry)
        )
        return bool(renewed.rowcount)


async def resign(database: Database) -> None:
    async with database.write(fenced=False) as tx:
        await tx.execute(update(leader).where(leader.c.epoch == database.epoch).values(expires_at=None))


async def _database_time(database: Database, tx: Tx) -> datetime:
    """Replicas' own clocks may disagree."""
    if database.is_sqlite:
        return tx.now
    moment: datetime = (await tx.execute(select(func.clock_timestamp()))).scalar_one()
    return moment.astimezone(UTC)
