"""Everything that is known about an incident, gathered for a card or its details."""

from dataclasses import dataclass
from datetime import datetime

from bot.model.findings import Excerpt, Finding
from bot.model.offers import UNDECIDED, UNUSED, Offer
from bot.model.tuning import matches_any
from bot.settings.schema import Settings
from bot.store import incidents, offers, outbox
from bot.store.database import Tx
from bot.store.incidents import Incident

SEVERITY_MARKS = {"critical": "🔴", "warning": "🟠", "info": "⚪"}
_MOST_EARLIER_RUNS = 2


@dataclass(frozen=True)
class Story:
    incident: Incident
    offers: list[Offer]
    now: datetime
    mentions: tuple[str, ...] = ()
    heir_link: str | None = None
    last_time: "Story | None" = None
    link: str | None = None

    @property
    def last_run(self) -> Offer | None:
        runs = [offer for offer in self.offers if offer.approved_at]
        return max(runs, key=lambda o: (o.state == "running", o.approved_at), default=None)

    @property
    def runs_to_show(self) -> list[Offer]:
        """The last, and those whose writes still stand: a later run must not hide their verdicts."""
        last = self.last_run
        if last is None:
            return []
        earlier = [o for o in self._fixes if o is not last and o.state != "undone"]
        return [*earlier[-_MOST_EARLIER_RUNS:], last]

    @property
    def _fixes(self) -> list[Offer]:
        """The runs that were no undo and wrote something, oldest first."""
        runs = [o for o in self.offers if o.approved_at and not o.undoes and not o.wrote_nothing]
        return sorted(runs, key=lambda offer: offer.approved_at or self.now)

    @property
    def last_fix(self) -> Offer | None:
        return next(reversed(self._fixes), None)

    @property
    def writing(self) -> bool:
        return any(offer.state == "running" for offer in self.offers)

    @property
    def undecided(self) -> bool:
        return any(offer.state in UNDECIDED for offer in self.offers)

    @property
    def standing(self) -> list[Offer]:
        shown = [o for o in self.offers if o.shown and o.state in UNUSED and not o.undoes]
        return sorted(shown, key=lambda offer: (offer.state != "offered", offer.position))

    @property
    def undos(self) -> list[Offer]:
        """Latest first. While a fix writes, only its own Undo can cut in."""
        writing = {offer.id for offer in self.offers if offer.state == "running"}
        undos = [o for o in self.offers if o.undoes and o.state == "offered" and writing <= {o.undoes}]
        return undos[::-1]


async def load_story(
    tx: Tx, id: str, workspace_url: str, channel: str = "", *, with_past: bool = True
) -> Story | None:
    incident = await incidents.get(tx, id)
    if incident is None:
        return None
    heir = await incidents.surviving(tx, id) if incident.merged_into else None
    card = await card_for(tx, id, channel)
    past = with_past and incident.previous
    return Story(
        incident,
        await offers.of_incident(tx, id),
        tx.now,
        card.mentions if card else (),
        permalink(workspace_url, await card_for(tx, heir.id, channel)) if heir else None,
        await load_story(tx, incident.previous, workspace_url, channel, with_past=False) if past else None,
        permalink(workspace_url, card),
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
    """Masking is best effort, so tenants' log lines stay out of Slack unless the settings let them in."""
    allowed = [*settings.system_namespaces, *settings.log_namespaces]
    return [excerpt for excerpt in finding.excerpts if matches_any(excerpt.namespace, allowed)]
