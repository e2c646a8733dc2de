"""Removes finalizers whose controller is gone."""

from collections.abc import Sequence

from bot.playbook import (
    CONTENT,
    NAMESPACE,
    Change,
    Contents,
    Fix,
    ManagedObject,
    Namespace,
    NoFix,
    Plan,
    Step,
    Unknown,
    View,
    Write,
    count,
    finalize,
    listing,
    patch,
)
from playbooks.common.backends_absence import OWED_ABSENCE
from playbooks.common.backends_installers import OWED_INSTALLER
from playbooks.namespaces import clear_namespace
from playbooks.namespaces.finalizers import Hold
from playbooks.namespaces.losses import counted

_PATH = "/metadata/finalizers"
FIX = Fix(
    "remove-finalizers",
    "Removes finalizers whose controller is gone from a deleted namespace's content, or from the namespace. "
    "Never those that guard cloud, storage or broker resources.",
    (
        Write("patch", CONTENT, (_PATH,)),
        Write("patch", NAMESPACE, (_PATH,)),
        Write("finalize", NAMESPACE, ("/spec/finalizers",)),
    ),
    rests_on_absence=True,
)
_SAID_BY_BLOCKERS = ""  # each finalizer that stays has its own reason
_SKIPPED = "the clean-up that the finalizer stands for is skipped for good"


def from_content(view: View, namespace: Namespace, holds: Sequence[Hold], owed: Sequence[str]) -> Plan:
    """`owed` names what has to be mended before it can run."""
    dead = [hold for hold in holds if hold.dead]
    # A guard's controller may rely on the object's other finalizers to keep its order of clean-up.
    guarded = {obj.ref for hold in holds if hold.guards for obj in hold.holders}
    objects = {obj.ref: obj for hold in dead for obj in hold.holders if obj.ref not in guarded}
    steps = [_without(objects[ref], dead) for ref in sorted(objects)]
    if len(steps) > clear_namespace.MOST_STEPS:
        raise NoFix(f"{len(steps)} objects carry dead finalizers, more than one approval may change.")
    if not steps:
        raise NoFix(_SAID_BY_BLOCKERS)
    return _plan(view, namespace, dead, steps, owed)


def from_namespace(
    view: View, namespace: Namespace, holds: Sequence[Hold], contents: Contents | Unknown
) -> Plan:
    """For when nothing else blocks: only `finalize` writes spec.finalizers."""
    if not all(hold.dead for hold in holds):
        raise NoFix(_SAID_BY_BLOCKERS)
    steps = [_without(namespace, holds)] if namespace.metadata.finalizers else []
    foreign = set(namespace.spec.finalizers) - {"kubernetes"}
    # Finalized by hand over its controller's complaints: the last finalizer is all that keeps it.
    forced = not namespace.spec.finalizers and any(each.true for each in namespace.status.conditions)
    if not foreign and not forced:
        return _plan(view, namespace, holds, steps, ())
    if foreign:
        steps.append(finalize(namespace, *foreign))
    if refusal := clear_namespace.unprovable(view, contents):
        raise NoFix(refusal)
    if clear_namespace.leftovers(view, contents):
        raise NoFix("The namespace is not empty, so it cannot be finalized.")
    return _plan(view, namespace, holds, steps, (clear_namespace.OWED_EMPTY,))


def _without(obj: ManagedObject, dead: Sequence[Hold]) -> Step:
    before = list(obj.metadata.finalizers)
    after = [name for name in before if name not in {hold.finalizer for hold in dead}]
    return patch(obj, Change(_PATH, before, after or None), irreversible=_SKIPPED)


def _plan(
    view: View, namespace: Namespace, dead: Sequence[Hold], steps: list[Step], owed: Sequence[str]
) -> Plan:
    names = listing((hold.finalizer for hold in dead if hold.holders), 3)
    notes = [
        "The controller's clean-up is skipped. Whatever it made outside this namespace stays.",
        "One that runs outside the cluster as an administrator, and writes nothing, would not show.",
    ]
    if doubts := sorted({ref for hold in dead for ref in hold.controller.doubts}):
        notes.append(
            f"Nothing ties them to this finalizer, but these may write anything: {listing(doubts, 4)}."
        )
    return Plan(
        FIX.id,
        f"Remove {names} from {count(len({step.target for step in steps}), 'object')}",
        namespace.ref,
        tuple(steps),
        risk="high",
        notes=tuple(notes),
        if_ineffective="Something else holds the namespace too. Its conditions name what is left.",
        losses=_losses(namespace, dead, steps),
        owed=(OWED_ABSENCE, OWED_INSTALLER, "no lease shows the controller running elsewhere", *owed),
    )


def _losses(namespace: Namespace, dead: Sequence[Hold], steps: list[Step]) -> tuple[str, ...]:
    targets = {step.target for step in steps}
    if targets == {namespace.ref}:
        return (f"Removes namespace {namespace.name} for good, without its clean-up.",)
    objects = {obj.ref: obj for hold in dead for obj in hold.holders if obj.ref in targets}
    return (
        f"Lets {counted(objects.values())} in {namespace.name} go for good, without clean-up.",
        "Whatever they manage is left behind, untracked.",
    )
