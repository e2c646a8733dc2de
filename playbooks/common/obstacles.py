"""What keeps a failing container from something that it calls. The log only names it; the cluster tells why."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bot.playbook import (
    ENDPOINT_SLICE,
    NAME_RESOLUTION,
    NAMESPACE,
    WORKLOAD_KINDS,
    Kind,
    Link,
    Need,
    Pod,
    Ref,
    View,
    working,
    workload_of,
)
from playbooks.common import cluster_network as network
from playbooks.common.blocked_calls import blocked_call, blocked_lookup
from playbooks.common.call_advice import advice_for
from playbooks.common.call_errors import CallError, Trouble, call_error
from playbooks.common.destinations import Destination, destinations
from playbooks.common.network_policies import NETWORK_POLICY, Block
from playbooks.common.services import DEPENDENCY_KINDS, is_ip, services_named_after

LACKED_KINDS: tuple[Kind[Any], ...] = (
    *WORKLOAD_KINDS,
    *DEPENDENCY_KINDS,
    ENDPOINT_SLICE,
    NAMESPACE,
    NETWORK_POLICY,
)
"""All that a playbook declares under `reads` to call `lacked` or `obstacle`."""

_TURNED_AWAY = {
    Trouble.LOGIN: "cannot log in to {}",
    Trouble.NO_DATABASE: "asks {} for a database that does not exist",
    Trouble.READ_ONLY: "cannot write to {}",
    Trouble.CERTIFICATE: "does not accept the certificate of {}",
    Trouble.NO_SUCH_NAME: "cannot resolve {}",
    Trouble.NO_RESOLVER: "cannot resolve {}",
}
_ON_THE_WAY = (Trouble.TIMEOUT, Trouble.NO_ROUTE, Trouble.REFUSED)


@dataclass(frozen=True)
class Obstacle:
    error: CallError
    destination: Destination | None
    lookup: bool = False  # it is the resolver that fails
    block: Block | None = None
    culprits: tuple[Link, ...] = ()  # what the cluster shows to be at fault
    possible_block: Block | None = None  # most network plugins drop what they block, but some refuse it

    @property
    def words(self) -> str:
        """To follow the workload's name in a title. Of the log, only a host's name is in it."""
        if self.lookup:
            return "cannot resolve names"
        verb = "cannot reach {}" if self.culprits else _TURNED_AWAY.get(self.error.trouble, "cannot reach {}")
        return verb.format(self.destination.name if self.destination else self._unnamed)

    @property
    def _unnamed(self) -> str:
        return "its database" if self.error.usual_port in (3306, 5432, 27017) else "a dependency"

    @property
    def sentence(self) -> str:
        if self.culprits:
            return self.culprits[0].reason
        if self.lookup:
            return "Its name lookups fail"
        said = f"Its calls to {self.destination or self._unnamed} fail: {self.error.trouble.value}"
        if self.possible_block:
            return f"{said}, and {self.possible_block.policies[0].ref} does not allow them"
        return said

    @property
    def advice(self) -> str:
        if self.block:
            return f"If the call is meant to be allowed, add a rule for it to {self.block.policies[0].ref}."
        if self.culprits:
            return "Mend that first. This recovers by itself once it can get through."
        if self.lookup:
            return "Check cluster DNS, and the pod's dnsPolicy and dnsConfig."
        usual = advice_for(self.error.trouble, self.destination)
        if self.possible_block:
            policy = self.possible_block.policies[0].ref
            return f"Some network plugins refuse what a policy blocks, so look at {policy} first. {usual}"
        return usual

    @property
    def need(self) -> Need | None:
        """What it has in common with other callers that fail alike."""
        if self.lookup or self.destination is None:
            return NAME_RESOLUTION if self.lookup else None
        if self.error.trouble.answered:
            return Need(
                "acceptance", f"{self.destination.ref}/{self.error.trouble.name}/{_digest(self.error)}"
            )
        return working(self.destination.ref)

    @property
    def makers(self) -> tuple[Link, ...]:
        """Whatever should have made the Service, or its pods. The longest name first."""
        called = self.destination
        if self.lookup or not called or not (called.missing or (called.backend and not called.backend.pods)):
            return ()
        words = called.ref.name.split("-")
        names = ("-".join(words[:n]) for n in range(len(words), 0, -1))
        reason = f"It cannot reach {called.ref}, which is named after a resource that is failing"
        return tuple(Link(services_named_after(called.ref.namespace, name), reason) for name in names)

    @property
    def links(self) -> tuple[Link, ...]:
        links = [*self.culprits, *([Link(self.need, self.sentence)] if self.need else []), *self.makers]
        backend = self.destination.backend if self.destination else None
        if backend and backend.just_up and not (self.lookup or self.error.trouble.answered):
            reason = f"It has yet to get through to {backend.ref}, which has only just come up"
            links += [Link(working(ref), reason) for ref in backend.workloads]
        return tuple({link.need: link for link in links}.values())


def _digest(error: CallError) -> str:
    """Needs are stored, and a name from a log is not to be."""
    return hashlib.sha256(error.about.encode()).hexdigest()[:8]


def obstacle(view: View, pod: Pod, log: Sequence[str]) -> Obstacle | None:
    error = call_error(tuple(log))
    if error is None:
        return None
    called = destinations(view, workload_of(view, pod), error)
    found = Obstacle(error, called[0] if called else None)
    if error.trouble.answered:
        return found
    if lookup := _lookup_fails(view, pod, found):
        return lookup
    if down := [each for each in called if each.down]:
        return Obstacle(error, down[0], culprits=tuple(link for each in down for link in _backends(each)))
    if not error.at_the_end:
        return None
    if found.destination is None:
        # Only its own pods are named, as when the members of a StatefulSet wait for each other.
        return None if error.addresses else found
    if error.trouble is Trouble.TIMEOUT and (block := blocked_call(view, pod, found.destination)):
        return replace(found, block=block, culprits=(_policy(block, str(found.destination)),))
    in_cluster = error.trouble in _ON_THE_WAY and not found.destination.outside
    if in_cluster and (agents := tuple(_agents(view, pod, str(found.destination)))):
        return replace(found, culprits=agents)
    rejected = error.trouble in (Trouble.REFUSED, Trouble.NO_ROUTE)
    return replace(found, possible_block=blocked_call(view, pod, found.destination) if rejected else None)


def _lookup_fails(view: View, pod: Pod, found: Obstacle) -> Obstacle | None:
    if pod.spec.host_network:
        return None  # it asks its node's resolver, as a rule
    error = found.error
    certain = error.trouble is Trouble.NO_RESOLVER or _name_exists(found)
    if not (certain or error.resolver_may_be_silent):
        return None
    dns = network.cluster_dns(view)
    cache = network.agents_on(view, pod.spec.node_name, network.DNS_CACHE)
    culprits = [_broken(view, each, "cluster DNS") for each in network.failing(view, cache)]
    if dns and dns.down and (dns.pods or certain or view.omits_nothing):
        reason = "It cannot resolve names, and cluster DNS has no working pod"
        culprits += [Link(working(ref), reason) for ref in (*dns.workloads, dns.ref)]
    elif error.resolver_may_be_silent and (block := blocked_lookup(view, pod, dns, cached=bool(cache))):
        return replace(found, lookup=True, block=block, culprits=(_policy(block, "cluster DNS"),))
    elif certain:
        culprits += _agents(view, pod, "cluster DNS")
        culprits += [
            _broken(view, each, "cluster DNS") for each in network.failing(view, dns.pods if dns else ())
        ]
    if not (culprits or (certain and error.at_the_end)):
        return None
    return replace(found, lookup=True, culprits=tuple(culprits))


def _name_exists(found: Obstacle) -> bool:
    """A name that is unknown is the caller's mistake, unless it is that of a Service with an address."""
    called = found.destination
    if found.error.trouble is not Trouble.NO_SUCH_NAME or not (called and called.service) or called.down:
        return False
    service = called.service
    spelt_right = f"{service.name}.{service.namespace}.svc.cluster.local.".startswith(f"{called.host}.")
    return spelt_right and is_ip(service.spec.cluster_ip)


def _backends(called: Destination) -> Iterator[Link]:
    refs: tuple[Ref, ...] = (*(called.backend.workloads if called.backend else ()), called.ref)
    return (Link(working(ref), f"It cannot reach {called.ref}, which has no working pod") for ref in refs)


def _policy(block: Block, called: str) -> Link:
    policy = block.policies[0].ref
    return Link(working(policy), f"It cannot reach {called}, and {policy} does not allow the call")


def _agents(view: View, pod: Pod, called: str) -> Iterator[Link]:
    for role in (network.SERVICE_PROXY, network.NETWORK_PLUGIN):
        for agent in network.failing(view, network.agents_on(view, pod.spec.node_name, role)):
            if agent.ref != pod.ref:
                yield _broken(view, agent, called)


def _broken(view: View, part: Pod, called: str) -> Link:
    workload = workload_of(view, part)
    return Link(
        working(workload), f"It cannot reach {called}, and {workload} fails on node {part.spec.node_name}"
    )
