"""The open incidents that alert, when there can be too many to load."""

from sqlalchemy import select

from bot.store.database import Tx
from bot.store.incidents import IS_OPEN, WORST_FIRST, Incident, find
from bot.store.tables import incidents


async def worst_incidents(tx: Tx, most: int) -> list[Incident]:
    worst = select(incidents.c.id).where(IS_OPEN, incidents.c.severity != "info").order_by(*WORST_FIRST)
    return await find(tx, incidents.c.id.in_(worst.limit(most)))
