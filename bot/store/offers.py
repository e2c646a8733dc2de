"""Offers, the steps run for them, and the fixes known not to help. Only the lifecycle writes an offer."""

import secrets
from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Executable, bindparam, delete, func, insert, select, update

from bot.model.offers import ACTIVE, AWAITING_PULL, Offer, Proposal
from bot.store import incidents, tables
from bot.store.database import Tx
from bot.store.tables import ineffective, offers, steps

_IS_ACTIVE = offers.c.state.in_(ACTIVE)
_IN_ORDER = select(offers).order_by(offers.c.created_at, offers.c.position)
_OF_INCIDENTS = _IN_ORDER.where(offers.c.incident.in_(bindparam("ids")))
_OPEN_IN_CLUSTER = select(tables.incidents.c.id).filter_by(state="open", cluster=bindparam("cluster"))
_RUNS_OF_OPEN = _IN_ORDER.where(
    offers.c.approved_at.is_not(None), offers.c.state != "refused", offers.c.incident.in_(_OPEN_IN_CLUSTER)
)
StepState = Literal["started", "done", "not-done", "unknown"]


class StepRecord(Struct, frozen=True):
    offer: str
    plan: int
    step: int
    state: StepState
    saved: Any = None
    created_uid: str = ""


def new_id() -> str:
    return secrets.token_hex(12)


async def add(tx: Tx, offer: Offer) -> None:
    await tx.execute(insert(offers), asdict(offer))


async def get(tx: Tx, id: str) -> Offer | None:
    return next(iter(await find(tx, offers.c.id == id)), None)


async def _read(tx: Tx, query: Executable, **parameters: Any) -> list[Offer]:
    return [Offer(**row) for row in (await tx.execute(query, parameters)).mappings()]


async def find(tx: Tx, *conditions: ColumnElement[bool]) -> list[Offer]:
    return await _read(tx, _IN_ORDER.where(*conditions))


async def of_incident(tx: Tx, incident: str) -> list[Offer]:
    return await _read(tx, _OF_INCIDENTS, ids=[incident])


async def of_family(tx: Tx, incident: str) -> list[Offer]:
    """With the runs of the incidents that were folded into it, which stay with those."""
    return await _read(tx, _OF_INCIDENTS, ids=await incidents.family(tx, incident))


async def runs_of_open_incidents(tx: Tx, cluster: str) -> list[Offer]:
    return await _read(tx, _RUNS_OF_OPEN, cluster=cluster)


async def writing_in(tx: Tx, cluster: str) -> list[Offer]:
    return await find(tx, offers.c.state == "running", offers.c.cluster == cluster)


async def active_in(tx: Tx, cluster: str) -> list[Offer]:
    return await find(tx, _IS_ACTIVE, offers.c.cluster == cluster)


async def active(tx: Tx) -> list[Offer]:
    return await find(tx, _IS_ACTIVE)


async def awaiting_pull(tx: Tx) -> list[Offer]:
    return await find(tx, offers.c.state.in_(AWAITING_PULL))


async def runs_of_fix(tx: Tx, cluster: str, fix: str) -> list[Offer]:
    return await find(tx, offers.c.approved_at.is_not(None), offers.c.cluster == cluster, offers.c.fix == fix)


async def run_since(tx: Tx, moment: datetime) -> list[Offer]:
    return await find(tx, offers.c.approved_at > moment, offers.c.state != "refused")


async def incidents_awaiting_approval(tx: Tx) -> set[str]:
    waiting = select(offers.c.incident).filter_by(state="offered", shown=True, undoes="")
    return set((await tx.execute(waiting)).scalars())


async def ended_since(tx: Tx, moment: datetime) -> list[Offer]:
    return await find(tx, offers.c.ended_at >= moment)


async def undo_of(tx: Tx, offer: Offer) -> Offer | None:
    """The Undo that is waiting for a click."""
    waiting = (offers.c.incident == offer.incident, offers.c.undoes == offer.id, offers.c.state == "offered")
    return next(iter(await find(tx, *waiting)), None)


async def fixes_since(tx: Tx, cluster: str, moment: datetime) -> int:
    ran = (offers.c.approved_at > moment, offers.c.state != "refused", offers.c.undoes == "")
    return int(await tx.scalar(select(func.count()).where(offers.c.cluster == cluster, *ran)) or 0)


async def save(tx: Tx, old: Offer, new: Offer) -> bool:
    """False, with nothing written, if the stored offer has left the state of `old`."""
    changed = {name: value for name, value in asdict(new).items() if value != getattr(old, name)}
    unmoved = update(offers).filter_by(id=old.id, state=old.state)
    return bool((await tx.execute(unmoved.values({"state": new.state, **changed}))).rowcount)


async def remove(tx: Tx, id: str) -> None:
    await tx.execute(delete(offers).where(offers.c.id == id))


async def hand_over(tx: Tx, incident: str, heir: str) -> None:
    """What has run, and its Undo, stays with the finding that it was for."""
    unused = (offers.c.incident == incident, offers.c.approved_at.is_(None), offers.c.undoes == "")
    await tx.execute(update(offers).where(*unused).values(incident=heir, shown=False))


async def save_step(tx: Tx, record: StepRecord) -> None:
    same = (steps.c.offer == record.offer, steps.c.plan == record.plan, steps.c.step == record.step)
    await tx.execute(delete(steps).where(*same))
    await tx.execute(insert(steps), asdict(record))


async def steps_of(tx: Tx, offer: str) -> list[StepRecord]:
    rows = await tx.execute(select(steps).where(steps.c.offer == offer).order_by(steps.c.plan, steps.c.step))
    return [StepRecord(**row) for row in rows.mappings()]


async def ineffective_attempts(
    tx: Tx, cluster: str, fixes: Collection[str]
) -> dict[tuple[str, str], datetime]:
    """When each last failed to help, by fix and target."""
    rows = await tx.execute(
        select(ineffective).where(ineffective.c.cluster == cluster, ineffective.c.fix.in_(fixes))
    )
    return {(row.fix, row.target): row.at for row in rows}


async def mark_ineffective(tx: Tx, cluster: str, proposal: Proposal) -> None:
    await tx.execute(delete(ineffective).filter_by(**_attempt(cluster, proposal)))
    await tx.execute(insert(ineffective), {**_attempt(cluster, proposal), "at": tx.now})


def _attempt(cluster: str, proposal: Proposal) -> dict[str, str]:
    return {"cluster": cluster, "fix": proposal.plan.fix, "target": proposal.target_id}
