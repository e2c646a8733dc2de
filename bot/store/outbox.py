"""The Slack notifier's outbox: cards, thread notes and digests that it has yet to send."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from sqlalchemy import ColumnElement, Executable, bindparam, delete, exists, func, insert, select, update

from bot.store import events
from bot.store.database import Tx
from bot.store.tables import cards, checked, outbox

IS_OWED = cards.c.revision > cards.c.sent_revision
IS_POSTED = cards.c.ts != ""
IS_DUE = cards.c.due_at <= bindparam("now")
IN_ORDER = select(cards).order_by(cards.c.priority, cards.c.due_at, cards.c.topic)

_IS_OF_TOPIC = cards.c.topic == bindparam("of_topic")
_OF_TOPIC = IN_ORDER.where(_IS_OF_TOPIC)
_DUE = IN_ORDER.where(IS_OWED, IS_DUE).limit(bindparam("most"))
_DUE_POSTS, _DUE_EDITS = _DUE.where(~IS_POSTED), _DUE.where(IS_POSTED)
_ADD = insert(cards)
_CHANGE = update(cards).where(_IS_OF_TOPIC, cards.c.channel == bindparam("in_channel"))
_REVISE = update(cards).values(revision=cards.c.revision + 1)
_TOUCH = _REVISE.where(_IS_OF_TOPIC)
_TOUCH_POSTED = _REVISE.where(cards.c.topic.in_(bindparam("topics")), IS_POSTED | cards.c.requested)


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
    await tx.execute(_ADD, {**row, "revision": 1, **more})


class Outlook(NamedTuple):
    posts_due: bool
    edits_due: bool
    anything_queued: bool
    next_card_due: datetime | None  # of those that are not due yet


_OUTLOOK = select(
    exists().where(IS_OWED, IS_DUE, ~IS_POSTED),
    exists().where(IS_OWED, IS_DUE, IS_POSTED),
    exists(outbox.c.id),
    select(func.min(cards.c.due_at)).where(IS_OWED, ~IS_DUE).scalar_subquery(),
)


async def outlook(tx: Tx) -> Outlook:
    """In one statement, since it is asked after every commit."""
    return Outlook(*(await tx.execute(_OUTLOOK, {"now": tx.now})).one())


async def read_cards(tx: Tx, query: Executable, **parameters: Any) -> list[Card]:
    return [Card(**row) for row in (await tx.execute(query, parameters)).mappings()]


async def find_cards(tx: Tx, *conditions: ColumnElement[bool]) -> list[Card]:
    return await read_cards(tx, IN_ORDER.where(*conditions))


async def cards_of(tx: Tx, topic: str) -> list[Card]:
    return await read_cards(tx, _OF_TOPIC, of_topic=topic)


async def due_cards(tx: Tx, *, posted: bool, most: int) -> list[Card]:
    return await read_cards(tx, _DUE_EDITS if posted else _DUE_POSTS, now=tx.now, most=most)


async def look_again_at_cards_due_from(tx: Tx, moment: datetime) -> None:
    """For when a silence ends early. Those that something else silences go back to waiting."""
    await tx.execute(update(cards).where(IS_OWED, ~IS_POSTED, cards.c.due_at >= moment).values(due_at=tx.now))


async def look_again_at_postponed(tx: Tx, topic: str, moment: datetime) -> None:
    """The incident may have spread beyond what silenced it. If not, its cards go back to waiting."""
    postponed = (IS_OWED, ~IS_POSTED, ~cards.c.requested, cards.c.due_at > moment)
    await tx.execute(update(cards).where(cards.c.topic == topic, *postponed).values(due_at=moment))


async def touch_posted(tx: Tx, topics: Collection[str]) -> None:
    """With those that are being posted just now."""
    await tx.execute(_TOUCH_POSTED, {"topics": list(topics)})


async def touch(tx: Tx, topic: str, **columns: Any) -> None:
    await tx.execute(_TOUCH, {"of_topic": topic, **checked(cards, columns)})


async def request_card(tx: Tx, topic: str, channel: str) -> None:
    """Post the card now, wherever it was routed, or else in this channel."""
    if await cards_of(tx, topic):
        await touch(tx, topic, requested=True, summarised=False, due_at=tx.now)
    else:
        await want_card(tx, topic, channel, tx.now, requested=True)


async def change_card(tx: Tx, card: Card, **columns: Any) -> None:
    await tx.execute(_CHANGE, {"of_topic": card.topic, "in_channel": card.channel, **checked(cards, columns)})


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
