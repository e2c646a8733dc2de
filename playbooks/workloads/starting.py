"""Sorts a workload's pods that do not start by cause, with one finding for each cause."""

from collections.abc import Iterator, Sequence

from bot.playbook import (
    EVENT,
    NODE,
    POD,
    WORKLOAD_KINDS,
    Finding,
    Index,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    not_all_running,
    parent_of,
    pods_of,
    top_owner,
)
from playbooks.workloads import configuration, reporting
from playbooks.workloads.image_pull import IMAGE_PULL, PULL_REASONS, failed_pulls, image_pull_finding
from playbooks.workloads.unschedulable import UNSCHEDULABLE, unplaced, unschedulable_findings

_REASONS = frozenset((*PULL_REASONS, *configuration.CREATE_REASONS))


def _is_waiting(pod: Pod) -> bool:
    if pod.status.phase == "Pending":
        return not pod.deleting
    for status in pod.statuses:
        if status.state.waiting and status.state.waiting.reason in _REASONS:
            return not pod.deleting and not pod.finished
    return False


_WAITING = Index(POD, lambda pod: [parent_of(pod)] if _is_waiting(pod) else [], only=not_all_running)


def _diagnose(view: View, parent: Ref) -> Iterator[Finding]:
    # Every pod is Pending for a moment. That must not make each sibling's change re-run this.
    waiting = view.lookup(_WAITING, parent, parent.namespace)
    if not any(_is_held_up(view, pod) for pod in waiting) or reporting.being_removed(view, parent.namespace):
        return
    subject = top_owner(view, parent)
    yield from _findings(view, subject, [pod for pod in pods_of(view, subject) if _is_waiting(pod)])


def _is_held_up(view: View, pod: Pod) -> bool:
    return bool(failed_pulls(view, pod) or configuration.obstacles(view, pod) or unplaced(view, pod))


def _findings(view: View, subject: Ref, pods: Sequence[Pod]) -> Iterator[Finding]:
    if pulls := [pull for pod in pods for pull in failed_pulls(view, pod)]:
        yield image_pull_finding(view, subject, pulls)
    obstacles = [obstacle for pod in pods for obstacle in configuration.obstacles(view, pod)]
    if missing := [obstacle for obstacle in obstacles if obstacle.missing]:
        yield configuration.config_missing_finding(view, subject, missing)
    if others := [obstacle for obstacle in obstacles if not obstacle.missing]:
        yield configuration.not_created_finding(view, subject, others)
    if homeless := [found for pod in pods if (found := unplaced(view, pod))]:
        yield from unschedulable_findings(view, subject, homeless)


STARTING = Playbook(
    "pods-not-starting",
    codes=(IMAGE_PULL, configuration.CONFIG_MISSING, configuration.CONTAINER_NOT_CREATED, UNSCHEDULABLE),
    triggers=(Trigger(POD, lambda pod: parent_of(pod) if _is_waiting(pod) else None, only=not_all_running),),
    diagnose=_diagnose,
    reads=(*WORKLOAD_KINDS, EVENT, NODE),
)
