"""Why a pod gets no sandbox, from the words of runtimes and network plugins."""

import re
from typing import Literal, NamedTuple

from bot.playbook import Pod, shorten
from playbooks.common.start_failures import start_failure


class SandboxCause(NamedTuple):
    why: str
    advice: str
    lies_in: Literal["pod", "node", "either"]
    network: bool = False


_NETWORK = re.compile(
    r"set ?up network|network for (?:sandbox|pod)|pod network|\bCNI\b|network ?plugin|network is not ready",
    re.IGNORECASE,
)
_PLUGIN_LOG = "Read the log of the network plugin's pod on that node."
_CAUSES = {
    r"network-attachment-definition.*not found|cannot find a network-attachment-definition": SandboxCause(
        "a NetworkAttachmentDefinition that it names does not exist",
        "Create it, or correct the pod's networks annotation.",
        "pod",
    ),
    r"no runtime for \S+ is configured|RuntimeHandler \S+ not supported|failed to find runtime handler": SandboxCause(
        "the node's runtime lacks the handler of its RuntimeClass",
        "Keep the pod on nodes that have the handler, or correct runtimeClassName.",
        "pod",
    ),
    r"sysctl|/proc/sys/|hostname.*too long|sethostname|failed to construct FQDN|cannot open hostport": SandboxCause(
        "the node cannot give it a sysctl, host name or host port that it asks for",
        "Correct the setting that the message names.",
        "pod",
    ),
    r"no IP addresses available|failed to assign an IP|no (?:more )?(?:available|free) (?:IP|address)|range is full"
    r"|No IPs? (?:currently )?available|not enough IPs|Assigned 0 out of|could not allocate IP"
    r"|InsufficientFreeAddresses|all pod CIDR ranges are exhausted": SandboxCause(
        "the network plugin has no pod address to give",
        "See how many addresses the node's range or subnet has left, and read the plugin's log. Enlarge the range, "
        "or add nodes in another. Release only addresses that no running pod has.",
        "node",
        True,
    ),
    r"failed to find plugin|cni (?:plugin not initialized|config uninitialized)|No CNI configuration"
    r"|subnet\.env|/var/lib/calico/nodename|NetworkPluginNotReady": SandboxCause(
        "the network plugin is not set up on the node", _PLUGIN_LOG, "node", True
    ),
    r"(?:cilium\.sock|127\.0\.0\.1:\d+|\.sock).*(?:refused|no such file)|unable to connect to Cilium": SandboxCause(
        "the network plugin's agent on the node does not answer", _PLUGIN_LOG, "node", True
    ),
    r"ClusterInformation.*[Uu]nauthorized|Multus.*Unauthorized": SandboxCause(
        "the API server rejects the network plugin's credentials",
        "The plugin's pod on that node writes them. Check that it renews them, and the node's clock.",
        "node",
        True,
    ),
    r"already has an IP address different from": SandboxCause(
        "the node's bridge has an address from another range",
        "Compare the node's podCIDR with the plugin's configuration. Drain the node before changing its bridge.",
        "node",
        True,
    ),
    r"sandbox image|pull(?:ing)? image \S*pause": SandboxCause(
        "the runtime cannot pull its sandbox image",
        "Check the sandbox image in the runtime's configuration, and the node's access to that registry.",
        "node",
    ),
    r"no space left on device|too many open files": SandboxCause(
        "the node has run out of disk space or of a kernel resource",
        "Check the node's disk, inodes, cgroups and open files.",
        "node",
    ),
}
_NO_NETWORK = SandboxCause(
    "the network plugin fails to set up the pod's network", _PLUGIN_LOG, "either", True
)
_OTHER = SandboxCause(
    "the runtime fails to create the pod's sandbox", "Read the runtime's log on that node.", "either"
)
_NOISE = re.compile(r'\(combined from similar events\): |rpc error: code = \w+ desc = | \\?"[0-9a-f]{64}\\?"')


def cause_of(pod: Pod, message: str) -> SandboxCause:
    network = _NETWORK.search(message)
    if not network and (own := start_failure(pod, message)) and "memory" in own[0]:
        return SandboxCause(*own, "pod")
    known = (cause for words, cause in _CAUSES.items() if re.search(words, message, re.IGNORECASE))
    return next(known, _NO_NETWORK if network else _OTHER)


def gist(message: str) -> str:
    """Without the sandbox's id, which is new at each try. In a long message, the cause comes last."""
    text = " ".join(_NOISE.sub("", message).split())
    return text if len(text) <= 600 else f"{shorten(text, 200)} {text[-400:]}"
