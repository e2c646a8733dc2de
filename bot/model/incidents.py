"""Findings linked into a tree with one root."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from bot.model.alerts import ALERT_CODE, Alert
from bot.model.changes import Change, distinct
from bot.model.findings import SEVERITY_ORDER, Finding, Origin, Severity
from bot.model.titles import placed
from bot.model.words import listing


class Symptom(Struct, frozen=True, omit_defaults=True):
    """A finding, with what the bot has observed of it over time."""

    finding: Finding
    origin: Origin
    since: datetime
    served: bool = False  # it has outlasted its hold
    gone_since: datetime | None = None  # no longer found, but not yet clear for long enough
    blind: frozenset[str] = frozenset()  # what could not be seen even when it was found
    out_of_sight: bool = False

    @property
    def severity(self) -> Severity:
        return self.finding.severity if self.served else "info"

    @property
    def awaited(self) -> str:
        """What to say under "Still checking". Nothing is checked for what has gone, or cannot be seen."""
        if not self.finding.checking or self.gone_since or self.out_of_sight:
            return ""
        return f"Whether there is a safe fix depends on {listing(self.finding.checking, 4)}."


class CauseTree(Struct, frozen=True):
    symptom: Symptom
    effects: "tuple[CauseTree, ...]" = ()
    reason: str = ""  # why it is an effect of the tree above it
    # Only at the top. They are no symptoms, so they decide nothing about causes, fixes or recovery.
    alerts: tuple[Alert, ...] = ()
    more_alerts: int = 0  # beyond those that are kept

    @property
    def root(self) -> Finding:
        return self.symptom.finding

    @property
    def title(self) -> str:
        """The root's, with its namespace, unless it speaks for its like in other namespaces."""
        root = self.root
        alike = (each.finding for each in self.symptoms if each.finding.code == root.code)
        if root.shared_title and any(each.subject.namespace != root.subject.namespace for each in alike):
            return root.title
        return placed(root.title, root.subject)

    @property
    def changes(self) -> list[Change]:
        """The root's, or else those of its effects. Newest first."""
        of_all = (change for each in self.symptoms for change in each.finding.changes)
        return distinct(self.root.changes or of_all)

    @property
    def no_fix(self) -> str:
        """The root's, unless another finding about the same object has a fix, or had one turned down."""
        root = self.root
        others = [each.finding for each in self.symptoms[1:] if each.finding.subject == root.subject]
        if self.awaited:
            return ""
        if root.refused:
            return root.no_fix
        if any(each.plans for each in others):
            return ""
        return next((each.no_fix for each in others if each.refused), root.no_fix)

    @property
    def awaited(self) -> str:
        """What a fix for the root's object still waits for."""
        own = (each for each in self.symptoms if each.finding.subject == self.root.subject)
        return next((each.awaited for each in own if each.awaited), "")

    def walk(self, depth: int = 0) -> Iterator[tuple[int, Symptom]]:
        return ((level, branch.symptom) for level, branch in self.branches(depth))

    def branches(self, depth: int = 0) -> Iterator[tuple[int, "CauseTree"]]:
        yield depth, self
        for effect in self.effects:
            yield from effect.branches(depth + 1)

    @property
    def symptoms(self) -> list[Symptom]:
        return [symptom for _, symptom in self.walk()]

    @property
    def severity(self) -> Severity:
        if any(alert.is_urgent for alert in self.alerts):
            return "critical"
        return min((symptom.severity for symptom in self.symptoms), key=SEVERITY_ORDER.__getitem__)

    def severity_of(self, symptom: Symptom) -> Severity:
        """One of its symptoms', with the alerts that it explains. A victim's team is told by this."""
        urgent = (alert.joins for alert in self.alerts if alert.is_urgent)
        return "critical" if symptom.served and symptom.finding.subject in urgent else symptom.severity

    def without_muted_alerts(self) -> "CauseTree | None":
        """What may still call people, given Alertmanager's silences and inhibitions."""
        heard = tuple(alert for alert in self.alerts if not alert.muted)
        if len(heard) == len(self.alerts):
            return self
        if self.root.code != ALERT_CODE:
            return replace(self, alerts=heard)
        mild = replace(self.symptom, finding=replace(self.root, severity="warning"))
        return CauseTree(mild, alerts=heard) if heard else None

    @property
    def since(self) -> datetime:
        return self.symptom.since

    @property
    def actionable(self) -> list[Symptom]:
        """The symptoms whose plans may be offered, causes first."""
        return [s for s in self.symptoms if s.finding.plans and s.served and s.gone_since is None]
