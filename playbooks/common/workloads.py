"""The pods behind a Service, and what to blame when they are not ready."""

from collections.abc import Sequence

from bot.playbook import (
    JOBS_BY_OWNER,
    POD,
    PODS_BY_NODE,
    REPLICA_SETS_BY_OWNER,
    WORKLOAD_KINDS,
    Pod,
    Ref,
    View,
    parent_of,
    pods_of,
    replaceable,
    top_owner,
    workload_of,
)

# All but the two functions below have moved to `bot.playbook`, and are here for earlier playbooks.
__all__ = [
    "JOBS_BY_OWNER",
    "PODS_BY_NODE",
    "REPLICA_SETS_BY_OWNER",
    "WORKLOAD_KINDS",
    "blame_for",
    "parent_of",
    "pods_matching",
    "pods_of",
    "replaceable",
    "top_owner",
    "workload_of",
]


def pods_matching(view: View, namespace: str, labels: dict[str, str]) -> list[Pod]:
    """The unfinished pods that a Service with this selector would pick."""
    if not labels:
        return []
    pods = view.list(POD, namespace)
    return [pod for pod in pods if labels.items() <= pod.metadata.labels.items() and not pod.finished]


def blame_for(view: View, pods: Sequence[Pod]) -> tuple[Ref, ...]:
    """What to blame for the pods among these that are not ready: their workloads, then their nodes."""
    unready = [pod for pod in pods if not pod.ready and not pod.finished]
    nodes = [Ref("Node", "", pod.spec.node_name) for pod in unready if pod.spec.node_name]
    return tuple(dict.fromkeys([*(workload_of(view, pod) for pod in unready), *nodes]))
