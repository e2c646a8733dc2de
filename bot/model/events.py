"""What has happened, as data. It says nothing of how or where people are told.

Events wait in the database as JSON: keep their tags, and give a new field a default.
"""

from datetime import datetime, timedelta
from typing import Any, Literal

from msgspec import Struct

from bot.model.digests import Digest
from bot.model.findings import FindingKey, Severity
from bot.model.offers import OfferState, Result
from bot.model.refs import Ref

BOT = "svcat-bot"
AuditRecord = tuple[str, dict[str, Any]]  # an entry's `event` and `detail`


class BotEvent(Struct, frozen=True, kw_only=True, omit_defaults=True):
    cluster: str = ""
    incident: str = ""
    actor: str = BOT

    def audit_record(self) -> AuditRecord | None:
        return None


class Diagnosis(Struct, frozen=True):
    """An incident's root as it stood, with what routes match on."""

    code: str
    subject: Ref
    severity: Severity
    title: str
    summary: str
    labels: dict[str, str]  # the subject's, over those of its namespace
    namespaces: frozenset[str]  # of all its symptoms; "" for the cluster's own objects

    @property
    def key(self) -> FindingKey:
        return self.code, self.subject

    @property
    def for_audit(self) -> dict[str, Any]:
        words = {"title": self.title, "summary": self.summary}
        return {"code": self.code, "subject": self.subject.slashed, "severity": self.severity, **words}


News = Literal["returned", "unfolded", "worse", "new-root", "unmuted"]


class Diagnosed(BotEvent, frozen=True, kw_only=True):
    """An open incident is new, or its findings have changed."""

    diagnosis: Diagnosis
    seen_at: datetime  # the same for all that were seen together
    is_fresh: bool  # it has just opened, or has another root or severity
    news: News | None = None  # for those who already know of it


class Detected(Diagnosed, frozen=True, kw_only=True, tag="detected"):
    """It has become an alert."""

    split_from: str = ""

    def audit_record(self) -> AuditRecord:
        return "detected", {**self.diagnosis.for_audit, "split_from": self.split_from or None}


class Changed(Diagnosed, frozen=True, kw_only=True, tag="changed"):
    """It is worse, or has another root."""

    def audit_record(self) -> AuditRecord:
        return "changed", self.diagnosis.for_audit


class Updated(Diagnosed, frozen=True, kw_only=True, tag="updated"):
    """Any lesser change."""


class Resolved(BotEvent, frozen=True, kw_only=True, tag="resolved"):
    diagnosis: Diagnosis

    def audit_record(self) -> AuditRecord | None:
        return None if self.diagnosis.severity == "info" else ("resolved", self.diagnosis.for_audit)


class Merged(BotEvent, frozen=True, kw_only=True, tag="merged"):
    diagnosis: Diagnosis
    into: str

    def audit_record(self) -> AuditRecord | None:
        detail = {**self.diagnosis.for_audit, "into": self.into}
        return None if self.diagnosis.severity == "info" else ("merged", detail)


class Abandoned(BotEvent, frozen=True, kw_only=True, tag="abandoned"):
    def audit_record(self) -> AuditRecord:
        return "abandoned", {"reason": "the cluster is no longer watched"}


class Handled(BotEvent, frozen=True, kw_only=True, tag="handled"):
    """A person has muted or unmuted an incident."""

    how: Literal["owned", "dismissed", "reopened", "snoozed"]  # "owned" only from before there was `Owned`
    until: datetime | None = None  # of a snooze; unset means until the incident changes

    def audit_record(self) -> AuditRecord:
        return self.how, {"until": self.until.isoformat()} if self.until else {}


class Owned(BotEvent, frozen=True, kw_only=True, tag="owned"):
    """An incident has a new owner: the actor, or someone that the actor has handed it to."""

    owner: str
    previous: str = ""

    def audit_record(self) -> AuditRecord:
        return "owned", {"owner": self.owner, "previous": self.previous or None}


class Released(BotEvent, frozen=True, kw_only=True, tag="released"):
    """An open incident has no owner any more. One that ends loses its owner without this."""

    previous: str

    def audit_record(self) -> AuditRecord:
        return "released", {"previous": self.previous}


class Disputed(BotEvent, frozen=True, kw_only=True, tag="disputed"):
    """A person says that the diagnosis is wrong."""

    code: str
    subject: Ref
    title: str
    reason: str = ""

    def audit_record(self) -> AuditRecord:
        about = {"code": self.code, "subject": self.subject.slashed, "title": self.title}
        return "disputed", {**about, "reason": self.reason}


class Paused(BotEvent, frozen=True, kw_only=True, tag="paused"):
    """All fixes are stopped: by a person, or else by the settings."""

    reason: str = ""

    def audit_record(self) -> AuditRecord:
        return "paused", {"reason": self.reason}


class Resumed(BotEvent, frozen=True, kw_only=True, tag="resumed"):
    still_paused: bool = False  # the settings and a person had both paused them

    def audit_record(self) -> AuditRecord:
        return "resumed", {"still_paused": self.still_paused or None}


class SnoozeEnded(BotEvent, frozen=True, kw_only=True, tag="snooze-ended"):
    title: str


class Unattended(BotEvent, frozen=True, kw_only=True, tag="unattended"):
    """Nobody has taken a critical incident."""

    title: str
    waited: timedelta
    approvers: tuple[str, ...]


class SilenceEvent(BotEvent, frozen=True, kw_only=True):
    silence: str
    pattern: str
    until: datetime


class Silenced(SilenceEvent, frozen=True, kw_only=True, tag="silenced"):
    reason: str
    within: tuple[str, ...] = ()  # a narrowed approver's scopes, in words

    def audit_record(self) -> AuditRecord:
        scope = {"within": self.within} if self.within else {}
        about = {"silence": self.silence, "pattern": self.pattern, **scope}
        return "silenced", {**about, "until": self.until.isoformat(), "reason": self.reason}


class Unsilenced(SilenceEvent, frozen=True, kw_only=True, tag="unsilenced"):
    def audit_record(self) -> AuditRecord:
        return "unsilenced", {"silence": self.silence, "pattern": self.pattern}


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


class DigestDue(BotEvent, frozen=True, kw_only=True, tag="digest-due"):
    channel: str
    digest: Digest

    def audit_record(self) -> AuditRecord:
        return "digest", {"channel": self.channel, "slot": self.digest.end.isoformat()}


AnyEvent = (
    Detected
    | Changed
    | Updated
    | Resolved
    | Merged
    | Abandoned
    | Handled
    | Owned
    | Released
    | Disputed
    | Paused
    | Resumed
    | SnoozeEnded
    | Unattended
    | Silenced
    | Unsilenced
    | OffersChanged
    | FirstApproval
    | Requested
    | RequestClosed
    | Approved
    | StepFinished
    | PlanIneffective
    | OfferAdvanced
    | DigestDue
)
