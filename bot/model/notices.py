"""What a receiver is told about a page. As JSON it is the webhook's body: add fields, and change none."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from bot.model.findings import Severity

Action = Literal["triggered", "updated", "acknowledged", "unacknowledged", "resolved"]
Ending = Literal["resolved", "merged", "abandoned", "unmatched", "replaced"]


class Subject(Struct, frozen=True):
    kind: str
    namespace: str | None
    name: str


class EffectReport(Struct, frozen=True):
    code: str
    severity: Severity
    subject: Subject
    summary: str


class IncidentReport(Struct, frozen=True, kw_only=True):
    id: str
    cluster: str
    code: str
    severity: Severity
    since: datetime
    subject: Subject
    title: str
    summary: str
    evidence: tuple[str, ...]
    advice: str
    effects: tuple[EffectReport, ...]
    effect_count: int
    owner: str | None
    merged_into: str | None


class StormReport(Struct, frozen=True):
    held: int
    titles: tuple[str, ...]  # of the worst


class PageReport(Struct, frozen=True, kw_only=True):
    page: str  # the same from its trigger to its resolve
    severity: Severity
    incident: IncidentReport | None = None
    storm: StormReport | None = None
    reason: Ending | None = None
    card_url: str | None = None


class Notice(Struct, frozen=True, kw_only=True):
    schema: int = 1
    id: str  # the same at each attempt
    type: str  # `incident.` or `storm.`, and an action
    timestamp: datetime
    data: PageReport

    @property
    def action(self) -> str:
        return self.type.partition(".")[2]
