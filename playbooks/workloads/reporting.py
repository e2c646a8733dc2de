"""What the findings of this family have in common."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta

from bot.playbook import (
    CLUSTER_VERSION,
    NAMESPACE,
    NODE,
    Event,
    Node,
    Object,
    Pod,
    Ref,
    Severity,
    View,
    Workload,
    count,
    listing,
    shorten,
)
from playbooks.common.nodes import is_down, is_silent
from playbooks.common.withholding import without_commands

KUBELET_SLACK = timedelta(minutes=2)
"""How far an ordinary stop may overrun its grace period."""

_UPGRADE_HOLD = timedelta(minutes=30)
_LONGEST_QUOTE = 500


def being_removed(view: View, namespace: str) -> bool:
    """Nothing needs to run in such a namespace, and `namespace-stuck` tells of what outstays it."""
    found = view.get(NAMESPACE, namespace)
    return found is not None and found.deleting


def severity_of(view: View, subject: Ref) -> Severity:
    workload = view.resolve(subject)
    down = isinstance(workload, Workload) and workload.desired > 0 and workload.ready == 0
    return "critical" if down else "warning"


def hold_for(view: View, subject: Ref, usual: timedelta | None = None) -> timedelta | None:
    """OpenShift's own pods wait for nodes, certificates and each other throughout an upgrade or install."""
    version = view.get(CLUSTER_VERSION, "version") if subject.namespace.startswith("openshift-") else None
    return _UPGRADE_HOLD if version and version.update_in_progress else usual


def unready_since(pod: Pod) -> datetime | None:
    ready = pod.status.condition("Ready")
    changed = ready.last_transition_time if ready.false else None
    return changed or pod.status.start_time or pod.metadata.creation_timestamp


def down_nodes(view: View, pods: Iterable[Pod], down: Callable[[Node], bool] = is_down) -> list[str]:
    nodes = (view.get(NODE, name) for name in sorted({pod.spec.node_name for pod in pods} - {""}))
    return [node.name for node in nodes if node and down(node)]


def silent_nodes(view: View, pods: Sequence[Pod]) -> tuple[Ref, ...]:
    """Their nodes, if no kubelet reports on any of these pods, whose status is then out of date.

    A node that reports itself not ready is not blamed: the pod that cannot start may be its network plugin.
    """
    silent = down_nodes(view, pods, is_silent)
    return tuple(map(NODE.ref, silent)) if all(pod.spec.node_name in silent for pod in pods) else ()


def warnings(view: View, obj: Object, *reasons: str) -> list[Event]:
    """Newest first."""
    found = [event for event in view.events(obj) if not reasons or event.reason in reasons]
    return sorted(found, key=lambda event: -event.last_seen.timestamp() if event.last_seen else 0)


def quoted(message: str) -> str:
    return shorten(" ".join(without_commands(message).split()), _LONGEST_QUOTE)


def pod_names(pods: Iterable[Pod]) -> str:
    names = sorted({pod.name for pod in pods})
    return f"{count(len(names), 'pod')}: {listing(names, 3)}"


def waiting_in(pod: Pod, reasons: Sequence[str]) -> list[tuple[str, str, str]]:
    """The name, reason and message of each container that waits for one of these reasons."""
    return [
        (status.name, waiting.reason, waiting.message)
        for status in pod.statuses
        if (waiting := status.state.waiting) and waiting.reason in reasons
    ]


def has_run(pod: Pod) -> bool:
    return any(each.restart_count or each.state.running or each.state.terminated for each in pod.statuses)
