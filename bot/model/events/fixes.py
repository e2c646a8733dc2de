"""Events of offers and requests."""

from typing import Any, Literal

from bot.model.events.base import AuditRecord, BotEvent
from bot.model.offers import OfferState, Result
from bot.model.refs import Ref


class OffersChanged(BotEvent, frozen=True, kw_only=True, tag="offers-changed"):
    """There are other fixes or Undos to choose from."""


class OfferEvent(BotEvent, frozen=True, kw_only=True):
    offer: str
    fix: str

    def _record(self, name: str, **detail: Any) -> AuditRecord:
        return name, {"offer": self.offer, "fix": self.fix, **detail}


class FirstApproval(OfferEvent, frozen=True, kw_only=True, tag="first-approval"):
    """It takes a second person."""

    plan: str

    def audit_record(self) -> AuditRecord:
        return self._record("first-approval", plan=self.plan)


class Requested(OfferEvent, frozen=True, kw_only=True, tag="requested"):
    """A person has asked for a fix. It is no incident, and pages nobody."""

    plan: str
    title: str
    subject: Ref
    labels: dict[str, str]  # for routes: the subject's, over those of its namespace
    asked_channel: str = ""  # by its namespace's annotation: a tenant's text

    def audit_record(self) -> AuditRecord:
        return self._record("requested", plan=self.plan, title=self.title, subject=self.subject.slashed)


class RequestClosed(OfferEvent, frozen=True, kw_only=True, tag="request-closed"):
    """Nobody approved it."""

    how: Literal["dismissed", "expired", "replaced"]

    def audit_record(self) -> AuditRecord:
        return self._record(f"request-{self.how}")


class Approved(OfferEvent, frozen=True, kw_only=True, tag="approved"):
    plan: str
    title: str
    approvers: tuple[str, ...]
    steps: tuple[str, ...]
    undoes: str = ""

    def audit_record(self) -> AuditRecord:
        what = {"plan": self.plan, "title": self.title, "steps": self.steps}
        return self._record("approved", **what, approvers=self.approvers, undoes=self.undoes or None)


class StepFinished(OfferEvent, frozen=True, kw_only=True, tag="step-finished"):
    step: str  # in words
    verb: str
    target: Ref
    uid: str
    outcome: str
    reason: str

    def audit_record(self) -> AuditRecord:
        step = {"verb": self.verb, "target": self.target.slashed, "uid": self.uid}
        return self._record("step-finished", **step, outcome=self.outcome, reason=self.reason)


class PlanIneffective(OfferEvent, frozen=True, kw_only=True, tag="plan-ineffective"):
    """One plan of a batch did not help, while others are still being checked."""

    reason: str


class OfferAdvanced(OfferEvent, frozen=True, kw_only=True, tag="offer-advanced"):
    """It has reached a state after `running`."""

    state: OfferState
    reason: str
    results: dict[str, Result]  # by target
    taken_back: bool = False  # it had seemed to help

    def audit_record(self) -> AuditRecord:
        if self.state == "verifying":
            return self._record("verifying")
        detail: dict[str, Any] = {"reason": self.reason, "results": self.results}
        if self.state == "cause-remains":
            return self._record("verified", **detail, cause_remains=True)
        return self._record("verified" if self.state == "fixed" else self.state, **detail)
