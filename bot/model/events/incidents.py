"""Events of diagnosis: an incident opens, changes and ends."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from bot.model.events.base import AuditRecord, BotEvent
from bot.model.findings import FindingKey, Severity
from bot.model.refs import Ref


class Effect(Struct, frozen=True):
    """A symptom below an incident's root that alerts, with what routes match on."""

    code: str
    subject: Ref
    severity: Severity
    labels: dict[str, str]

    @property
    def key(self) -> FindingKey:
        return self.code, self.subject


class Diagnosis(Struct, frozen=True):
    """An incident's root as it stood, with what routes match on."""

    code: str
    subject: Ref
    severity: Severity
    title: str
    summary: str
    labels: dict[str, str]  # the subject's, over those of its namespace
    namespaces: frozenset[str]  # of all its symptoms; "" for the cluster's own objects
    effects: tuple[Effect, ...] = ()
    asked_channels: dict[str, str] = {}  # by namespace, from its annotation: a tenant's text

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
