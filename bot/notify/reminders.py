"""Calls once more for a critical incident that nobody has taken."""

from bot.model.events import Unattended
from bot.notify.muting import Muting
from bot.remediation import policy
from bot.settings.schema import Settings
from bot.store import incidents, silences
from bot.store.database import Tx


async def remind(tx: Tx, settings: Settings, muting: Muting) -> None:
    waited = settings.remind_after
    unattended = await incidents.unattended(tx, posted_before=tx.now - waited) if waited else []
    active = await silences.active(tx) if unattended else []
    for incident in unattended:
        fading = all(symptom.gone_since for symptom in incident.tree.symptoms)
        heard = incident.tree.without_muted_alerts()
        if heard is None or heard.severity != incident.tree.severity:
            continue
        if fading or muting.quiet_until(incident, active, tx.now):
            continue
        approvers = policy.for_incident(settings, incident.cluster, incident.tree.root.subject)
        await incidents.change(tx, incident.id, reminded=True)
        await tx.emit(
            Unattended(
                cluster=incident.cluster,
                incident=incident.id,
                title=incident.title,
                waited=waited,
                approvers=tuple(approvers),
            )
        )
