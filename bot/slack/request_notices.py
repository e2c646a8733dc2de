"""Which cards and thread notes a request's events call for."""

from msgspec.structs import replace

from bot.model import events
from bot.notify.routing import destinations
from bot.settings.schema import Settings
from bot.slack.request_wording import OUTCOMES
from bot.slack.wording import note_for
from bot.store import outbox
from bot.store.database import Tx
from bot.store.events import Recorded


def channels_for(settings: Settings, event: events.Requested) -> list[str]:
    """Where a warning about the same object would go."""
    subject = event.subject
    as_if = events.Diagnosis(
        event.fix, subject, "warning", event.title, "", event.labels, frozenset([subject.namespace])
    )
    as_if = replace(as_if, asked_channels={subject.home: event.asked_channel})
    return list(destinations(settings, event.cluster, as_if)) or [settings.slack.channel]


async def accept(tx: Tx, recorded: Recorded, settings: Settings) -> None:
    event = recorded.event
    if isinstance(event, events.Requested):
        for channel in channels_for(settings, event):
            await outbox.want_card(tx, event.incident, channel, tx.now, priority=1, requested=True)
        return
    if note := note_for(event, recorded.audit_head):
        if isinstance(event, events.OfferAdvanced):
            note = replace(note, text=f"{OUTCOMES[event.state]}.")
        await outbox.note(tx, event.incident, note)
    await outbox.touch(tx, event.incident)
