"""Who has called an incident's diagnosis wrong. The audit log is the only record of it."""

from msgspec import Struct
from sqlalchemy import bindparam, select

from bot.store.chain import Entry
from bot.store.database import Tx
from bot.store.tables import audit

_OF_INCIDENT = select(audit).filter_by(incident=bindparam("incident"), event="disputed").order_by(audit.c.seq)


class Dispute(Struct, frozen=True):
    actor: str
    code: str  # of the root at the time
    reason: str


async def of_incident(tx: Tx, incident: str) -> list[Dispute]:
    rows = await tx.execute(_OF_INCIDENT, {"incident": incident})
    entries = (Entry(*row) for row in rows)
    return [Dispute(each.actor, each.details["code"], each.details.get("reason", "")) for each in entries]
