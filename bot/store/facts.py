"""Small named values: the pause switch, digests' last slots, each cluster's hygiene."""

from typing import Any

from sqlalchemy import bindparam, delete, insert, select

from bot.store.database import Tx
from bot.store.tables import facts

PAUSED_BY = "paused-by"
PAUSE_REASON = "pause-reason"
PAUSED_IN_SETTINGS = "paused-in-settings"  # as they were when a leader last started
AUDIENCE = "audience/"  # with an incident's id
_VALUE = select(facts.c.value).where(facts.c.name == bindparam("name"))
_DROP = delete(facts).where(facts.c.name == bindparam("name"))
_ADD = insert(facts)


def hygiene(cluster: str) -> str:
    return f"hygiene/{cluster}"


def reached(cluster: str) -> str:
    return f"reached/{cluster}"


async def get(tx: Tx, name: str) -> Any:
    return await tx.scalar(_VALUE, {"name": name})


async def under(tx: Tx, prefix: str) -> dict[str, Any]:
    rows = await tx.execute(select(facts).where(facts.c.name.startswith(prefix, autoescape=True)))
    return {name.removeprefix(prefix): value for name, value in rows}


async def put(tx: Tx, name: str, value: Any) -> None:
    await tx.execute(_DROP, {"name": name})
    if value is not None:
        await tx.execute(_ADD, {"name": name, "value": value})
