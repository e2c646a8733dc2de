"""The times at which pods are expected to look broken."""

from collections.abc import Iterable
from datetime import timedelta

from bot.playbook import CLUSTER_VERSION, NAMESPACE, NODE, Pod, Ref, View
from playbooks.common.nodes import excuse_for, is_down

_UPGRADE = timedelta(minutes=30)


def being_removed(view: View, namespace: str) -> bool:
    found = view.get(NAMESPACE, namespace)
    return found is not None and found.deleting


def excused_for(view: View, subject: Ref, pods: Iterable[Pod]) -> timedelta | None:
    """A longer hold, while their node joins, leaves or is updated, or OpenShift upgrades its own."""
    nodes = (view.get(NODE, name) for name in sorted({pod.spec.node_name for pod in pods}))
    holds = [excuse.hold for node in nodes if node and is_down(node) and (excuse := excuse_for(view, node))]
    version = view.get(CLUSTER_VERSION, "version") if subject.namespace.startswith("openshift-") else None
    return max([*holds, *([_UPGRADE] if version and version.update_in_progress else [])], default=None)
