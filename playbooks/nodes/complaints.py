"""What a node's Ready condition means, and what to do about it."""

import re
from typing import NamedTuple

from bot.playbook import Node
from playbooks.common.nodes import is_silent


class Complaint(NamedTuple):
    name: str
    meaning: str
    advice: str


SILENT = Complaint(
    "silent",
    "its kubelet does not report, so the machine is off, hung or cut off from the API server",
    "Check the machine, its network and its kubelet. Only if it is certainly off, taint it "
    "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute to release its pods and volumes, and remove "
    "the taint when it is back.",
)
NO_NETWORK = Complaint(
    "network",
    "its network plugin is not running or not configured",
    "Look at the network plugin's pod on this node, or install a plugin if the cluster has none.",
)
_OTHER = Complaint("other", "its kubelet reports a fault", "Read the kubelet's log on the node.")
# A dead runtime also fails the network and PLEG checks, so it comes first.
_BY_MESSAGE = {
    r"node is shutting down": Complaint(
        "shutdown", "it is shutting down", "Find out what shut it down, and start it again or replace it."
    ),
    r"container runtime is down|RuntimeReady=false": Complaint(
        "runtime", "its container runtime is down", "Read the log of containerd or CRI-O on the node."
    ),
    r"PLEG is not healthy": Complaint(
        "pleg",
        "its container runtime is too slow to list its containers",
        "Look on the node for a hung container or mount, a saturated disk, or too many containers.",
    ),
    r"NetworkPluginNotReady|NetworkReady=false|cni (?:plugin|config)|No CNI configuration": NO_NETWORK,
}


def complaint_of(node: Node) -> Complaint:
    if is_silent(node):
        return SILENT
    message = node.status.condition("Ready").message
    return next((found for text, found in _BY_MESSAGE.items() if re.search(text, message, re.I)), _OTHER)
