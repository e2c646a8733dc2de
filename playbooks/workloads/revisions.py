"""A Deployment's ReplicaSets, and how the pods of each are doing."""

from dataclasses import dataclass
from datetime import timedelta

from bot.playbook import REPLICA_SETS_BY_OWNER, Pod, View, Workload, pods_of
from playbooks.common.unready import why_unready
from playbooks.workloads.configuration import obstacles
from playbooks.workloads.image_pull import failed_pulls

_REVISION = "deployment.kubernetes.io/revision"
LOOP_RESTARTS = 3
_RECOVERED = timedelta(minutes=2)


@dataclass(frozen=True)
class Revision:
    number: int
    replica_set: Workload
    pods: list[Pod]  # without those that are finished or on their way out


def revisions_of(view: View, deployment: Workload) -> list[Revision]:
    """Newest first. Empty unless the newest is known to be the one that the Deployment asks for."""
    found = [
        Revision(
            _number(each), each, [p for p in pods_of(view, each.ref) if not p.deleting and not p.finished]
        )
        for each in view.lookup(REPLICA_SETS_BY_OWNER, deployment.ref, deployment.namespace)
        if _number(each)
        and any(o.uid in ("", deployment.metadata.uid) for o in each.metadata.owner_references)
    ]
    found.sort(key=lambda revision: -revision.number)
    return found if found and _number(deployment) in (0, found[0].number) else []


def _number(workload: Workload) -> int:
    text = workload.metadata.annotations.get(_REVISION, "")
    return int(text) if text.isdecimal() else 0


def steady(view: View, pod: Pod, calm: timedelta = _RECOVERED) -> bool:
    """Ready, and not merely between two crashes."""
    restarted = (status.state.running for status in pod.statuses if status.restart_count)
    return pod.ready and all(run and view.older_than(run.started_at, calm) for run in restarted)


def crashing(view: View, pod: Pod) -> bool:
    return any(status.restart_count >= LOOP_RESTARTS for status in pod.statuses) and not steady(view, pod)


def failing(view: View, revision: Revision) -> list[Pod]:
    """Its pods that show a fault, as opposed to being slow, provided that none of its pods works."""
    if any(steady(view, pod) for pod in revision.pods):
        return []
    return [
        pod
        for pod in revision.pods
        if crashing(view, pod) or failed_pulls(view, pod) or obstacles(view, pod) or _cannot_pass(view, pod)
    ]


def _cannot_pass(view: View, pod: Pod) -> bool:
    cause = why_unready(view, pod) if view.older_than(pod.metadata.creation_timestamp, _RECOVERED) else None
    return cause is not None and cause.certain
