"""The Slack notifier's outbox: cards, thread notes and digests that it has yet to send."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from sqlalchemy import ColumnElement, bindparam, delete, exists, func, insert, select, update

from bot.store import events
from bot.store.database import Tx
from bot.store.tables import cards, outbox

IS_OWED = cards.c.revision > cards.c.sent_revision
IS_POSTED = cards.c.ts != ""


class Card(Struct, frozen=True):
    topic: str  # an incident's id, or the name of a storm's summary
    channel: str
    mentions: tuple[str, ...]
    priority: int
    due_at: datetime
    revision: int
    sent_revision: int
    failures: int
    summarised: bool  # a storm's summary stands in for it
    requested: bool  # a person asked for it, so nothing holds it back
    attempted_at: datetime | None
    posted_at: datetime | None
    channel_id: str
    ts: str
    content_hash: str


class Note(Struct, frozen=True, omit_defaults=True):
    """A line for an incident's thread. `{0}` in the text stands for the first of `people`."""

    text: str
    people: tuple[str, ...] = ()
    detail: str = ""  # may come from the cluster
    head: str = ""  # of the audit chain
    call: tuple[str, ...] = ()  # whom to mention
    broadcast: bool = False
    moment: datetime | None = None  # `{moment}` in the text


class Queued(Struct, frozen=True):
    """A message that is sent once and never edited."""

    id: int
    topic: str
    channel: str
    kind: Literal["note", "notice", "digest"]
    content: Any
    due_at: datetime
    failures: int


async def want_card(
    tx: Tx,
    topic: str,
    channel: str,
    due_at: datetime,
    priority: int = 0,
    mentions: tuple[str, ...] = (),
    **more: Any,
) -> None:
    row = {"topic": topic, "channel": channel, "due_at": due_at, "priority": priority, "mentions": mentions}
    await tx.execute(insert(cards), {**row, "revision": 1, **more})


class Outlook(NamedTuple):
    posts_due: bool
    edits_due: bool
    anything_queued: bool
    next_card_due: datetime | None  # of those that are not due yet


_IS_DUE = cards.c.due_at <= bindparam("now")
_OUTLOOK = select(
    exists().where(IS_OWED, _IS_DUE, ~IS_POSTED),
    exists().where(IS_OWED, _IS_DUE, IS_POSTED),
    exists(outbox.c.id),
    select(func.min(cards.c.due_at)).where(IS_OWED, ~_IS_DUE).scalar_subquery(),
)


async def outlook(tx: Tx) -> Outlook:
    """In one statement, since it is asked after every commit."""
    return Outlook(*(await tx.execute(_OUTLOOK, {"now": tx.now})).one())


async def find_cards(tx: Tx, *conditions: ColumnElement[bool], most: int | None = None) -> list[Card]:
    query = (
        select(cards).where(*conditions).order_by(cards.c.priority, cards.c.due_at, cards.c.topic).limit(most)
    )
    return [Card(**row) for row in (await tx.execute(query)).mappings()]


async def cards_of(tx: Tx, topic: str) -> list[Card]:
    return await find_cards(tx, cards.c.topic == topic)


async def due_cards(tx: Tx, *, posted: bool, most: int) -> list[Card]:
    return await find_cards(
        tx, IS_OWED, cards.c.due_at <= tx.now, IS_POSTED if posted else ~IS_POSTED, most=most
    )


async def look_again_at_cards_due_from(tx: Tx, moment: datetime) -> None:
    """For when a silence ends early. Those that something else silences go back to waiting."""
    await tx.execute(update(cards).where(IS_OWED, ~IS_POSTED, cards.c.due_at >= moment).values(due_at=tx.now))


async def look_again_at_postponed(tx: Tx, topic: str, moment: datetime) -> None:
    """The incident may have spread beyond what silenced it. If not, its cards go back to waiting."""
    postponed = (IS_OWED, ~IS_POSTED, ~cards.c.requested, cards.c.due_at > moment)
    await tx.execute(update(cards).where(cards.c.topic == topic, *postponed).values(due_at=moment))


async def touch_posted(tx: Tx, topics: Collection[str]) -> None:
    """With those that are being posted just now."""
    shown = cards.c.topic.in_(topics) & (IS_POSTED | cards.c.requested)
    await tx.execute(update(cards).where(shown).values(revision=cards.c.revision + 1))


async def touch(tx: Tx, topic: str, **columns: Any) -> None:
    await tx.execute(
        update(cards).where(cards.c.topic == topic).values(revision=cards.c.revision + 1, **columns)
    )


async def request_card(tx: Tx, topic: str, channel: str) -> None:
    """Post the card now, wherever it was routed, or else in this channel."""
    if await cards_of(tx, topic):
        await touch(tx, topic, requested=True, summarised=False, due_at=tx.now)
    else:
        await want_card(tx, topic, channel, tx.now, requested=True)


async def change_card(tx: Tx, card: Card, **columns: Any) -> None:
    await tx.execute(update(cards).filter_by(topic=card.topic, channel=card.channel).values(columns))


async def drop_card(tx: Tx, card: Card) -> None:
    await tx.execute(delete(cards).filter_by(topic=card.topic, channel=card.channel))


async def note(tx: Tx, topic: str, content: Note) -> None:
    for card in await cards_of(tx, topic):
        await note_on(tx, card, content)


async def note_on(tx: Tx, card: Card, content: Note) -> None:
    if card.ts or card.requested or card.attempted_at:
        row = {
            "topic": card.topic,
            "channel": card.channel,
            "kind": "note",
            "content": content,
            "due_at": tx.now,
        }
        await tx.execute(insert(outbox), row)


async def announce(tx: Tx, channel: str, content: Note) -> None:
    """In the channel itself. Notices share a topic, which keeps them in order."""
    row = {"topic": "notices", "channel": channel, "kind": "notice", "content": content, "due_at": tx.now}
    await tx.execute(insert(outbox), row)


async def send_digest(tx: Tx, channel: str, content: Any) -> None:
    await tx.execute(
        insert(outbox), {"channel": channel, "kind": "digest", "content": content, "due_at": tx.now}
    )


async def queued(tx: Tx, most: int) -> list[Queued]:
    return [
        Queued(**row)
        for row in (await tx.execute(select(outbox).order_by(outbox.c.id).limit(most))).mappings()
    ]


async def settle_queued(tx: Tx, messages: list[Queued], postponed_until: datetime | None) -> None:
    these = outbox.c.id.in_([each.id for each in messages])
    if postponed_until is None:
        await tx.execute(delete(outbox).where(these))
    else:
        await tx.execute(
            update(outbox).where(these).values(due_at=postponed_until, failures=outbox.c.failures + 1)
        )


async def depth(tx: Tx) -> int:
    """With the events that are on their way into it."""
    owed = (
        select(func.count())
        .select_from(cards)
        .where(IS_OWED, (cards.c.due_at <= tx.now) | (cards.c.failures > 0))
    )
    messages = await tx.scalar(select(func.count()).select_from(outbox))
    return int(await tx.scalar(owed) or 0) + int(messages or 0) + await events.waiting(tx)
