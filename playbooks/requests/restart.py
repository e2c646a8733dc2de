"""Replaces a workload's pods, or one of them, by evicting one at a time."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from msgspec.structs import replace

from bot.playbook import (
    DEPLOYMENT,
    POD,
    STATEFUL_SET,
    Fix,
    NoFix,
    Plan,
    Pod,
    Ref,
    View,
    Workload,
    Write,
    evict,
    listing,
    manager_of,
    pods_of,
    replaceable,
    workload_of,
)
from playbooks.common.requests import existing, existing_workload

_ID = "request-restart"
_STEADY = timedelta(minutes=10)


def restart(view: View, subject: Ref, _: int) -> Plan:
    one = existing(view, POD, subject) if subject.kind_id == POD.id else None
    if one and not replaceable(one):
        raise NoFix(f"No controller would replace {subject}, so evicting it is no restart.")
    workload = existing_workload(view, workload_of(view, one) if one else subject)
    every = [pod for pod in pods_of(view, workload.ref) if replaceable(pod)]
    if not every:
        raise NoFix(f"{workload.ref} has no pod to restart, so this would change nothing.")
    if workload.ref.kind_id == DEPLOYMENT.id and len({pod.controller for pod in every}) > 1:
        raise NoFix(
            f"{workload.ref} is in a rollout, so an evicted pod may not come back. "
            "Let it finish, or ask for a rollback."
        )
    # Those that fail go first, so that a replacement which does not start stops the run before any that works.
    last_first = sorted(every, key=lambda pod: (len(pod.name), pod.name), reverse=True)
    pods = [one] if one else sorted(last_first, key=lambda pod: _works(view, pod))
    # A disruption budget may let a pod that works go only once those are mended.
    mends = not _works(view, pods[0])
    steps = [replace(evict(pod), unblocked_earlier=mends and _works(view, pod)) for pod in pods]
    losses = tuple(_template_changes(workload, pods))
    return Plan(
        _ID,
        f"Restart {subject}",
        workload.ref,
        tuple(steps),
        risk="high" if losses else "low",
        notes=(*losses, *_notes(view, workload, pods)),
        losses=losses,
        if_ineffective=f"/svcat explain {workload.ref.slashed} says why the new pods fail.",
    )


def _works(view: View, pod: Pod) -> bool:
    """Ready, and not merely between two crashes, which would reorder the plan at every turn."""
    runs = (status.state.running for status in pod.statuses if status.restart_count)
    return pod.ready and all(run and view.older_than(run.started_at, _STEADY) for run in runs)


def _template_changes(workload: Workload, pods: Sequence[Pod]) -> Iterator[str]:
    if workload.ref.kind_id == STATEFUL_SET.id:
        label, current = "controller-revision-hash", workload.status.update_revision
    else:
        generation = workload.metadata.annotations.get("deprecated.daemonset.template.generation", "")
        label, current = "pod-template-generation", generation
    behind = [pod.name for pod in pods if current and pod.metadata.labels.get(label, current) != current]
    if behind:
        yield f"Also an update: {listing(behind, 3)} may come back with the newer template of {workload.ref}."


def _notes(view: View, workload: Workload, pods: Sequence[Pod]) -> Iterator[str]:
    if len(pods) > 1:
        yield "One at a time, each once the last one's replacement has stayed ready. Disruption budgets hold."
    manager = manager_of(view, workload)
    if manager and "operator" in manager.name:
        yield f"It is managed by {manager.name}, which may want its pods restarted in an order of its own."


RESTART = Fix(
    _ID,
    about="`/svcat restart`: evicts the pods of a workload one at a time, each waiting for its replacement.",
    writes=(Write("evict", POD),),
    settle=timedelta(minutes=1),
    on_request=restart,
)
