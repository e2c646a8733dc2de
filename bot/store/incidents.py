"""Incidents as stored."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, bindparam, case, delete, func, insert, select, update

from bot.model.findings import SEVERITY_ORDER, Severity
from bot.model.incidents import CauseTree
from bot.store import facts, tables
from bot.store.audiences import POINTER
from bot.store.database import Tx
from bot.store.tables import incidents

WORST_FIRST = (case(SEVERITY_ORDER, value=incidents.c.severity), incidents.c.since, incidents.c.id)
AWAKE: dict[str, Any] = {"dismissed_by": "", "snoozed_by": "", "snoozed_until": None}
IS_OPEN = incidents.c.state == "open"
_BY_ID = select(incidents).where(incidents.c.id == bindparam("id"))
_MERGED_INTO = select(incidents.c.id).where(incidents.c.merged_into.in_(bindparam("ids")))
_LAST_TIME = (
    select(incidents.c.id)
    .filter_by(subject=bindparam("subject"), code=bindparam("code"), cluster=bindparam("cluster"))
    .filter_by(state="resolved")
    .order_by(incidents.c.ended_at.desc())
    .limit(1)
)
_ADD = insert(incidents)
_CHANGE = update(incidents).where(incidents.c.id == bindparam("of_id"))


class Headline(Struct, frozen=True):
    """An incident without its tree, which is too heavy to load by the thousand."""

    id: str
    cluster: str
    state: Literal["open", "resolved", "merged", "abandoned"]
    code: str
    subject: str
    severity: Severity
    title: str
    since: datetime
    opened_at: datetime
    ended_at: datetime | None
    merged_into: str
    previous: str
    reopened: int
    owner: str
    dismissed_by: str
    snoozed_by: str
    snoozed_until: datetime | None  # unset while `snoozed_by` is set: until it changes
    reminded: bool


class Incident(Headline, frozen=True):
    tree: CauseTree


def columns_for(tree: CauseTree) -> dict[str, Any]:
    root = tree.root
    described = {"code": root.code, "subject": root.subject.slashed, "title": tree.title}
    return {**described, "severity": tree.severity, "tree": tree, "since": tree.since}


async def get(tx: Tx, id: str) -> Incident | None:
    row = (await tx.execute(_BY_ID, {"id": id})).mappings().first()
    return Incident(**row) if row else None


async def surviving(tx: Tx, id: str) -> Incident | None:
    """The incident, or the one that it was merged into."""
    incident = await get(tx, id)
    while incident and incident.merged_into and (heir := await get(tx, incident.merged_into)):
        incident = heir
    return incident


async def family(tx: Tx, id: str) -> list[str]:
    """The id, and those of all incidents that were merged into it."""
    ids, newest = [id], [id]
    while newest:
        newest = list((await tx.execute(_MERGED_INTO, {"ids": newest})).scalars())
        ids += newest
    return ids


async def find(tx: Tx, *conditions: ColumnElement[bool], **parameters: Any) -> list[Incident]:
    rows = await tx.execute(
        select(incidents).where(*conditions).order_by(incidents.c.opened_at, incidents.c.id), parameters
    )
    return [Incident(**row) for row in rows.mappings()]


async def headlines(tx: Tx, *conditions: ColumnElement[bool]) -> list[Headline]:
    columns = [incidents.c[name] for name in Headline.__struct_fields__]
    return [
        Headline(*row) for row in await tx.execute(select(*columns).where(*conditions).order_by(*WORST_FIRST))
    ]


async def still_open(tx: Tx, cluster: str | None = None) -> list[Incident]:
    return (
        await find(tx, IS_OPEN)
        if cluster is None
        else await find(tx, IS_OPEN, incidents.c.cluster == cluster)
    )


async def open_headlines(tx: Tx) -> list[Headline]:
    return await headlines(tx, IS_OPEN)


async def titles(tx: Tx, ids: Collection[str]) -> dict[str, str]:
    return {each.id: each.title for each in await headlines(tx, incidents.c.id.in_(ids))}


async def retitle_open(tx: Tx) -> None:
    """An earlier release stored titles without their namespace."""
    for incident in await still_open(tx):
        if incident.title != incident.tree.title:
            await change(tx, incident.id, title=incident.tree.title)


async def open_counts(tx: Tx) -> dict[tuple[str, str], int]:
    """By cluster and severity."""
    by = (incidents.c.cluster, incidents.c.severity)
    rows = await tx.execute(select(*by, func.count()).where(IS_OPEN).group_by(*by))
    return {(cluster, severity): number for cluster, severity, number in rows}


async def resolved_since(tx: Tx, cluster: str, moment: datetime) -> list[Incident]:
    return await find(tx, incidents.c.cluster == cluster, _is_resolved_since(moment))


async def folded_into_open(tx: Tx, cluster: str) -> list[Incident]:
    heirs = select(incidents.c.id).where(IS_OPEN, incidents.c.cluster == cluster)
    return await find(tx, incidents.c.state == "merged", incidents.c.merged_into.in_(heirs))


async def open_or_resolved_since(tx: Tx, moment: datetime) -> list[Headline]:
    return await headlines(tx, IS_OPEN | _is_resolved_since(moment))


async def snoozed_until_now(tx: Tx) -> list[Headline]:
    return await headlines(tx, IS_OPEN, incidents.c.snoozed_until <= tx.now)


async def unattended(tx: Tx, posted_before: datetime) -> list[Incident]:
    """Critical ones that nobody has taken, muted, approved a fix for, or been reminded of."""
    column, card, offer = incidents.c, tables.cards.c, tables.offers.c
    approved = select(offer.incident).where(offer.approved_at.is_not(None), offer.state != "refused")
    return await find(
        tx,
        IS_OPEN,
        column.severity == "critical",
        ~column.reminded,
        column.owner + column.dismissed_by + column.snoozed_by == "",
        column.id.in_(select(card.topic).where(card.posted_at <= posted_before)),
        column.id.not_in(approved),
    )


def _is_resolved_since(moment: datetime) -> ColumnElement[bool]:
    return (incidents.c.state == "resolved") & (incidents.c.ended_at > moment)


async def add(tx: Tx, id: str, cluster: str, tree: CauseTree) -> None:
    row = {"id": id, "cluster": cluster, "state": "open", "opened_at": tx.now, **columns_for(tree)}
    last_time = await tx.scalar(_LAST_TIME, {key: row[key] for key in ("subject", "code", "cluster")})
    await tx.execute(_ADD, {**row, "previous": last_time or ""})


async def change(tx: Tx, id: str, **columns: Any) -> None:
    await tx.execute(_CHANGE, {"of_id": id, **tables.checked(incidents, columns)})


async def forget_ended(tx: Tx, before: datetime) -> None:
    """The audit log and the record of fixes that did not help are left whole."""
    old = select(incidents.c.id).where(incidents.c.ended_at < before)
    their_offers = select(tables.offers.c.id).where(tables.offers.c.incident.in_(old))
    await tx.execute(delete(tables.steps).where(tables.steps.c.offer.in_(their_offers)))
    await tx.execute(delete(tables.offers).where(tables.offers.c.incident.in_(old)))
    await tx.execute(delete(tables.outbox).where(tables.outbox.c.topic.in_(old)))
    await tx.execute(delete(tables.cards).where(tables.cards.c.topic.in_(old)))
    for prefix, column in ((POINTER, tables.cards.c.topic), (facts.AUDIENCE, tables.facts.c.name)):
        names = select(prefix + incidents.c.id).where(incidents.c.ended_at < before)
        await tx.execute(delete(column.table).where(column.in_(names)))
    await tx.execute(delete(incidents).where(incidents.c.ended_at < before))
    await tx.execute(delete(tables.silences).where(tables.silences.c.until < before))
