"""Next steps for a person."""

import re

from bot.playbook import ClusterOperator, View
from bot.playbook import commands as kubectl
from playbooks.operators.components import own_deployment

_HINTS = (
    (
        r"is not supported for|Unsupported management state",
        "Set its managementState back to Managed. The operator then reverts any changes made by hand.",
    ),
    (r"certificate has expired", "A certificate has expired. Renew it, and look for pending CSRs."),
    (
        r"x509: ",
        "A certificate is not trusted or does not fit its host. Check custom certificates and CA bundles.",
    ),
    (r"no such host", "A name does not resolve. Check its DNS record; routes need the *.apps wildcard."),
    (r"proxyconnect", "The cluster-wide proxy fails the call. Check the proxy and its noProxy list."),
    (
        r"cannot be scheduled|sufficient worker nodes",
        "Add nodes that its pods fit on, or lower its replicas.",
    ),
    (
        r"storage backend not configured",
        "Give the registry storage. Set it to Removed only if no build or image stream needs it.",
    ),
    (
        r"ImagePrunerDegraded",
        "Read the log of the last image-pruner Job, and delete failed Jobs once it is mended.",
    ),
    (
        r"[pP]ool \S+ (?:is not ready|has not progressed)",
        "The MachineConfigPool names the node that holds it up.",
    ),
    (r"EtcdMembers", "Check the member with etcdctl, and restart no other member while it is down."),
    (
        r"RouteHealth|RouteEndpointAccessible|Canary",
        "The route is checked from inside the cluster: if its pods and the routers are ready, look at the "
        "load balancer and firewall in front of the routers.",
    ),
)


def hint(message: str) -> str:
    return next((advice for signs, advice in _HINTS if re.search(signs, message)), "")


def commands(view: View, operator: ClusterOperator) -> tuple[str, ...]:
    found = [kubectl.get(view, operator.ref)]
    if own := own_deployment(view, operator):
        flags = ("--all-containers", "--tail=100")
        found.append(kubectl.command(view, "logs", f"deployment/{own.name}", *flags, namespace=own.namespace))
    return tuple(found)
