"""What a playbook concludes."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from bot.model.changes import Change
from bot.model.links import Link
from bot.model.managers import WithheldPlan
from bot.model.plans import Plan
from bot.model.refs import Ref

Severity = Literal["critical", "warning", "info"]
SEVERITY_ORDER: dict[str, int] = {"critical": 0, "warning": 1, "info": 2}

FindingKey = tuple[str, Ref]


class Excerpt(Struct, frozen=True):
    """Lines that a workload wrote. Kept apart from evidence, since only some namespaces' may reach Slack."""

    namespace: str
    source: str
    lines: tuple[str, ...]


class Finding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """No text here mentions an age: `since` carries it, so that a finding stays equal while time passes."""

    code: str
    subject: Ref
    severity: Severity
    title: str  # the headline, a few words
    summary: str  # a sentence or two, cause first
    since: datetime | None = None  # from the cluster's timestamps; unset means from first sight
    evidence: tuple[str, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()
    commands: tuple[str, ...] = ()  # to see it for oneself
    advice: str = ""
    no_fix: str = ""  # why no safe fix exists
    refused: bool = False  # it had a plan that the guards turned down, as `no_fix` tells
    checking: tuple[str, ...] = ()  # set by the engine, in place of `no_fix`: what a fix still waits for
    lacks: tuple[Link, ...] = ()  # likeliest first; the first that an alert denies leads to the cause
    blames: tuple[Ref, ...] = ()  # short for lacking that these objects work
    denies: tuple[Link, ...] = ()
    shares: tuple[Link, ...] = ()  # findings that share a need, and have no other cause, are one incident
    shared_title: str = ""  # replaces the title while it speaks for others of its code
    # On one subject, a pod that cannot start does not explain another that fails while it runs.
    stage: Literal["", "starting", "running"] = ""
    sudden: bool = False  # `since` is when it really began, so nothing older is its effect
    restamped: bool = False  # `since` moves on while the fault lasts, so the earliest one seen counts
    plans: tuple[Plan, ...] = ()
    withheld: tuple[WithheldPlan, ...] = ()  # set by the guards: plans that a manager would revert
    changes: tuple[Change, ...] = ()  # set by the engine: to the subject and what it uses, newest first
    hold: timedelta | None = None  # replaces the code's hold; zero means already served

    @property
    def key(self) -> FindingKey:
        return self.code, self.subject

    @property
    def is_linked(self) -> bool:
        return bool(self.lacks or self.blames or self.shares)


class Origin(Struct, frozen=True, order=True):
    """One playbook looking at one object: the unit of evaluation."""

    playbook: str
    ref: Ref
