"""What people do with an incident, and the ends that it meets without a diagnosis."""

from collections.abc import Collection
from datetime import datetime

from bot.model.events import Abandoned, Handled, SnoozeEnded
from bot.store import incidents
from bot.store.database import Tx
from bot.store.incidents import Headline


async def own(tx: Tx, incident: Headline, actor: str) -> None:
    await incidents.change(tx, incident.id, owner=actor)
    await tx.emit(Handled(cluster=incident.cluster, incident=incident.id, actor=actor, how="owned"))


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
            await incidents.change(tx, incident.id, state="abandoned", ended_at=tx.now)
            await tx.emit(Abandoned(cluster=incident.cluster, incident=incident.id))
