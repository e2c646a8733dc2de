"""Pods that outstay their namespace's deletion."""

from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import NODE, POD, Namespace, Pod, View, count, listing, workload_of
from playbooks.namespaces.blocker import Blocker

_NEVER_FORCED = "A pod is never force-deleted: its containers may still be running and writing."
_KUBELET_SLACK = timedelta(minutes=2)


def blockers(view: View, namespace: Namespace) -> Iterator[Blocker]:
    pods = [pod for pod in view.list(POD, namespace.name) if not _only_finalizers_left(view, pod)]
    stranded = [pod for pod in pods if _node_is_unready_or_gone(view, pod)]
    leaving = [pod for pod in pods if pod.deleting and pod not in stranded]
    overdue = [pod for pod in leaving if view.held(pod.metadata.deletion_timestamp, _KUBELET_SLACK)]
    if stranded:
        nodes = sorted({pod.spec.node_name for pod in stranded})
        yield Blocker(
            f"pods on node {listing(nodes, 2)}",
            f"No kubelet confirms the end of {count(len(stranded), 'pod')}: node {listing(nodes)} is down.",
            "Bring the node back. Only if the machine is certainly off, taint it "
            "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute, which releases all its pods and volumes.",
            _NEVER_FORCED,
            _placed(stranded),
            blames=tuple(NODE.ref(name) for name in nodes),
        )
    if overdue:
        yield Blocker(
            "pods that do not stop",
            f"The grace period of {count(len(overdue), 'pod')} has run out, and the kubelet has not ended them.",
            "Read the pods' events and the kubelet's log. A hung container runtime or unmount is usual.",
            _NEVER_FORCED,
            _placed(overdue),
            blames=tuple(dict.fromkeys(workload_of(view, pod) for pod in overdue)),
        )
    elif leaving:
        yield Blocker(
            "pods that are shutting down",
            f"It waits for {count(len(leaving), 'pod')} within their grace period.",
            "Wait for the grace period to end.",
            _NEVER_FORCED,
            _placed(leaving),
            passing=True,
        )


def _only_finalizers_left(view: View, pod: Pod) -> bool:
    """Once the kubelet is done with a pod, it sets the grace period to zero."""
    if not pod.metadata.finalizers:
        return False
    grace = pod.metadata.deletion_grace_period_seconds
    running = bool(grace) and any(status.state.running for status in pod.statuses)
    return pod.finished or grace == 0 or not (running or _node_is_unready_or_gone(view, pod))


def _node_is_unready_or_gone(view: View, pod: Pod) -> bool:
    if not pod.spec.node_name:
        return False
    node = view.get(NODE, pod.spec.node_name)
    return not node.ready if node else view.proves_absence(NODE)


def _placed(pods: list[Pod]) -> tuple[str, ...]:
    names = (f"{pod.name} on {pod.spec.node_name}" if pod.spec.node_name else pod.name for pod in pods)
    return (f"Pods left: {listing(names)}",)
