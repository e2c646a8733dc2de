"""Looks at every namespace that is being deleted."""

import hashlib
from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import (
    API_SERVICE,
    EVENT,
    LEASE,
    NAMESPACE,
    NODE,
    Code,
    Finding,
    Link,
    Namespace,
    Need,
    Playbook,
    Ref,
    Trigger,
    View,
    commands,
    listing,
    shorten,
)
from playbooks.common.backends import BACKEND_KINDS
from playbooks.common.backends_calls import WEBHOOK_KINDS, undiscovered_apis
from playbooks.namespaces import clear_namespace, conditions, remove_finalizers
from playbooks.namespaces.grants import RBAC_KINDS
from playbooks.namespaces.survey import Survey, survey

STUCK = Code(
    "namespace-stuck",
    "A deleted namespace stays Terminating: an API or webhook fails, pods do not stop, or a finalizer is not removed.",
    "The namespace's conditions, held against a listing of its content, its pods' nodes, and the workloads, "
    "grants and leases that show whether a finalizer's controller exists.",
    hold=timedelta(minutes=10),
    clear=timedelta(minutes=1),
    depth=80,
)
_MOST_BLOCKERS = 6


def _terminating(namespace: Namespace) -> Ref | None:
    return namespace.ref if namespace.deleting or namespace.status.phase == "Terminating" else None


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    namespace = view.get(NAMESPACE, ref.name)
    if namespace is None or not _terminating(namespace):
        return
    deleted = namespace.metadata.deletion_timestamp
    # Listing a namespace takes a request per type, and nearly all are gone long before the hold ends.
    if deleted and not view.held(deleted, STUCK.hold):
        if any(condition.true for condition in namespace.status.conditions):
            yield _waiting(view, namespace)
        return
    yield _stuck(view, namespace, survey(view, namespace, view.contents(namespace)))


def _waiting(view: View, namespace: Namespace) -> Finding:
    return Finding(
        code=STUCK.name,
        subject=namespace.ref,
        severity="info",
        title=f"Namespace {namespace.name} is being deleted",
        summary=f"{namespace.ref} has not finished deleting yet.",
        since=namespace.metadata.deletion_timestamp,
        evidence=tuple(shorten(each.message, 300) for each in namespace.status.conditions if each.true),
        commands=(commands.get(view, namespace.ref),),
        advice="Wait: a deletion can take a few minutes.",
        blames=tuple(API_SERVICE.ref(name) for name in undiscovered_apis(namespace)),
    )


def _stuck(view: View, namespace: Namespace, found: Survey) -> Finding:
    blockers = sorted(found.blockers, key=lambda blocker: blocker.passing)
    first, shown = blockers[0], blockers[:_MOST_BLOCKERS]
    then = (
        f" After that it waits on {listing((each.headline for each in blockers[1:]), 3)}."
        if blockers[1:]
        else ""
    )
    reasons = dict.fromkeys(blocker.no_fix for blocker in shown if blocker.no_fix)
    cautions = dict.fromkeys(blocker.caution for blocker in blockers if blocker.caution)
    plans, no_fix = found.remedy
    return Finding(
        code=STUCK.name,
        subject=namespace.ref,
        severity="info" if first.passing else "warning",
        title=f"Namespace {namespace.name} is stuck on {first.headline}",
        summary=f"{first.what} {namespace.ref} stays Terminating.{then}",
        since=namespace.metadata.deletion_timestamp,
        evidence=(
            *(line for blocker in shown for line in blocker.evidence),
            *_what_is_left(namespace, found),
        ),
        commands=_commands(view, namespace, found),
        advice=" ".join((*list(cautions)[:3], *dict.fromkeys(blocker.advice for blocker in shown[:3]))),
        no_fix="" if plans else no_fix or " ".join(list(reasons)[:3]),
        blames=tuple(ref for blocker in blockers for ref in blocker.blames),
        shares=_common_causes(namespace, found),
        plans=plans,
    )


def _what_is_left(namespace: Namespace, found: Survey) -> Iterator[str]:
    if types := conditions.remaining_types(namespace):
        yield f"Left, by its conditions: {listing((f'{number} {name}' for name, number in types.items()), 8)}"
    if objects := [f"{obj.resource.kind} {obj.name}" for obj in found.objects]:
        if conditions.claims_empty(namespace):
            yield f"Its conditions say that all content is removed, yet it holds {listing(objects)}"
        elif not types:
            yield f"It holds {listing(objects)}"


def _commands(view: View, namespace: Namespace, found: Survey) -> tuple[str, ...]:
    types = sorted({*conditions.remaining_types(namespace), *(str(obj.resource) for obj in found.objects)})
    columns = "custom-columns=KIND:.kind,NAME:.metadata.name,FINALIZERS:.metadata.finalizers"
    return (
        commands.get(view, namespace.ref),
        commands.command(view, "get", ",".join(types[:10]), "-o", columns, namespace=namespace.name)
        if types
        else commands.command(view, "get", "apiservices"),
    )


def _common_causes(namespace: Namespace, found: Survey) -> tuple[Link, ...]:
    """Where the common cause has no finding of its own, namespaces gather under the first one it caught."""
    deleted, complaints = namespace.metadata.deletion_timestamp, conditions.complaints(namespace)
    keys = dict.fromkeys(key for blocker in found.blockers for key in blocker.shared if key in complaints)
    rank = deleted.timestamp() if deleted else 0
    return tuple(
        Link(Need("namespace-blocker", _digest(key)), "It is stuck on the same thing.", rank) for key in keys
    )


def _digest(complaint: str) -> str:
    """A need is stored as it is, and a complaint can be long and hold credentials."""
    return hashlib.sha256(complaint.encode()).hexdigest()[:16]


PLAYBOOK = Playbook(
    "namespaces",
    (STUCK,),
    (Trigger(NAMESPACE, _terminating),),
    _diagnose,
    reads=(API_SERVICE, EVENT, NODE, *WEBHOOK_KINDS, *BACKEND_KINDS, *RBAC_KINDS),
    queries=(LEASE, EVENT),
    checks=("namespace-contents", "discovery", "api-probe"),
    fixes=(remove_finalizers.FIX, clear_namespace.FIX),
)
