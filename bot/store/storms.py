"""The cards that wait to be let through, and those that a storm's summary stands in for."""

from datetime import datetime

from sqlalchemy import ColumnElement, bindparam, exists, func, select, update

from bot.model import requests
from bot.store import incidents, outbox, tables
from bot.store.audiences import POINTER
from bot.store.database import Tx
from bot.store.incidents import Headline, Incident
from bot.store.outbox import IS_OWED, IS_POSTED, Card
from bot.store.tables import cards

SUMMARY = "summary-"  # how a summary's topic begins
_IS_SUMMARY = cards.c.topic.startswith(SUMMARY)
_INCIDENT = func.replace(cards.c.topic, POINTER, "")  # of a card or a pointer
_NOT_LET_THROUGH = IS_OWED & ~IS_POSTED & ~cards.c.requested & ~_IS_SUMMARY
_ANY_WAITING = select(exists().where(_NOT_LET_THROUGH, cards.c.due_at <= bindparam("now")))
_IS_NEEDLESS = exists().where(
    tables.incidents.c.id == _INCIDENT,
    (tables.incidents.c.state == "merged") | (tables.incidents.c.ended_at < cards.c.due_at),
)


async def any_waiting(tx: Tx) -> bool:
    return bool(await tx.scalar(_ANY_WAITING, {"now": tx.now}))


async def drop_needless(tx: Tx) -> None:
    """Their incidents were merged, or ended before the cards were due."""
    await _settle(tx, _is_fresh(tx), _IS_NEEDLESS)


async def waiting_incidents(tx: Tx) -> list[Incident]:
    return await incidents.find(tx, tables.incidents.c.id.in_(select(_INCIDENT).where(_is_fresh(tx))))


async def postpone(tx: Tx, incident: str, until: datetime) -> None:
    """Its cards and its pointers."""
    its = cards.c.topic.in_([incident, POINTER + incident])
    await tx.execute(update(cards).where(its, _is_waiting(tx)).values(due_at=until))


async def fresh_pointers(tx: Tx, incident: str) -> list[Card]:
    return await outbox.find_cards(tx, cards.c.topic == POINTER + incident, _is_fresh(tx))


async def waiting_channels(tx: Tx) -> list[str]:
    return list((await tx.execute(select(cards.c.channel).where(_is_waiting(tx)).distinct())).scalars())


async def fresh_cards(tx: Tx, channel: str, most: int) -> list[Card]:
    """The worst first."""
    return await outbox.find_cards(tx, cards.c.channel == channel, _is_fresh(tx), most=most)


async def summarise_fresh(tx: Tx, channel: str) -> int:
    here = cards.c.channel == channel
    return (await tx.execute(update(cards).where(here, _is_fresh(tx)).values(summarised=True))).rowcount


async def settle_waiting(tx: Tx, channel: str) -> int:
    return await _settle(tx, cards.c.channel == channel, _is_waiting(tx))


async def posted_since(tx: Tx, channel: str, moment: datetime) -> int:
    """With those that have been let through and are about to be."""
    lately = (cards.c.posted_at > moment) | (cards.c.requested & ~IS_POSTED & IS_OWED)
    of_incidents = ~_IS_SUMMARY & ~cards.c.topic.startswith(requests.PREFIX)
    counted = select(func.count()).where(cards.c.channel == channel, lately, of_incidents)
    return int(await tx.scalar(counted) or 0)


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
    summaries = await outbox.find_cards(tx, cards.c.channel == channel, _IS_SUMMARY)
    return max(summaries, key=lambda card: card.topic, default=None)


def _is_waiting(tx: Tx) -> ColumnElement[bool]:
    """Due to be posted, and not yet let through."""
    return _NOT_LET_THROUGH & (cards.c.due_at <= tx.now)


def _is_fresh(tx: Tx) -> ColumnElement[bool]:
    return _is_waiting(tx) & ~cards.c.summarised


def _is_held(only_critical: bool) -> ColumnElement[bool]:
    held = cards.c.summarised & _INCIDENT.in_(select(tables.incidents.c.id).where(incidents.IS_OPEN))
    return held & (cards.c.priority == 0) if only_critical else held


async def _settle(tx: Tx, *conditions: ColumnElement[bool]) -> int:
    settled = update(cards).where(*conditions).values(sent_revision=cards.c.revision)
    return (await tx.execute(settled)).rowcount
