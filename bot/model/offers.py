"""A frozen batch of one fix's plans, behind one button."""

import hashlib
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from bot.model.findings import FindingKey, Origin
from bot.model.plans import Change, Plan, Risk
from bot.model.pulls import Pull
from bot.model.refs import Ref
from bot.model.requests import Request

OfferState = Literal[
    "advice",  # shown without a button; the remark says why
    "offered",
    "running",
    "pull-open",
    "pull-merged",  # and not yet in the cluster
    "pull-closed",  # unmerged, and not by an Undo
    "verifying",
    "holding",  # it works so far, but may only have slowed the fault
    "fixed",
    "cause-remains",  # it cleared effects, and did nothing about their cause
    "ineffective",
    "unverified",
    "refused",  # the plan no longer held, and nothing ran
    "failed",
    "interrupted",
    "undone",
]
UNUSED = ("advice", "offered")
OBSERVING = ("verifying", "holding")
AWAITING_PULL = ("pull-open", "pull-merged")
ACTIVE = ("running", *AWAITING_PULL, *OBSERVING)  # a process is carrying it on
UNDECIDED = ("running", "verifying")  # there is no word yet on whether it helped

Result = Literal[
    "skipped",  # its symptom had gone
    "untouched",  # the run stopped before it wrote anything for this plan
    "partial",
    "ran",
    "holding",
    "fixed",
    "ineffective",
    "unverified",
]


class Proposal(Struct, frozen=True):
    """A plan, with what it takes to diagnose its symptom again."""

    plan: Plan
    code: str
    subject: Ref
    origin: Origin
    blind: frozenset[str] = frozenset()
    other_codes: frozenset[str] = frozenset()  # what else was already wrong with the subject
    request: Request | None = None  # if a person asked for it; `code` is then the fix's id
    pull: Pull | None = None  # once a plan for Git has opened one

    @property
    def key(self) -> FindingKey:
        return self.code, self.subject

    @property
    def target_id(self) -> str:
        """With the UID where the plan knows it, so that a new object of the same name starts afresh."""
        uid = next((step.uid for step in self.plan.steps if step.target == self.plan.target), "")
        return f"{self.plan.target.slashed} {uid}".strip()

    @property
    def attempt(self) -> tuple[str, str]:
        """The same fix on the same target is the same attempt, whatever values it writes."""
        return self.plan.fix, self.target_id

    @property
    def changes(self) -> list[Change]:
        return [change for step in self.plan.steps for change in step.changes]


class Progress(Struct, frozen=True, omit_defaults=True):
    """How far the check of one plan has come. It is stored, so that a restart neither repeats nor prolongs it."""

    started: datetime
    deadline: datetime  # for the symptom to leave
    updated: int = 0  # the most pods seen on the new template
    worked: bool = False  # it has been seen to work at least once
    calm_since: datetime | None = None
    expected_back_by: datetime | None = None  # after a relapse: one restart is not yet a finding
    result: Result = "ran"
    reason: str = ""


