"""For each receiver, the incidents that it has been paged for or may yet be."""

from collections.abc import Collection
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import ColumnElement, case, delete, func, insert, select, update

from bot.model.findings import SEVERITY_ORDER, Severity
from bot.store import facts
from bot.store.database import Tx
from bot.store.incidents import IS_OPEN
from bot.store.tables import deliveries, incidents, pages

STORM = "storm"  # stands where an incident's id would, for the summary of those that are held
_RECENT = "recent-pages/"
_WORST_FIRST = select(pages).order_by(
    case(SEVERITY_ORDER, value=pages.c.severity), pages.c.acknowledged, pages.c.ready_at, pages.c.incident
)
_HAS_ENDED = pages.c.incident.not_in(select(incidents.c.id).where(IS_OPEN))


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


async def _find(tx: Tx, receiver: str, *conditions: ColumnElement[bool], most: int) -> list[Page]:
    query = _WORST_FIRST.where(pages.c.receiver == receiver, *conditions)
    return [Page(**row) for row in (await tx.execute(query.limit(most))).mappings()]


async def get(tx: Tx, receiver: str, incident: str) -> Page | None:
    return next(iter(await _find(tx, receiver, pages.c.incident == incident, most=1)), None)


async def with_key(tx: Tx, receiver: str, key: str) -> Page | None:
    return next(iter(await _find(tx, receiver, pages.c.key == key, most=1)), None)


async def due(tx: Tx, receiver: str, most: int) -> list[Page]:
    return await _find(tx, receiver, pages.c.due_at <= tx.now, pages.c.incident != STORM, most=most)


async def of_ended(tx: Tx, receiver: str, most: int) -> list[Page]:
    """The worst first, and of those the ones that nobody has acknowledged."""
    return await _find(tx, receiver, _HAS_ENDED, pages.c.incident != STORM, most=most)


async def held(tx: Tx, receiver: str, most: int) -> list[Page]:
    return await _find(tx, receiver, pages.c.held, most=most)


async def count_held(tx: Tx, receiver: str) -> int:
    return int(await tx.scalar(select(func.count()).where(pages.c.receiver == receiver, pages.c.held)) or 0)


async def next_due(tx: Tx, receiver: str) -> datetime | None:
    moment: datetime | None = await tx.scalar(
        select(func.min(pages.c.due_at)).where(pages.c.receiver == receiver)
    )
    return moment


async def put(tx: Tx, page: Page) -> None:
    await drop(tx, page)
    await tx.execute(insert(pages), asdict(page))


async def drop(tx: Tx, page: Page) -> None:
    await tx.execute(delete(pages).filter_by(receiver=page.receiver, incident=page.incident))


async def look_again(tx: Tx, receiver: str, incident: str = "") -> bool:
    """At one page, or at all. False if there is none."""
    these = update(pages).filter_by(receiver=receiver, **({"incident": incident} if incident else {}))
    return bool((await tx.execute(these.values(due_at=tx.now))).rowcount)


async def add_open_incidents(tx: Tx, receiver: str, ready_at: datetime) -> None:
    known = select(pages.c.incident).where(pages.c.receiver == receiver)
    others = select(incidents.c.id).where(
        IS_OPEN, incidents.c.severity != "info", incidents.c.id.not_in(known)
    )
    if rows := [
        asdict(Page(receiver, id, ready_at, ready_at)) for id in (await tx.execute(others)).scalars()
    ]:
        await tx.execute(insert(pages), rows)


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
