"""For each receiver, the incidents that it has been paged for or may yet be."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Executable, bindparam, case, delete, func, insert, select, update

from bot.model.findings import SEVERITY_ORDER, Severity
from bot.store import facts
from bot.store.database import Tx
from bot.store.incidents import IS_OPEN
from bot.store.tables import deliveries, incidents, pages

STORM = "storm"  # stands where an incident's id would, for the summary of those that are held
_RECENT = "recent-pages/"
_IS_FOR_RECEIVER = pages.c.receiver == bindparam("for_receiver")
_IS_OF_INCIDENT = pages.c.incident == bindparam("of_incident")
_HAS_ENDED = pages.c.incident.not_in(select(incidents.c.id).where(IS_OPEN))

_WORST_FIRST = (
    select(pages)
    .where(_IS_FOR_RECEIVER)
    .order_by(case(SEVERITY_ORDER, value=pages.c.severity), pages.c.acknowledged)
    .order_by(pages.c.ready_at, pages.c.incident)
    .limit(bindparam("most"))
)
_OF_INCIDENT = _WORST_FIRST.where(_IS_OF_INCIDENT)
_WITH_KEY = _WORST_FIRST.where(pages.c.key == bindparam("key"))
_DUE = _WORST_FIRST.where(pages.c.due_at <= bindparam("now"), pages.c.incident != STORM)
_OF_ENDED = _WORST_FIRST.where(_HAS_ENDED, pages.c.incident != STORM)
_HELD = _WORST_FIRST.where(pages.c.held)
_NEXT_DUE = select(func.min(pages.c.due_at)).where(_IS_FOR_RECEIVER)
_ADD = insert(pages)
_DROP = delete(pages).where(_IS_FOR_RECEIVER, _IS_OF_INCIDENT)
_CHANGE_ALL = update(pages).where(_IS_FOR_RECEIVER)
_CHANGE = _CHANGE_ALL.where(_IS_OF_INCIDENT)


class Page(Struct, frozen=True):
    receiver: str
    incident: str
    ready_at: datetime  # it is not triggered before
    due_at: datetime | None  # when to look at it again, if nothing happens before
    key: str = ""  # set once it is triggered
    severity: Severity = "warning"  # the worst that it was triggered or held as
    told: str = ""  # which diagnosis the receiver has
    held: bool = False  # a storm's summary stands in for it
    acknowledged: bool = False
    attended: bool = False  # someone had taken or muted the incident at the last look
    labels: dict[str, dict[str, str]] = {}  # by subject: an object that is deleted loses its own


async def _find(tx: Tx, receiver: str, query: Executable, **parameters: Any) -> list[Page]:
    rows = await tx.execute(query, {"for_receiver": receiver, **parameters})
    return [Page(**row) for row in rows.mappings()]


async def get(tx: Tx, receiver: str, incident: str) -> Page | None:
    return next(iter(await _find(tx, receiver, _OF_INCIDENT, of_incident=incident, most=1)), None)


async def with_key(tx: Tx, receiver: str, key: str) -> Page | None:
    return next(iter(await _find(tx, receiver, _WITH_KEY, key=key, most=1)), None)


async def due(tx: Tx, receiver: str, most: int) -> list[Page]:
    return await _find(tx, receiver, _DUE, now=tx.now, most=most)


async def of_ended(tx: Tx, receiver: str, most: int) -> list[Page]:
    """The worst first, and of those the ones that nobody has acknowledged."""
    return await _find(tx, receiver, _OF_ENDED, most=most)


async def held(tx: Tx, receiver: str, most: int) -> list[Page]:
    return await _find(tx, receiver, _HELD, most=most)


async def count_held(tx: Tx, receiver: str) -> int:
    return int(await tx.scalar(select(func.count()).where(pages.c.receiver == receiver, pages.c.held)) or 0)


async def next_due(tx: Tx, receiver: str) -> datetime | None:
    moment: datetime | None = await tx.scalar(_NEXT_DUE, {"for_receiver": receiver})
    return moment


async def put(tx: Tx, page: Page) -> None:
    row = asdict(page)
    if not (await tx.execute(_CHANGE, {**_naming(page), **row})).rowcount:
        await tx.execute(_ADD, row)


async def drop(tx: Tx, page: Page) -> None:
    await tx.execute(_DROP, _naming(page))


def _naming(page: Page) -> dict[str, str]:
    return {"for_receiver": page.receiver, "of_incident": page.incident}


async def look_again(tx: Tx, receiver: str, incident: str = "") -> bool:
    """At one page, or at all. False if there is none."""
    change, naming = (_CHANGE, {"of_incident": incident}) if incident else (_CHANGE_ALL, {})
    return bool((await tx.execute(change, {"for_receiver": receiver, "due_at": tx.now, **naming})).rowcount)


async def add_open_incidents(tx: Tx, receiver: str, ready_at: datetime) -> None:
    known = select(pages.c.incident).where(pages.c.receiver == receiver)
    others = select(incidents.c.id).where(
        IS_OPEN, incidents.c.severity != "info", incidents.c.id.not_in(known)
    )
    if rows := [
        asdict(Page(receiver, id, ready_at, ready_at)) for id in (await tx.execute(others)).scalars()
    ]:
        await tx.execute(_ADD, rows)


async def triggered_since(tx: Tx, receiver: str, moment: datetime) -> list[float]:
    """Kept apart from the pages, since one that has been resolved still counts."""
    return [each for each in await facts.get(tx, _RECENT + receiver) or () if each > moment.timestamp()]


async def note_triggers(tx: Tx, receiver: str, moments: list[float]) -> None:
    await facts.put(tx, _RECENT + receiver, moments)


async def forget_others(tx: Tx, receivers: Collection[str]) -> dict[str, int]:
    """Returns how many pages stay open at each receiver that has left the settings."""
    others = pages.c.receiver.not_in(receivers)
    still_open = select(pages.c.receiver, func.count()).where(others, pages.c.key != "")
    left = dict((await tx.execute(still_open.group_by(pages.c.receiver))).all())
    await tx.execute(delete(pages).where(others))
    await tx.execute(delete(deliveries).where(deliveries.c.receiver.not_in(receivers)))
    for name in (await facts.under(tx, _RECENT)).keys() - set(receivers):
        await facts.put(tx, _RECENT + name, None)
    return left
