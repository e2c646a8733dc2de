"""What people do with an incident, and the ends that it meets without a diagnosis."""

from collections.abc import Collection
from datetime import datetime

from bot.model.events import Abandoned, Disputed, Handled, Owned, Released, SnoozeEnded
from bot.model.reach import Reach
from bot.store import disputes, facts, incidents
from bot.store.database import Tx
from bot.store.incidents import Headline, Incident


async def change_owner(tx: Tx, incident: Headline, actor: str, owner: str) -> None:
    """With no owner, it is released."""
    await incidents.change(tx, incident.id, owner=owner)
    about = {"cluster": incident.cluster, "incident": incident.id, "actor": actor, "previous": incident.owner}
    await tx.emit(Owned(**about, owner=owner) if owner else Released(**about))


async def dispute(tx: Tx, incident: Incident, actor: str, reason: str) -> bool:
    """False if this person has done so before."""
    if any(each.actor == actor for each in await disputes.of_incident(tx, incident.id)):
        return False
    about = {"cluster": incident.cluster, "incident": incident.id, "actor": actor, "title": incident.title}
    await tx.emit(Disputed(**about, code=incident.code, subject=incident.tree.root.subject, reason=reason))
    return True


async def dismiss(tx: Tx, incident: Headline, actor: str) -> None:
    await incidents.change(tx, incident.id, dismissed_by=actor)
    await tx.emit(Handled(cluster=incident.cluster, incident=incident.id, actor=actor, how="dismissed"))


async def reopen(tx: Tx, incident: Headline, actor: str) -> None:
    await incidents.change(tx, incident.id, **incidents.AWAKE)
    await tx.emit(Handled(cluster=incident.cluster, incident=incident.id, actor=actor, how="reopened"))


async def snooze(tx: Tx, incident: Headline, actor: str, until: datetime | None) -> None:
    """With no end, it lasts until the incident changes."""
    await incidents.change(tx, incident.id, snoozed_by=actor, snoozed_until=until)
    await tx.emit(
        Handled(cluster=incident.cluster, incident=incident.id, actor=actor, how="snoozed", until=until)
    )


async def end_snoozes(tx: Tx) -> None:
    for incident in await incidents.snoozed_until_now(tx):
        await incidents.change(tx, incident.id, **incidents.AWAKE)
        await tx.emit(SnoozeEnded(cluster=incident.cluster, incident=incident.id, title=incident.title))


async def abandon_others(tx: Tx, clusters: Collection[str]) -> None:
    """Incidents of a cluster that has left the settings would stay open for ever."""
    for incident in await incidents.open_headlines(tx):
        if incident.cluster not in clusters:
            await _abandon(tx, incident)


async def abandon_outside(tx: Tx, cluster: str, reach: Reach) -> None:
    """When the settings narrow the bot's reach, what it leaves behind has not recovered."""
    key, now = f"reach/{cluster}", {*reach.namespaces, *(f"/{each}" for each in reach.cluster_resources)}
    before = set(await facts.get(tx, key) or ())
    if now == before:
        return
    await facts.put(tx, key, sorted(now))
    if now and (not before or before - now):
        for incident in await incidents.still_open(tx, cluster):
            subjects = (symptom.finding.subject for symptom in incident.tree.symptoms)
            if not all(reach.has(each) or each.kind in ("Cluster", "External") for each in subjects):
                await _abandon(tx, incident)


async def _abandon(tx: Tx, incident: Headline) -> None:
    await incidents.change(tx, incident.id, state="abandoned", ended_at=tx.now, owner="")
    await tx.emit(Abandoned(cluster=incident.cluster, incident=incident.id))
