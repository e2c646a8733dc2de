"""The events that no notifier has taken yet. `Tx.emit` writes them."""

from msgspec import Struct
from sqlalchemy import delete, func, select

from bot.model.events import AnyEvent
from bot.store.database import Tx
from bot.store.tables import events


class Recorded(Struct, frozen=True):
    id: int
    event: AnyEvent
    audit_head: str  # the number and hash of its audit entry, if it has one


async def oldest(tx: Tx, most: int) -> list[Recorded]:
    return [Recorded(*row) for row in await tx.execute(select(events).order_by(events.c.id).limit(most))]


async def remove_up_to(tx: Tx, last: Recorded) -> None:
    await tx.execute(delete(events).where(events.c.id <= last.id))


async def waiting(tx: Tx) -> int:
    return int(await tx.scalar(select(func.count()).select_from(events)) or 0)
