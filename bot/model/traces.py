"""What an incident's stored tree forgets, in the form in which the audit log keeps it."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from bot.model.changes import Change
from bot.model.findings import FindingKey
from bot.model.incidents import CauseTree
from bot.model.refs import Ref

# Audit events. The detail of the first two is a `Traces`.
LEFT = "symptoms-left"  # the incident goes on without them
RECOVERED = "recovered"  # just before `resolved`, where there were effects or changes
DOWNGRADED = "downgraded"  # no longer an alert, though still open


class Trace(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A symptom as it was last seen. It holds no log lines."""

    code: str
    subject: Ref
    title: str
    summary: str
    since: datetime
    gone_since: datetime | None = None
    evidence: tuple[str, ...] = ()
    cause: FindingKey | None = None
    reason: str = ""  # why it is an effect of its cause

    @property
    def key(self) -> FindingKey:
        return self.code, self.subject


class Traces(Struct, frozen=True, omit_defaults=True):
    symptoms: tuple[Trace, ...] = ()
    root: Trace | None = None  # of an incident that goes on
    changes: tuple[Change, ...] = ()
    after_change: bool = False  # someone changed one of its objects shortly before it recovered


def traces_of(tree: CauseTree, cause: FindingKey | None = None) -> Iterator[Trace]:
    """Causes first."""
    symptom, finding = tree.symptom, tree.root
    yield Trace(
        code=finding.code,
        subject=finding.subject,
        title=finding.title,
        summary=finding.summary,
        since=symptom.since,
        gone_since=symptom.gone_since,
        evidence=finding.evidence,
        cause=cause,
        reason=tree.reason,
    )
    for effect in tree.effects:
        yield from traces_of(effect, finding.key)
