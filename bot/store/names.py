"""People's names as Slack last gave them. They stay out of the audit log, which names people by id."""

from bot.store import facts
from bot.store.database import Tx

_PREFIX = "name/"


async def known(tx: Tx) -> dict[str, str]:
    return await facts.under(tx, _PREFIX)


async def remember(tx: Tx, id: str, name: str) -> None:
    await facts.put(tx, _PREFIX + id, name)
