"""The cards that wait to be let through, and those that a storm's summary stands in for."""

from datetime import datetime

from sqlalchemy import ColumnElement, bindparam, exists, func, select, update

from bot.model import requests
from bot.store import incidents, outbox, tables
from bot.store.audiences import POINTER
from bot.store.database import Tx
from bot.store.incidents import Headline, Incident
from bot.store.outbox import IN_ORDER, IS_DUE, IS_OWED, IS_POSTED, Card
from bot.store.tables import cards

SUMMARY = "summary-"  # how a summary's topic begins
_IS_SUMMARY = cards.c.topic.startswith(SUMMARY)
_INCIDENT = func.replace(cards.c.topic, POINTER, "")  # of a card or a pointer
_IS_HERE = cards.c.channel == bindparam("in_channel")
# Due to be posted, and not yet let through.
_IS_WAITING = IS_OWED & IS_DUE & ~IS_POSTED & ~cards.c.requested & ~_IS_SUMMARY
_IS_FRESH = _IS_WAITING & ~cards.c.summarised
_IS_NEEDLESS = exists().where(
    tables.incidents.c.id == _INCIDENT,
    (tables.incidents.c.state == "merged") | (tables.incidents.c.ended_at < cards.c.due_at),
)

_ANY_WAITING = select(exists().where(_IS_WAITING))
_WAITING_CHANNELS = select(cards.c.channel).where(_IS_WAITING).distinct()
_FRESH_HERE = IN_ORDER.where(_IS_HERE, _IS_FRESH).limit(bindparam("most"))
_FRESH_OF_TOPIC = IN_ORDER.where(cards.c.topic == bindparam("of_topic"), _IS_FRESH)
_SUMMARIES_HERE = IN_ORDER.where(_IS_HERE, _IS_SUMMARY)
_SUMMARISE_FRESH = update(cards).where(_IS_HERE, _IS_FRESH).values(summarised=True)
_SETTLE = update(cards).values(sent_revision=cards.c.revision)
_SETTLE_NEEDLESS = _SETTLE.where(_IS_FRESH, _IS_NEEDLESS)
_SETTLE_WAITING = _SETTLE.where(_IS_HERE, _IS_WAITING)
_POSTED_SINCE = select(func.count()).where(
    _IS_HERE,
    (cards.c.posted_at > bindparam("moment")) | (cards.c.requested & ~IS_POSTED & IS_OWED),
    ~_IS_SUMMARY,
    ~cards.c.topic.startswith(requests.PREFIX),
)


async def any_waiting(tx: Tx) -> bool:
    return bool(await tx.scalar(_ANY_WAITING, {"now": tx.now}))


async def drop_needless(tx: Tx) -> None:
    """Their incidents were merged, or ended before the cards were due."""
    await tx.execute(_SETTLE_NEEDLESS, {"now": tx.now})


async def waiting_incidents(tx: Tx) -> list[Incident]:
    fresh = select(_INCIDENT).where(_IS_FRESH)
    return await incidents.find(tx, tables.incidents.c.id.in_(fresh), now=tx.now)


async def postpone(tx: Tx, incident: str, until: datetime) -> None:
    """Its cards and its pointers."""
    its = cards.c.topic.in_([incident, POINTER + incident])
    await tx.execute(update(cards).where(its, _IS_WAITING).values(due_at=until), {"now": tx.now})


async def fresh_pointers(tx: Tx, incident: str) -> list[Card]:
    return await outbox.read_cards(tx, _FRESH_OF_TOPIC, of_topic=POINTER + incident, now=tx.now)


async def waiting_channels(tx: Tx) -> list[str]:
    return list((await tx.execute(_WAITING_CHANNELS, {"now": tx.now})).scalars())


async def fresh_cards(tx: Tx, channel: str, most: int) -> list[Card]:
    """The worst first."""
    return await outbox.read_cards(tx, _FRESH_HERE, in_channel=channel, now=tx.now, most=most)


async def summarise_fresh(tx: Tx, channel: str) -> int:
    return (await tx.execute(_SUMMARISE_FRESH, {"in_channel": channel, "now": tx.now})).rowcount


async def settle_waiting(tx: Tx, channel: str) -> int:
    return (await tx.execute(_SETTLE_WAITING, {"in_channel": channel, "now": tx.now})).rowcount


async def posted_since(tx: Tx, channel: str, moment: datetime) -> int:
    """With those that have been let through and are about to be."""
    return int(await tx.scalar(_POSTED_SINCE, {"in_channel": channel, "moment": moment}) or 0)


async def held_by_channel(tx: Tx, *, only_critical: bool) -> dict[str, int]:
    counts = select(cards.c.channel, func.count()).where(_is_held(only_critical)).group_by(cards.c.channel)
    return {row[0]: row[1] for row in await tx.execute(counts)}


async def release(tx: Tx, channel: str, *, only_critical: bool) -> None:
    again = {"summarised": False, "revision": cards.c.revision + 1, "due_at": tx.now}
    await tx.execute(update(cards).where(cards.c.channel == channel, _is_held(only_critical)).values(again))


async def held_incidents(tx: Tx, channel: str) -> list[Headline]:
    held = select(_INCIDENT).where(cards.c.channel == channel, cards.c.summarised)
    return await incidents.headlines(tx, incidents.IS_OPEN, tables.incidents.c.id.in_(held))


async def latest_summary(tx: Tx, channel: str) -> Card | None:
    summaries = await outbox.read_cards(tx, _SUMMARIES_HERE, in_channel=channel)
    return max(summaries, key=lambda card: card.topic, default=None)


def _is_held(only_critical: bool) -> ColumnElement[bool]:
    held = cards.c.summarised & _INCIDENT.in_(select(tables.incidents.c.id).where(incidents.IS_OPEN))
    return held & (cards.c.priority == 0) if only_critical else held
