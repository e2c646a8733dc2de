"""Where a call's packets go, so that NetworkPolicies can be held against it."""

from bot.playbook import Pod, View
from playbooks.common.cluster_network import dns_service
from playbooks.common.destinations import API_SERVER, Destination
from playbooks.common.network_policies import Block, End, blocked, pod_ends
from playbooks.common.services import Dependency, slices_of

_API_PORTS = (6443, 443, 8443)
_MOST_PODS = 10


def blocked_call(view: View, caller: Pod, called: Destination) -> Block | None:
    if called.backend:
        pods = [pod for pod in called.backend.pods if pod.ready][:_MOST_PODS]
        return blocked(view, caller, pod_ends(pods, called.service, called.port))
    if called.missing:
        return None
    ends = [End(None, ip, port) for ip in called.ips or ("",) for port in _ports(view, called)]
    return blocked(view, caller, ends)


def blocked_lookup(view: View, caller: Pod, dns: Dependency | None, *, cached: bool) -> Block | None:
    """`cached`: the caller's node has a DNS cache, which it may ask at an address of the node's."""
    if dns and dns.pods:
        ends = pod_ends(dns.pods[:_MOST_PODS], dns_service(view), 53, "UDP")
        return blocked(view, caller, [*ends, *([End(port=53, protocol="UDP")] if cached else [])])
    # With DNS out of sight, only a policy that opens its port to nobody is sure to block it.
    return blocked(view, caller, [End(port=port, protocol="UDP", anyone=True) for port in (53, 5353)])


def _ports(view: View, called: Destination) -> list[int]:
    service = called.service
    if service is None or service.spec.external_name:
        return list(_API_PORTS) if called.ref == API_SERVER else [called.port]
    offered = [each for each in service.spec.ports if called.port in (0, each.port)]
    names = {each.name for each in offered}
    listed = [port.port for each in slices_of(view, service) for port in each.ports if port.name in names]
    targets = [each.target_port or each.port for each in offered]
    return listed or [port for port in targets if isinstance(port, int)] or [called.port]
