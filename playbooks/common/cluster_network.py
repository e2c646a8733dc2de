"""What every call in a cluster goes through: its DNS, and the agents on the caller's node."""

import re
from collections.abc import Sequence

from bot.playbook import POD, SERVICE, Index, Pod, Service, View, parent_of
from playbooks.common.recovery import works
from playbooks.common.services import Dependency, behind, served_by

_DNS_SERVICES = {("kube-system", "kube-dns"), ("kube-system", "coredns"), ("openshift-dns", "dns-default")}
_DNS_OWNERS = re.compile(r"(?:(?:rke2-)?coredns(?:-rke2-coredns)?|kube-dns|dns-default)(?:-[0-9a-z]{6,10})?")
_DNS_NAMESPACES = ("kube-system", "openshift-dns")
DNS_CACHE = re.compile(r"node-?local-?dns|node-local-coredns")
SERVICE_PROXY = re.compile(r"kube-proxy")
NETWORK_PLUGIN = re.compile(
    r"calico-node|cilium$|flannel|canal|weave-net|antrea-agent|ovnkube-node|^sdn$|kube-router|kindnet|anetd"
)


def is_dns_service(service: Service) -> bool:
    if (service.namespace, service.name) in _DNS_SERVICES:
        return True
    # The same label is on the Services for its metrics, and for a node's cache to forward to.
    labelled = service.namespace == "kube-system" and service.metadata.labels.get("k8s-app") == "kube-dns"
    return labelled and "upstream" not in service.name and any(each.port == 53 for each in service.spec.ports)


def _is_dns_pod(pod: Pod) -> bool:
    if pod.namespace not in _DNS_NAMESPACES or pod.finished:
        return False
    return pod.metadata.labels.get("k8s-app") == "kube-dns" or bool(
        _DNS_OWNERS.fullmatch(parent_of(pod).name)
    )


def _agent_key(pod: Pod) -> list[str]:
    per_node = any(owner.kind in ("DaemonSet", "Node") for owner in pod.metadata.owner_references)
    name = parent_of(pod).name if per_node else ""
    known = name and any(each.search(name) for each in (DNS_CACHE, SERVICE_PROXY, NETWORK_PLUGIN))
    return [pod.spec.node_name] if known and not pod.finished else []


_DNS = Index(SERVICE, lambda service: [True] if is_dns_service(service) else [])
_DNS_PODS = Index(POD, lambda pod: [True] if _is_dns_pod(pod) else [])
_AGENTS = Index(POD, _agent_key)


def dns_service(view: View) -> Service | None:
    return min(view.lookup(_DNS, True), key=lambda each: each.name != "kube-dns", default=None)


def cluster_dns(view: View) -> Dependency | None:
    """None where the bot cannot see it."""
    if service := dns_service(view):
        return behind(view, service)
    pods = view.lookup(_DNS_PODS, True)
    return served_by(view, SERVICE.ref("kube-dns", pods[0].namespace), pods) if pods else None


def is_answering(view: View, service: Service) -> bool:
    """Cheap: it reads no other pods than DNS's own."""
    selector = service.spec.selector.items()
    return any(pod.ready and selector <= pod.metadata.labels.items() for pod in view.lookup(_DNS_PODS, True))


def agents_on(view: View, node: str, role: re.Pattern[str]) -> list[Pod]:
    return [pod for pod in view.lookup(_AGENTS, node) if role.search(parent_of(pod).name)]


def failing(view: View, pods: Sequence[Pod]) -> list[Pod]:
    return [pod for pod in pods if not pod.deleting and not works(view, pod)]
