"""The events that no notifier has taken yet. `Tx.emit` writes them."""

import msgspec
import structlog
from msgspec import Struct
from sqlalchemy import Text, bindparam, delete, func, select, type_coerce

from bot.model.events import AnyEvent
from bot.store.database import Tx
from bot.store.tables import events

log = structlog.get_logger()
_DECODER = msgspec.json.Decoder(AnyEvent)
_OLDEST = (
    select(events.c.id, type_coerce(events.c.event, Text), events.c.audit_head)
    .order_by(events.c.id)
    .limit(bindparam("most"))
)
_REMOVE_UP_TO = delete(events).where(events.c.id <= bindparam("last"))


class Recorded(Struct, frozen=True):
    id: int  # its place in the queue; SQLite uses a number again once the queue is empty
    event: AnyEvent
    audit_head: str  # the number and hash of its audit entry, if it has one


async def oldest(tx: Tx, most: int) -> list[Recorded]:
    """One that cannot be read, such as a later release's, is dropped: it would hold up all the others."""
    readable = []
    for id, text, audit_head in (await tx.execute(_OLDEST, {"most": most})).all():
        try:
            readable.append(Recorded(id, _DECODER.decode(text), audit_head))
        except msgspec.DecodeError as error:
            log.error(
                "an event cannot be read, and nobody is told of it", reason=str(error), audit=audit_head
            )
            await tx.execute(delete(events).where(events.c.id == id))
    return readable


async def remove_up_to(tx: Tx, last: Recorded) -> None:
    await tx.execute(_REMOVE_UP_TO, {"last": last.id})


async def waiting(tx: Tx) -> int:
    return int(await tx.scalar(select(func.count()).select_from(events)) or 0)
