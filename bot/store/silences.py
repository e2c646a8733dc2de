"""Silences as stored."""

import secrets
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import insert, select, update

from bot.store.database import Tx
from bot.store.tables import silences


class Silence(Struct, frozen=True):
    id: str
    pattern: str
    reason: str
    actor: str
    until: datetime


async def add(tx: Tx, pattern: str, reason: str, actor: str, until: datetime) -> Silence:
    silence = Silence(f"s{secrets.token_hex(3)}", pattern, reason, actor, until)
    await tx.execute(insert(silences), asdict(silence))
    return silence


async def active(tx: Tx) -> list[Silence]:
    rows = await tx.execute(select(silences).where(silences.c.until > tx.now).order_by(silences.c.until))
    return [Silence(row.id, row.pattern, row.reason, row.actor, row.until) for row in rows]


async def end(tx: Tx, silence: Silence) -> None:
    await tx.execute(update(silences).where(silences.c.id == silence.id).values(until=tx.now))
