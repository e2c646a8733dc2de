"""Does the namespace controller's work for it: delete the content, prove the namespace empty, finalize."""

from bot.playbook import (
    CONTENT,
    NAMESPACE,
    Contents,
    Fix,
    ManagedObject,
    Namespace,
    NoFix,
    Plan,
    Unknown,
    View,
    Write,
    count,
    delete,
    finalize,
    listing,
)
from playbooks.common.backends_calls import aggregated_apis, unavailable
from playbooks.namespaces.losses import counted

FIX = Fix(
    "clear-namespace",
    "Deletes what is left in a namespace that the namespace controller cannot empty, lists every type to prove "
    "it empty, and only then finalizes it. Never while a type cannot be listed.",
    (Write("delete", CONTENT), Write("finalize", NAMESPACE)),
)
MOST_STEPS = 50
OWED_EMPTY = "every namespaced type can be listed, and is empty"


def offer(view: View, namespace: Namespace, contents: Contents | Unknown) -> Plan:
    if refusal := unprovable(view, contents):
        raise NoFix(refusal)
    objects = leftovers(view, contents)
    if len(objects) >= MOST_STEPS:
        raise NoFix(f"{len(objects)} objects are left, more than one approval may delete.")
    lost = "content deleted from a namespace is gone for good"
    notes = [
        "The namespace is finalized only after every type in it has been listed and found empty.",
        "This mends nothing else: the next namespace to be deleted may hang too.",
    ]
    if any(obj.metadata.finalizers for obj in objects):
        notes.append("Finalizers stay in place, so controllers still remove what these objects stand for.")
    return Plan(
        FIX.id,
        "Delete what is left, then finalize the namespace" if objects else "Finalize the empty namespace",
        namespace.ref,
        (*(delete(obj, irreversible=lost) for obj in objects), finalize(namespace)),
        risk="high",
        notes=tuple(notes),
        if_ineffective="Some content did not go. Look at its finalizers and at their controllers' logs.",
        owed=(OWED_EMPTY,),
        losses=(
            *([f"Deletes {counted(objects)} in {namespace.name}."] if objects else []),
            f"Removes namespace {namespace.name} for good.",
        ),
    )


def unprovable(view: View, contents: Contents | Unknown) -> str:
    """Why the namespace cannot be proven empty, if that is already known."""
    if down := [api.name for api in aggregated_apis(view) if unavailable(api)]:
        return f"APIService {listing(down)} is unavailable, so the namespace cannot be proven empty."
    if isinstance(contents, Unknown):
        return "The namespace's content cannot be listed, so it cannot be proven empty."
    if view.can_check_now and contents.unlisted:
        types = listing((name for name, _ in contents.unlisted), 3)
        refusal = f"The bot cannot list {count(len(contents.unlisted), 'type')} ({types}), so it cannot prove it empty."
        forbidden = any("403" in why for _, why in contents.unlisted)
        return refusal + f" Naming {FIX.id} in the chart's config.fixes grants that right." * forbidden
    discovery = None if view.can_check_now else view.discovery()
    if discovery is not None and not isinstance(discovery, Unknown) and discovery.failed:
        return f"{listing(discovery.failed)} cannot be discovered, so the namespace cannot be proven empty."
    return ""


def leftovers(view: View, contents: Contents | Unknown) -> list[ManagedObject]:
    objects = () if isinstance(contents, Unknown) else contents.objects
    # Metrics are computed, not stored, and a dump's events can be older than the deletion.
    stored = (obj for obj in objects if not obj.resource.group.endswith("metrics.k8s.io"))
    return sorted(
        (obj for obj in stored if view.omits_nothing or obj.resource.kind != "Event"), key=lambda obj: obj.ref
    )
