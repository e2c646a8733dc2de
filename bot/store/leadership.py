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
    # A standby only reads until the lease has ended, so it neither holds the leader up nor ends its session.
    async with database.read() as tx:
        if await _another_leads(database, tx):
            return False
    async with database.write(fenced=False) as tx:
        if await _another_leads(database, tx):
            return False
        epoch = (await tx.execute(select(leader.c.epoch))).scalar_one()
        expiry = await _database_time(database, tx) + LEASE
        await tx.execute(update(leader).values(epoch=epoch + 1, holder=HOLDER, expires_at=expiry))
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


async def _another_leads(database: Database, tx: Tx) -> bool:
    if database.is_sqlite:
        return False
    epoch, expires_at = (await tx.execute(select(leader.c.epoch, leader.c.expires_at))).one()
    return bool(expires_at and expires_at > await _database_time(database, tx) and epoch != database.epoch)


async def _database_time(database: Database, tx: Tx) -> datetime:
    """Replicas' own clocks may disagree."""
    if database.is_sqlite:
        return tx.now
    moment: datetime = (await tx.execute(select(func.clock_timestamp()))).scalar_one()
    return moment.astimezone(UTC)
