"""Decides which waiting cards are posted, which wait out a silence, and which a summary stands in for."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, func, select, true, update

from bot.model.words import count, listing, shorten
from bot.slack import blocks as b
from bot.slack.blocks import Message
from bot.slack.story import SEVERITY_MARKS
from bot.store import incidents, outbox, tables
from bot.store.database import Tx
from bot.store.incidents import Incident
from bot.store.outbox import IS_OWED, IS_POSTED, Card
from bot.store.tables import cards

SUMMARY = "summary-"
WINDOW = timedelta(minutes=1)
_SUMMARY_LIFE = timedelta(hours=1)  # an older one has scrolled away, so a new storm gets a new one
_SUMMARY_EDITS = timedelta(seconds=5)
_IS_SUMMARY = cards.c.topic.startswith(SUMMARY)
_OPEN = select(tables.incidents.c.id).where(incidents.IS_OPEN)


def is_waiting(now: datetime) -> ColumnElement[bool]:
    """Due to be posted, and not yet let through."""
    return IS_OWED & ~IS_POSTED & ~cards.c.requested & ~_IS_SUMMARY & (cards.c.due_at <= now)


async def triage(tx: Tx, per_minute: int, quiet_until: Callable[[Incident], datetime | None] | None) -> None:
    """Afterwards no card is waiting: each is let through, postponed, summarised or dropped."""
    ended = tables.incidents.c
    needless = select(ended.id).where(
        ended.id == cards.c.topic, (ended.state == "merged") | (ended.ended_at < cards.c.due_at)
    )
    await _settle(tx, is_waiting(tx.now), needless.exists(), ~cards.c.summarised)

    if quiet_until:
        waiting = select(cards.c.topic).where(is_waiting(tx.now), ~cards.c.summarised)
        for incident in await incidents.find(tx, ended.id.in_(waiting)):
            if until := quiet_until(incident):
                await tx.execute(
                    update(cards).where(cards.c.topic == incident.id, is_waiting(tx.now)).values(due_at=until)
                )

    for channel in (
        (await tx.execute(select(cards.c.channel).where(is_waiting(tx.now)).distinct())).scalars().all()
    ):
        here = cards.c.channel == channel
        fresh = await outbox.find_cards(
            tx, here, is_waiting(tx.now), ~cards.c.summarised, most=per_minute + 2
        )
        for card in _let_through(fresh, await _recent(tx, channel), per_minute):
            await outbox.change_card(tx, card, requested=True)
        newly = await tx.execute(
            update(cards).where(here, is_waiting(tx.now), ~cards.c.summarised).values(summarised=True)
        )
        if await _settle(tx, here, is_waiting(tx.now)):
            await _touch_summary(tx, channel, grew=bool(newly.rowcount))


async def release(tx: Tx, per_minute: int) -> None:
    """Once a storm has passed, what outlasts it gets its cards if it is little: all of it, or else the critical."""
    for which in (true(), cards.c.priority == 0):
        held = (cards.c.summarised, cards.c.topic.in_(_OPEN), which)
        counts = await tx.execute(
            select(cards.c.channel, func.count()).where(*held).group_by(cards.c.channel)
        )
        for channel, number in counts.all():
            if number <= _few(per_minute) and await _recent(tx, channel) + number <= _few(per_minute):
                again = {"summarised": False, "revision": cards.c.revision + 1, "due_at": tx.now}
                await tx.execute(update(cards).where(cards.c.channel == channel, *held).values(again))
                await _touch_summary(tx, channel, grew=False)


async def summary_message(tx: Tx, channel: str) -> Message:
    held = select(cards.c.topic).where(cards.c.channel == channel, cards.c.summarised)
    found = await incidents.headlines(tx, incidents.IS_OPEN, tables.incidents.c.id.in_(held))
    if not found:
        return b.reply("🌤 The storm has passed: its incidents have ended, or have their own cards now.")
    title = f"🌩 {count(len(found), 'more incident')} than this channel has cards for"
    kinds = Counter((each.severity, each.code) for each in found)
    lines = []
    for (severity, code), number in list(kinds.items())[:8]:
        names = (
            shorten(each.subject.partition("/")[2], 40)
            for each in found
            if (each.severity, each.code) == (severity, code)
        )
        lines.append([f"{SEVERITY_MARKS[severity]} ", b.bold(f"{number:,} {code}"), f"  {listing(names, 3)}"])
    clusters = listing(sorted({shorten(each.cluster, 40) for each in found}))
    blocks = [
        b.header(title),
        b.rich(
            b.line(f"Too much is wrong at once in {clusters} for a card each. The worst are above."),
            *b.bullets(lines),
        ),
        b.actions(b.button("List them", "list", "1")),
        b.context(
            "None is lost: /svcat incidents lists them all, and posts any one's card with its buttons."
        ),
    ]
    return Message(b.escaped(title), b.cut_to_fit(blocks))


def _few(per_minute: int) -> int:
    return max(1, per_minute * 5 // 8)


def _let_through(waiting: list[Card], recent: int, per_minute: int) -> list[Card]:
    if recent + len(waiting) <= per_minute:
        return waiting
    worst = waiting[: max(0, _few(per_minute) - recent)]
    # A storm of warnings must leave room for a critical incident that comes in the middle of it.
    critical = [card for card in waiting[len(worst) :] if card.priority == 0]
    room = per_minute + 1 - recent - len(worst)
    return worst + (critical if len(critical) <= room else [])


async def _recent(tx: Tx, channel: str) -> int:
    lately = (cards.c.posted_at > tx.now - WINDOW) | (cards.c.requested & ~IS_POSTED & IS_OWED)
    return int(
        await tx.scalar(select(func.count()).where(cards.c.channel == channel, lately, ~_IS_SUMMARY)) or 0
    )


async def _settle(tx: Tx, *conditions: ColumnElement[bool]) -> int:
    return (
        await tx.execute(update(cards).where(*conditions).values(sent_revision=cards.c.revision))
    ).rowcount


async def _touch_summary(tx: Tx, channel: str, *, grew: bool) -> None:
    summaries = await outbox.find_cards(tx, cards.c.channel == channel, _IS_SUMMARY)
    latest = max(summaries, key=lambda card: card.topic, default=None)
    if latest is None or (grew and latest.posted_at and tx.now - latest.posted_at > _SUMMARY_LIFE):
        # Behind every card that was let through, so that "above" is true.
        await outbox.want_card(tx, f"{SUMMARY}{tx.now:%Y%m%d%H%M%S}", channel, tx.now, priority=9)
    elif latest.revision == latest.sent_revision:
        await outbox.change_card(tx, latest, revision=latest.revision + 1, due_at=tx.now + _SUMMARY_EDITS)
    else:
        await outbox.change_card(tx, latest, revision=latest.revision + 1)
