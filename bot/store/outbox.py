"""What is owed to Slack. It is written with the change it reports, and sent afterwards."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, delete, func, insert, select, update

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


class Letter(Struct, frozen=True):
    id: int
    topic: str
    channel: str
    kind: Literal["note", "digest"]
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


async def find_cards(tx: Tx, *conditions: ColumnElement[bool], most: int | None = None) -> list[Card]:
    query = (
        select(cards).where(*conditions).order_by(cards.c.priority, cards.c.due_at, cards.c.topic).limit(most)
    )
    return [Card(**row) for row in (await tx.execute(query)).mappings()]


async def cards_of(tx: Tx, topic: str) -> list[Card]:
    return await find_cards(tx, cards.c.topic == topic)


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
        if card.ts or card.requested or card.attempted_at:
            row = {
                "topic": topic,
                "channel": card.channel,
                "kind": "note",
                "content": content,
                "due_at": tx.now,
            }
            await tx.execute(insert(outbox), row)


async def send_digest(tx: Tx, channel: str, content: Any) -> None:
    await tx.execute(
        insert(outbox), {"channel": channel, "kind": "digest", "content": content, "due_at": tx.now}
    )


async def letters(tx: Tx, most: int) -> list[Letter]:
    return [
        Letter(**row)
        for row in (await tx.execute(select(outbox).order_by(outbox.c.id).limit(most))).mappings()
    ]


async def settle_letters(tx: Tx, letters: list[Letter], postponed_until: datetime | None) -> None:
    these = outbox.c.id.in_([letter.id for letter in letters])
    if postponed_until is None:
        await tx.execute(delete(outbox).where(these))
    else:
        await tx.execute(
            update(outbox).where(these).values(due_at=postponed_until, failures=outbox.c.failures + 1)
        )


async def depth(tx: Tx) -> int:
    owed = (
        select(func.count())
        .select_from(cards)
        .where(IS_OWED, (cards.c.due_at <= tx.now) | (cards.c.failures > 0))
    )
    return int(await tx.scalar(owed) or 0) + int(
        await tx.scalar(select(func.count()).select_from(outbox)) or 0
    )
