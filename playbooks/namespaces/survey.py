"""Gathers a namespace's blockers in the order in which to mend them, and the one fix that is due."""

from dataclasses import dataclass
from datetime import timedelta

from bot.playbook import CRD, Contents, ManagedObject, Namespace, Remedy, Unknown, View, remedy_from
from playbooks.namespaces import (
    clear_namespace,
    conditions,
    failed_calls,
    finalizers,
    gatekeepers,
    pods,
    remove_finalizers,
)
from playbooks.namespaces.blocker import Blocker
from playbooks.namespaces.finalizers import Hold

# The namespace controller waits a few seconds before it starts, however short the hold time is set.
_FIRST_PASS = timedelta(seconds=30)
_NONE_DUE = Remedy()  # the blockers say why


@dataclass(frozen=True)
class Survey:
    blockers: list[Blocker]
    objects: list[ManagedObject]
    remedy: Remedy = _NONE_DUE


def survey(view: View, namespace: Namespace, contents: Contents | Unknown) -> Survey:
    objects = clear_namespace.leftovers(view, contents)
    if namespace.metadata.finalizers and not namespace.spec.finalizers and not objects:
        # The namespace controller has let go, and its conditions have stood still since.
        own = finalizers.on_namespace(view, namespace)
        return _of_finalizers(view, namespace, contents, Survey([], objects), own)
    found = [*failed_calls.blockers(view, namespace), *pods.blockers(view, namespace)]
    content_holds = finalizers.on_content(view, namespace, objects)
    # A namespace's own finalizers are often meant to outlast its content, so they come last.
    their_turn = not (found or content_holds or conditions.remaining_types(namespace))
    holds = finalizers.on_namespace(view, namespace) if their_turn else content_holds
    if holds:
        return _of_finalizers(view, namespace, contents, Survey(found, objects), holds)
    if not found:
        found = [_unexplained(view, namespace, contents, objects)]
    if not all(blocker.clearable for blocker in found):
        return Survey(found, objects)
    if others := sorted(set(namespace.spec.finalizers) - {"kubernetes"}):
        why = f"Finalizing would also drop {others[0]}, which is not the bot's to drop."
        return Survey(found, objects, Remedy(no_fix=why))
    return Survey(found, objects, remedy_from(clear_namespace.offer, view, namespace, contents))


def _of_finalizers(
    view: View, namespace: Namespace, contents: Contents | Unknown, earlier: Survey, holds: list[Hold]
) -> Survey:
    webhooks = gatekeepers.broken(view, namespace, holds)
    found = [
        *earlier.blockers,
        *(gatekeepers.blocker(*each) for each in webhooks),
        *(finalizers.blocker(view, namespace, hold) for hold in holds),
    ]
    # A dump shows the step that follows a leftover webhook's removal. Live, it is offered once it can pass.
    removable = all(backend.state == "gone" and owner.ref.kind_id != CRD.id for owner, backend in webhooks)
    if webhooks and (view.can_look_again or not removable):
        return Survey(found, earlier.objects)
    if holds[0].own:
        return Survey(
            found,
            earlier.objects,
            remedy_from(remove_finalizers.from_namespace, view, namespace, holds, contents),
        )
    owed = [f"{owner.ref} is removed first" for owner, _ in webhooks]
    return Survey(
        found, earlier.objects, remedy_from(remove_finalizers.from_content, view, namespace, holds, owed)
    )


def _unexplained(
    view: View, namespace: Namespace, contents: Contents | Unknown, objects: list[ManagedObject]
) -> Blocker:
    due = view.older_than(namespace.metadata.deletion_timestamp, _FIRST_PASS) or not namespace.deleting
    if objects or conditions.remaining_types(namespace):
        return Blocker(
            "content that is not being deleted",
            "Content is left, and no finalizer or error explains it.",
            "Check that kube-controller-manager runs, and read its log for this namespace.",
            "Nothing shows why the content stays, so deleting it may not be safe.",
            passing=not due,
        )
    empty = isinstance(contents, Contents) and contents.proven_empty
    return Blocker(
        "the namespace controller" if empty else "something out of sight",
        "It is empty, but the namespace controller has not released it."
        if empty
        else "Neither its conditions nor the objects in sight say what holds it.",
        "List every type in it, look for APIServices that are not available, and read "
        "kube-controller-manager's log for this namespace.",
        "The namespace is not proven empty, and its conditions are no proof.",
        () if namespace.status.conditions else ("It has no conditions, as before Kubernetes 1.16",),
        clearable=empty and due,
        passing=not due,
    )
