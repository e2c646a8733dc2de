"""What a playbook declares. Playbooks import it through `bot.playbook`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, Literal

from bot.cluster.view import View
from bot.diagnosis.managers import ARGO_APPLICATION, OWNERSHIP_KINDS, Manager, manager_of
from bot.model.custom_kinds import CustomKinds
from bot.model.findings import Finding
from bot.model.kinds import Kind, T
from bot.model.plans import Plan, Verb
from bot.model.refs import Ref

__all__ = [
    "ARGO_APPLICATION",
    "CONTENT",
    "OWNERSHIP_KINDS",
    "Code",
    "Fix",
    "LiveCheck",
    "Manager",
    "Playbook",
    "Trigger",
    "View",
    "Write",
    "manager_of",
]

LiveCheck = Literal["logs", "api-probe", "access-review", "discovery", "namespace-contents"]

CONTENT: Literal["content"] = "content"
"""In a `Write`: any object inside the plan's target, which must be a namespace that is being deleted."""


@dataclass(frozen=True)
class Code:
    """A kind of finding. `about` and `evidence` go into the reference."""

    name: str
    about: str
    evidence: str
    hold: timedelta = timedelta(minutes=5)
    clear: timedelta = timedelta(minutes=5)  # how long it must stay away to be resolved
    # Among findings on one subject, the lowest explains the others: 10 for a cause, 90 for a mere symptom.
    depth: int = 50


@dataclass(frozen=True)
class Write:
    """A write that a fix may make. The executor refuses any other, and the chart grants no other."""

    verb: Verb
    kind: Kind[Any] | Literal["content"]
    paths: tuple[str, ...] = ()  # for a patch; `*` stands for one segment, and what lies below is included
    undoable: bool = True  # False spares the bot the right that undoing a delete or a create would take


@dataclass(frozen=True)
class Fix:
    id: str
    about: str
    writes: tuple[Write, ...]
    # It rests on something being gone, so it is offered only once the bot itself has seen that for the hold.
    rests_on_absence: bool = False
    patience: timedelta = timedelta(minutes=5)  # how long the symptom may take to leave
    settle: timedelta = timedelta(minutes=2)  # how long it must then stay away
    # For a fix that removes a leftover, to fit "its manager would …": the guards then ask who that is.
    manager_would: Literal["", "create it again", "put it back"] = ""
    # For a fix that people ask for: its plan for that object and number. Both raise `NoFix`.
    on_request: Callable[[View, Ref, int], Plan] | None = None
    before_undo: Callable[[View, Plan], None] | None = None  # gets the Undo's plan
    queries: tuple[Kind[Any], ...] = ()  # listed on demand for this fix alone, so granted only with it


@dataclass(frozen=True)
class Trigger(Generic[T]):
    """Says, from one object alone, what deserves a look. It runs on every event, so keep it cheap.

    A playbook runs for a reference for as long as any object selects it.
    """

    kind: Kind[T]
    select: Callable[[T], Ref | None]
    # Objects that fail this test are passed over. It is made once for all the triggers that name it.
    only: Callable[[T], bool] | None = None


@dataclass(frozen=True, eq=False)
class Playbook:
    """`diagnose` must be a pure function of the view, and right even for a healthy or vanished object."""

    name: str
    codes: tuple[Code, ...]
    triggers: tuple[Trigger[Any], ...]
    diagnose: Callable[[View, Ref], Iterable[Finding]]
    reads: tuple[Kind[Any], ...] = ()  # watched, besides the triggers' kinds
    queries: tuple[Kind[Any], ...] = ()  # listed on demand
    checks: tuple[LiveCheck, ...] = ()
    fixes: tuple[Fix, ...] = ()
    source: str = ""  # the file of a user's playbook
    custom: CustomKinds[Any] | None = None  # for the one playbook that judges kinds found by discovery
