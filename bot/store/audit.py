"""Reads and verifies the audit log."""

from collections.abc import AsyncIterator, Collection
from datetime import datetime, timedelta

from msgspec import Struct
from sqlalchemy import func, select

from bot.store.chain import GENESIS, Entry, entry_time
from bot.store.database import Database, Tx
from bot.store.tables import audit
from bot.store.tables import incidents as incident_rows

_PAGE = 2000
_CLOCK_SKEW = timedelta(days=1)  # how far an entry's time may lag behind those before it


class ChainCheck(Struct, frozen=True):
    entries: int
    head: str
    problem: str = ""


async def entries(
    database: Database,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    actor: str | None = None,
    incidents: list[str] | None = None,
) -> AsyncIterator[Entry]:
    query = select(audit).order_by(audit.c.seq).limit(_PAGE)
    if since:
        query = query.where(audit.c.time >= entry_time(since))
    if until:
        query = query.where(audit.c.time < entry_time(until))
    if actor:
        query = query.where(audit.c.actor == actor)
    if incidents:
        query = query.where(audit.c.incident.in_(incidents))
    page = query
    while True:
        async with database.read() as tx:
            rows = (await tx.execute(page)).all()
        for row in rows:
            yield Entry(*row)
        if len(rows) < _PAGE:
            return
        page = query.where(audit.c.seq > rows[-1].seq)


async def latest(tx: Tx, incident: str | None, most: int) -> list[Entry]:
    query = select(audit).order_by(audit.c.seq.desc()).limit(most)
    rows = await tx.execute(query.where(audit.c.incident == incident) if incident else query)
    return [Entry(*row) for row in reversed(rows.all())]


async def of_incidents(tx: Tx, ids: Collection[str]) -> list[Entry]:
    rows = await tx.execute(select(audit).where(audit.c.incident.in_(ids)).order_by(audit.c.seq))
    return [Entry(*row) for row in rows]


async def of_incidents_since(tx: Tx, moment: datetime, events: Collection[str]) -> list[Entry]:
    """All entries of these events, however old, for each incident that is open or has had one since then."""
    wanted = audit.c.event.in_(events)
    start = await _first_seq_since(tx, moment - _CLOCK_SKEW)
    recent = select(audit.c.incident).where(wanted, audit.c.seq >= start, audit.c.time > entry_time(moment))
    still_open = select(incident_rows.c.id).where(incident_rows.c.state == "open")
    query = select(audit).where(wanted, audit.c.incident.in_(recent.union(still_open)))
    return [Entry(*row) for row in await tx.execute(query.order_by(audit.c.seq))]


async def _first_seq_since(tx: Tx, moment: datetime) -> int:
    """By bisection: time has no index, but follows seq."""
    low, high = 1, (await tx.scalar(select(func.max(audit.c.seq))) or 0) + 1
    while low < high:
        middle = (low + high) // 2
        time = await tx.scalar(select(audit.c.time).where(audit.c.seq == middle))
        if time is not None and time < entry_time(moment):
            low = middle + 1
        else:
            high = middle
    return low


async def actors(tx: Tx) -> list[str]:
    return list((await tx.execute(select(audit.c.actor).distinct())).scalars())


def gist(entry: Entry) -> str:
    """The entry's detail in a few words."""
    detail = entry.details if isinstance(entry.details, dict) else {}
    keys = ("title", "verb", "target", "object", "outcome", "pattern", "action", "into", "reason")
    return " ".join(map(str, [*filter(None, map(detail.get, keys)), *detail.get("objects", ())]))


async def verify(database: Database, witnessed: str | None = None) -> ChainCheck:
    """`witnessed` is a hash, or its beginning, that was seen elsewhere and so must still be in the chain."""
    count, head, found = 0, GENESIS, witnessed is None
    async for entry in entries(database):
        if entry.seq != count + 1:
            return ChainCheck(count, head, f"entry {count + 1} is missing; the next one is entry {entry.seq}")
        if entry.hash != entry.expected_hash():
            return ChainCheck(count, head, f"entry {entry.seq} does not match its hash, so it was changed")
        if entry.prev != head:
            return ChainCheck(count, head, f"entry {entry.seq} does not follow from the entry before it")
        count, head = entry.seq, entry.hash
        found = found or entry.hash.startswith(witnessed or "")
    if not found:
        return ChainCheck(
            count,
            head,
            f"no entry has the hash {witnessed}: the log was cut off after entry {count}, or rewritten",
        )
    return ChainCheck(count, head)
