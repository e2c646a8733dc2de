"""An incident with its offers: what has run, and what can be done next."""

from dataclasses import dataclass
from datetime import datetime

from bot.model.offers import AWAITING_PULL, UNDECIDED, UNUSED, Offer
from bot.store.incidents import Incident

_MOST_EARLIER_RUNS = 2


@dataclass(frozen=True)
class History:
    incident: Incident
    offers: list[Offer]
    now: datetime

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
        pulls = [o for o in self.offers if o is not last and o.has_pull_under_way]
        return [*earlier[-_MOST_EARLIER_RUNS:], *pulls, last]

    @property
    def awaited_pull(self) -> Offer | None:
        return next((offer for offer in reversed(self.offers) if offer.state in AWAITING_PULL), None)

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
        return [undo for undo in reversed(undos) if not self._is_against_git(undo)]

    @property
    def lasting(self) -> list[Offer]:
        """The pull requests on offer for what a temporary patch has already done."""
        return [offer for offer in self.standing if offer.makes_last(self.offers)]

    def _is_against_git(self, undo: Offer) -> bool:
        merged = {
            offer.proposals[0].attempt
            for patch in self.offers
            if patch.id == undo.undoes
            for offer in self.offers
            if offer.pull and offer.pull.state == "merged" and offer.carries(patch)
        }
        return all(proposal.attempt in merged for proposal in undo.proposals)
