"""An incident's history with its places in Slack, gathered for a card or its details."""

from dataclasses import dataclass, field

from bot.incidents.history import History
from bot.incidents.pausing import Pause
from bot.model.findings import Excerpt, Finding
from bot.model.offers import Offer
from bot.settings.schema import Settings
from bot.store import audiences, disputes, incidents, offers, outbox, requests
from bot.store.database import Tx
from bot.store.disputes import Dispute

SEVERITY_MARKS = {"critical": "🔴", "warning": "🟠", "info": "⚪"}


@dataclass(frozen=True)
class LinkedHistory(History):
    mentions: tuple[str, ...] = ()
    heir_link: str | None = None
    last_time: "LinkedHistory | None" = None
    link: str | None = None
    disputes: tuple[Dispute, ...] = ()
    request: Offer | None = None  # what someone had run on its subjects, once it has ended
    labels: dict[str, str] = field(default_factory=dict)  # the root's, where links need them
    pause: Pause | None = None  # set for a card


async def load_history(
    tx: Tx, id: str, workspace_url: str, channel: str = "", *, with_past: bool = True
) -> LinkedHistory | None:
    incident = await incidents.get(tx, id)
    if incident is None:
        return None
    heir = await incidents.surviving(tx, id) if incident.merged_into else None
    card = await card_for(tx, id, channel)
    past = with_past and incident.previous
    return LinkedHistory(
        incident,
        await offers.of_incident(tx, id),
        tx.now,
        card.mentions if card else (),
        permalink(workspace_url, await card_for(tx, heir.id, channel)) if heir else None,
        await load_history(tx, incident.previous, workspace_url, channel, with_past=False) if past else None,
        permalink(workspace_url, card),
        tuple(await disputes.of_incident(tx, id)),
        await requests.last_during(tx, incident) if incident.state == "resolved" else None,
        (await audiences.get(tx, id)).labels if with_past else {},
    )


async def card_for(tx: Tx, incident: str, channel: str = "") -> outbox.Card | None:
    cards = await outbox.cards_of(tx, incident)
    return min(
        cards, key=lambda card: (channel not in (card.channel, card.channel_id), not card.ts), default=None
    )


def permalink(workspace_url: str, card: outbox.Card | None) -> str | None:
    if not card or not card.ts or not workspace_url:
        return None
    return f"{workspace_url.rstrip('/')}/archives/{card.channel_id}/p{card.ts.replace('.', '')}"


def postable_logs(finding: Finding, settings: Settings) -> list[Excerpt]:
    return [excerpt for excerpt in finding.excerpts if settings.shows_logs_of(excerpt.namespace)]
