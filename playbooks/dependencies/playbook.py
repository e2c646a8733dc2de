"""Looks at all failing workloads together, since only that shows what they have in common."""

from collections.abc import Iterator

from bot.playbook import (
    ENDPOINT_SLICE,
    NODE,
    POD,
    SERVICE,
    WORKLOAD_KINDS,
    Finding,
    Playbook,
    Ref,
    Trigger,
    View,
    troubled,
)
from playbooks.common.cluster_network import cluster_dns, is_dns_service
from playbooks.common.obstacles import LACKED_KINDS
from playbooks.dependencies import dns, policies, shared_destinations
from playbooks.dependencies.clients import Clients, failing_clients, may_be_failing

_EVERY_CLIENT = POD.ref("(failing clients)")


def _diagnose(view: View, _: Ref) -> Iterator[Finding]:
    clients = failing_clients(view)
    yield from policies.findings(view, clients)
    resolving = [each for each in clients if each.obstacle.lookup and not each.obstacle.block]
    if len(resolving) > 1 and not _dns_is_down(view):
        yield dns.lookups_fail(Clients(view, resolving))
    calling = [each for each in clients if shared_destinations.is_unexplained(view, each)]
    yield from shared_destinations.findings(view, calling)


def _dns_is_down(view: View) -> bool:
    """Its pods' own finding says more."""
    found = cluster_dns(view)
    return found is not None and found.down and bool(found.pods)


def _diagnose_dns(view: View, ref: Ref) -> Iterator[Finding]:
    service = view.get(SERVICE, ref.name, ref.namespace)
    if service and (found := dns.unavailable(view, service)):
        yield found


DEPENDENCIES = Playbook(
    "dependencies",
    codes=(
        shared_destinations.UNREACHABLE,
        shared_destinations.REJECTS,
        policies.POLICY_BLOCKS,
        dns.LOOKUPS_FAIL,
    ),
    triggers=(Trigger(POD, lambda pod: _EVERY_CLIENT if may_be_failing(pod) else None, only=troubled),),
    diagnose=_diagnose,
    reads=(*LACKED_KINDS, NODE),
    checks=("logs",),
)
DNS = Playbook(
    "cluster-dns",
    codes=(dns.DNS_UNAVAILABLE,),
    triggers=(Trigger(SERVICE, lambda service: service.ref if is_dns_service(service) else None),),
    diagnose=_diagnose_dns,
    reads=(*WORKLOAD_KINDS, ENDPOINT_SLICE, NODE),
)
