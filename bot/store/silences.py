"""Silences as stored."""

import secrets
from datetime import datetime

from msgspec import Struct, convert
from msgspec.structs import asdict
from sqlalchemy import bindparam, insert, select, update

from bot.model.refs import Ref
from bot.model.scopes import Scope
from bot.store.database import Tx
from bot.store.tables import silences

_ACTIVE = select(silences).where(silences.c.until > bindparam("now")).order_by(silences.c.until)


class Silence(Struct, frozen=True):
    id: str
    pattern: str
    reason: str
    actor: str
    until: datetime
    scopes: tuple[Scope, ...] = ()  # a narrowed approver's, outside which the pattern matches nothing

    def allows(self, cluster: str, subject: Ref) -> bool:
        return not self.scopes or any(scope.covers(cluster, subject) for scope in self.scopes)


async def add(
    tx: Tx, pattern: str, reason: str, actor: str, until: datetime, scopes: tuple[Scope, ...] = ()
) -> Silence:
    silence = Silence(f"s{secrets.token_hex(3)}", pattern, reason, actor, until, scopes)
    await tx.execute(insert(silences), asdict(silence))
    return silence


async def active(tx: Tx) -> list[Silence]:
    rows = await tx.execute(_ACTIVE, {"now": tx.now})
    return [convert(row, Silence, from_attributes=True) for row in rows]


async def end(tx: Tx, silence: Silence) -> None:
    await tx.execute(update(silences).where(silences.c.id == silence.id).values(until=tx.now))
