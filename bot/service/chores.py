"""What the passing of time alone brings about: reminders, the end of snoozes and storms, retention."""

from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import select

from bot.diagnosis.monitor import Monitor
from bot.model.words import span
from bot.remediation import policy
from bot.settings.schema import Settings
from bot.slack import storms
from bot.slack.routing import quiet_until
from bot.store import incidents, outbox, silences, tables
from bot.store.database import Tx
from bot.store.outbox import Note

_MOST_CALLED = 10


def interval(settings: Settings) -> timedelta:
    shortest = min(
        settings.remind_after / 2 or timedelta.max, settings.hold or timedelta.max, timedelta(seconds=10)
    )
    return max(shortest, timedelta(seconds=1))


async def do_chores(tx: Tx, settings: Settings, monitors: Mapping[str, Monitor]) -> None:
    await _end_snoozes(tx)
    if settings.remind_after:
        await _remind(tx, settings, monitors)
    await storms.release(tx, settings.limits.cards_per_minute)


async def _end_snoozes(tx: Tx) -> None:
    for incident in await incidents.headlines(
        tx, incidents.IS_OPEN, tables.incidents.c.snoozed_until <= tx.now
    ):
        await incidents.change(tx, incident.id, **incidents.AWAKE)
        await outbox.touch(tx, incident.id)
        note = Note("The snooze is over, and this is still open:", detail=incident.title, broadcast=True)
        await outbox.note(tx, incident.id, note)


async def _remind(tx: Tx, settings: Settings, monitors: Mapping[str, Monitor]) -> None:
    column, card, offer = tables.incidents.c, tables.cards.c, tables.offers.c
    untaken = await incidents.find(
        tx,
        incidents.IS_OPEN,
        column.severity == "critical",
        ~column.reminded,
        column.owner + column.dismissed_by + column.snoozed_by == "",
        column.id.in_(select(card.topic).where(card.posted_at <= tx.now - settings.remind_after)),
        column.id.not_in(
            select(offer.incident).where(offer.approved_at.is_not(None), offer.state != "refused")
        ),
    )
    active = await silences.active(tx) if untaken else []
    for incident in untaken:
        monitor, tree = monitors.get(incident.cluster), incident.tree
        fading = all(symptom.gone_since for symptom in tree.symptoms)
        if monitor is None or fading or quiet_until(settings, active, incident, monitor.labels_of, tx.now):
            continue
        routed = [who for each in await outbox.cards_of(tx, incident.id) for who in each.mentions]
        approvers = policy.for_incident(settings, incident.cluster, tree.root.subject)
        call = tuple(dict.fromkeys(routed or settings.slack.mention or approvers or ["here"]))[:_MOST_CALLED]
        text = f"Nobody has taken this critical incident in {span(settings.remind_after)}:"
        await outbox.note(tx, incident.id, Note(text, detail=incident.title, call=call))
        await incidents.change(tx, incident.id, reminded=True)