class Offer(Struct, frozen=True, kw_only=True):
    id: str
    incident: str
    cluster: str
    fix: str
    state: OfferState
    proposals: tuple[Proposal, ...]
    created_at: datetime
    shown: bool = True
    position: int = 0
    remark: str = ""
    approvers: tuple[str, ...] = ()
    results: tuple[Result, ...] = ()  # per plan
    progress: dict[int, Progress] = {}  # by plan, for those that are being checked
    undoes: str = ""
    runner: str = ""
    runner_alive_until: datetime | None = None
    approved_at: datetime | None = None
    ended_at: datetime | None = None

    @property
    def plans(self) -> list[Plan]:
        return [proposal.plan for proposal in self.proposals]

    @property
    def request(self) -> Request | None:
        return self.proposals[0].request

    @property
    def in_git(self) -> bool:
        """It then has one plan, and writes to no cluster."""
        return self.proposals[0].plan.git is not None

    @property
    def choice(self) -> str:
        """Tells a fix's pull request from its patch, where both are on offer."""
        return f"{self.fix}:pull-request" if self.in_git else self.fix

    @property
    def pull(self) -> Pull | None:
        return self.proposals[0].pull

    @property
    def has_pull_under_way(self) -> bool:
        """Also one that was still open when the bot stopped following it."""
        is_open = self.pull is not None and self.pull.state == "open"
        return not self.undoes and (is_open or self.state in AWAITING_PULL)

    def is_same_change(self, cluster: str, other: Proposal) -> bool:
        """In Git. Two clusters can take their objects from one file."""
        mine, theirs = self.proposals[0], other.plan.git
        if mine.plan.git is None or theirs is None:
            return False
        same_edit = (
            mine.plan.git.approved[:4] == theirs.approved[:4] and mine.plan.target == other.plan.target
        )
        return same_edit or (self.cluster, mine.attempt) == (cluster, other.attempt)

    def carries(self, patch: "Offer") -> bool:
        """Whether this is the pull request for a change that `patch` has made in the cluster."""
        if not self.in_git or self.undoes or patch.in_git or patch.undoes or not patch.approved_at:
            return False
        mine, earlier = self.proposals[0], self.ended_at and self.ended_at < patch.approved_at
        return not earlier and any(
            (each.attempt, each.changes) == (mine.attempt, mine.changes) for each in patch.proposals
        )

    def makes_last(self, known: Iterable["Offer"]) -> bool:
        """Whether it carries a temporary patch that stands, and has not failed to help."""
        attempt = self.proposals[0].attempt
        return any(
            self.carries(patch) and proposal.attempt == attempt and result in ("ran", "holding", "fixed")
            for patch in known
            if patch.state in (*OBSERVING, "fixed")
            for proposal, result in zip(patch.proposals, patch.results, strict=False)
        )

    @property
    def hash(self) -> str:
        return batch_hash(self.proposals)

    @property
    def risk(self) -> Risk:
        return "high" if any(plan.risk == "high" for plan in self.plans) else "low"

    @property
    def undoable(self) -> bool:
        return all(plan.undoable for plan in self.plans)

    @property
    def has_undo(self) -> bool:
        """Also where pods are evicted so that a patch reaches them: the patch can still be taken back."""
        steps = [step for plan in self.plans for step in plan.steps]
        lasting = [step for step in steps if step.irreversible]
        return len(lasting) < len(steps) and all(step.verb == "evict" for step in lasting)

    @property
    def futile_attempts(self) -> set[tuple[str, str]]:
        pairs = zip(self.proposals, self.results, strict=False)
        return {proposal.attempt for proposal, result in pairs if result == "ineffective"}

    @property
    def open_attempts(self) -> set[tuple[str, str]]:
        """Those that are still being checked."""
        pairs = zip(self.proposals, self.results if self.state in OBSERVING else (), strict=False)
        return {proposal.attempt for proposal, result in pairs if result in ("ran", "holding")}

    def expects_relapse(self, now: datetime) -> bool:
        moments = (each.expected_back_by for each in self.progress.values() if self.state != "undone")
        return any(moment and moment > now for moment in moments)

    @property
    def wrote_nothing(self) -> bool:
        """To the cluster."""
        return self.state == "refused" or (
            "untouched" in self.results and set(self.results) <= {"untouched", "skipped"}
        )

    @property
    def title(self) -> str:
        first, more = self.plans[0].title, len(self.proposals) - 1
        return f"{first}, and {more} more like it" if more else first

    @property
    def targets(self) -> set[Ref]:
        return {ref for plan in self.plans for ref in (plan.target, *(step.target for step in plan.steps))}


def batch_hash(proposals: tuple[Proposal, ...]) -> str:
    hashes = [proposal.plan.hash for proposal in proposals]
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()
