"""Silences made in Slack."""

import secrets
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import insert, select, update

from bot.store.database import Tx
from bot.store.outbox import IS_OWED, IS_POSTED
from bot.store.tables import cards, silences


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
    return [Silence(*row) for row in rows]


async def end(tx: Tx, silence: Silence) -> None:
    await tx.execute(update(silences).where(silences.c.id == silence.id).values(until=tx.now))
    # Cards that waited for it are looked at again; those that something else silences go back to waiting.
    await tx.execute(
        update(cards).where(IS_OWED, ~IS_POSTED, cards.c.due_at >= silence.until).values(due_at=tx.now)
    )
