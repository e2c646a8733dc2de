"""Whether a node is down, and the times in its life when it is expected to look broken."""

import re
from datetime import timedelta
from typing import NamedTuple

from bot.playbook import CLUSTER_VERSION, NODE, Index, Node, Pod, View

MACHINE_CONFIG = "machineconfiguration.openshift.io/"
_REMOVAL_TAINTS = (
    "ToBeDeletedByClusterAutoscaler",
    "karpenter.sh/disrupt",
    "cloud.google.com/impending-node-termination",
    "aws-node-termination-handler/",
)
_NETWORK_PLUGIN = re.compile(
    r"cni|calico|cilium|flannel|canal|weave|antrea|multus|ovn|sdn|aws-node$|kube-router|kindnet|anetd|azure-cns"
)
_REGISTRATION = timedelta(minutes=2)
_PATIENCE = timedelta(minutes=15)
_PATIENCE_IN_UPDATE = timedelta(minutes=30)


class Excuse(NamedTuple):
    fact: str
    hold: timedelta


def is_down(node: Node) -> bool:
    """Not the opposite of `ready`: a node without conditions is neither."""
    return node.status.condition("Ready").status in ("False", "Unknown")


def is_silent(node: Node) -> bool:
    return node.status.condition("Ready").status == "Unknown"


def shortages(node: Node) -> list[str]:
    """The pressure conditions that hold, unless the kubelet has since gone silent."""
    found = [each.type for each in node.status.conditions if each.true and each.type.endswith("Pressure")]
    return [] if is_silent(node) else found


UNDER_PRESSURE = Index(NODE, lambda node: [True] if shortages(node) else [])


def is_control_plane(node: Node) -> bool:
    return any(f"node-role.kubernetes.io/{r}" in node.metadata.labels for r in ("control-plane", "master"))


def bound_to_node(pod: Pod) -> bool:
    """DaemonSet and static pods serve their node alone, and are never moved off it."""
    return any(owner.kind in ("DaemonSet", "Node") for owner in pod.metadata.owner_references)


def is_network_plugin(pod: Pod) -> bool:
    owner = pod.controller
    return owner is not None and owner.kind == "DaemonSet" and bool(_NETWORK_PLUGIN.search(owner.name))


def removal(node: Node) -> str:
    if node.deleting:
        return "The node is being deleted"
    taint = next((each.key for each in node.spec.taints if each.key.startswith(_REMOVAL_TAINTS)), "")
    return f"The node is being removed: it has the taint {taint}" if taint else ""


def update(node: Node) -> str:
    annotations = node.metadata.annotations
    current, desired = (annotations.get(f"{MACHINE_CONFIG}{which}Config") for which in ("current", "desired"))
    if current and desired and current != desired:
        return f"The machine config operator is updating the node to {desired}"
    return "kured is rebooting the node" if "weave.works/kured-reboot-in-progress" in annotations else ""


def excuse_for(view: View, node: Node) -> Excuse | None:
    """Why the node may be down for longer than usual before anybody is told."""
    if fact := update(node):
        return Excuse(fact, _PATIENCE_IN_UPDATE)
    if fact := removal(node):
        return Excuse(fact, _PATIENCE)
    if node.spec.unschedulable:
        version = view.get(CLUSTER_VERSION, "version")
        if version and version.update_in_progress:
            return Excuse("The node is cordoned while the cluster upgrades", _PATIENCE_IN_UPDATE)
        return Excuse("The node is cordoned, as for maintenance", _PATIENCE)
    return Excuse("The node has not been ready since it joined", _PATIENCE) if _joining(node) else None


def _joining(node: Node) -> bool:
    ready, created = node.status.condition("Ready"), node.metadata.creation_timestamp
    if ready.reason == "NodeStatusNeverUpdated":
        return True
    changed = ready.last_transition_time
    return bool(ready.false and created and changed and abs(changed - created) < _REGISTRATION)
