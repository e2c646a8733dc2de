"""The notices that each receiver is owed. Those of one page go in order; other pages do not wait for them."""

from datetime import datetime
from functools import cache
from typing import Any

from msgspec import Struct
from sqlalchemy import Executable, String, bindparam, delete, exists, func, insert, select, update

from bot.model.notices import Action, Notice
from bot.store.database import Tx
from bot.store.tables import deliveries


class Owed(Struct, frozen=True):
    id: int
    receiver: str
    key: str  # its page
    after: str  # the page that takes over from it, whose earlier notices go first too
    action: Action
    notice: Notice
    due_at: datetime
    failures: int
    attempted: bool  # it may have arrived


async def add(tx: Tx, receiver: str, notice: Notice, due_at: datetime, after: str = "") -> None:
    row = {"receiver": receiver, "key": notice.data.page, "after": after, "action": notice.action}
    await tx.execute(insert(deliveries), {**row, "notice": notice, "due_at": due_at})


@cache  # building it costs more than running it
def _first_query() -> Executable:
    this, earlier, receiver = deliveries.c, deliveries.alias().c, bindparam("receiver", type_=String)
    waits = exists().where(
        earlier.receiver == receiver, earlier.key.in_([this.key, this.after]), earlier.id < this.id
    )
    return select(deliveries).where(this.receiver == receiver, ~waits).order_by(this.due_at, this.id).limit(1)


async def first(tx: Tx, receiver: str) -> Owed | None:
    """Of those that wait for no other, the one that is due soonest."""
    row = (await tx.execute(_first_query(), {"receiver": receiver})).mappings().first()
    return Owed(**row) if row else None


@cache
def _count_query(*columns: str) -> Executable:
    return select(func.count()).where(*(deliveries.c[name] == bindparam(name) for name in columns))


async def count(tx: Tx, receiver: str, **columns: Any) -> int:
    columns["receiver"] = receiver
    return int(await tx.scalar(_count_query(*columns), columns) or 0)


async def change(tx: Tx, owed: Owed, **columns: Any) -> None:
    await tx.execute(update(deliveries).filter_by(id=owed.id).values(columns))


async def drop(tx: Tx, receiver: str, **columns: Any) -> None:
    await tx.execute(delete(deliveries).filter_by(receiver=receiver, **columns))
