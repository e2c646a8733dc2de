"""Whether NetworkPolicies let a pod's call through. What cannot be told counts as allowed."""

import ipaddress
from collections.abc import Sequence

from msgspec import Struct, field

from bot.playbook import NAMESPACE, ManagedObject, Pod, Selector, Service, Shape, View, define


class IpBlock(Shape):
    cidr: str = ""
    excepted: tuple[str, ...] = field(default=(), name="except")


class Peer(Shape):
    pod_selector: Selector | None = None
    namespace_selector: Selector | None = None
    ip_block: IpBlock | None = None


class PolicyPort(Shape):
    protocol: str = "TCP"
    port: int | str | None = None
    end_port: int = 0


class Rule(Shape):
    ports: tuple[PolicyPort, ...] = ()
    to: tuple[Peer, ...] = ()
    sources: tuple[Peer, ...] = field(default=(), name="from")


class PolicySpec(Shape):
    pod_selector: Selector = field(default_factory=Selector)
    policy_types: tuple[str, ...] = ()
    ingress: tuple[Rule, ...] = ()
    egress: tuple[Rule, ...] = ()


class NetworkPolicy(ManagedObject):
    spec: PolicySpec = field(default_factory=PolicySpec)

    def rules(self, direction: str) -> tuple[Rule, ...]:
        return self.spec.egress if direction == "Egress" else self.spec.ingress

    def isolates(self, pod: Pod, direction: str) -> bool:
        types = self.spec.policy_types or ("Ingress", *(["Egress"] if self.spec.egress else []))
        selected = self.spec.pod_selector.matches(pod.metadata.labels)
        return direction in types and selected and not pod.spec.host_network


NETWORK_POLICY = define("networking.k8s.io/v1", "NetworkPolicy", NetworkPolicy)


class End(Struct, frozen=True):
    """One end of a connection as policies see it: after a Service's address and port have been translated."""

    pod: Pod | None = None
    ip: str = ""
    port: int = 0  # zero if not known
    anyone: bool = False  # it cannot be seen, so any peer may match it
    protocol: str = "TCP"


class Block(Struct, frozen=True):
    direction: str  # "Egress" or "Ingress"
    policies: tuple[NetworkPolicy, ...]  # all that select the pod, the likeliest to need the rule first
    end: End


def pod_ends(pods: Sequence[Pod], service: Service | None, port: int, protocol: str = "TCP") -> list[End]:
    offered = [each for each in (service.spec.ports if service else ()) if each.protocol == protocol]
    mapped = [each for each in offered if each.port == port or (not port and len(offered) == 1)]
    headless = service is not None and service.spec.cluster_ip == "None" and port
    target = (mapped[0].target_port or mapped[0].port) if mapped and not headless else port
    return [End(pod, pod.status.pod_ip, _number(pod, target), protocol=protocol) for pod in pods]


def blocked(view: View, caller: Pod, ends: Sequence[End]) -> Block | None:
    """Only if the call can get to none of the ends."""
    blocks = []
    for end in ends:
        block = _block(view, "Egress", caller, end, end)
        # Traffic from a node's own network has no pod for a selector to match, and plugins differ on it.
        if not block and end.pod and not caller.spec.host_network:
            block = _block(view, "Ingress", end.pod, End(caller, caller.status.pod_ip), end)
        if not block:
            return None
        blocks.append(block)
    return blocks[0] if blocks else None


def _block(view: View, direction: str, pod: Pod, other: End, called: End) -> Block | None:
    policies = [each for each in view.list(NETWORK_POLICY, pod.namespace) if each.isolates(pod, direction)]
    for rule in (rule for each in policies for rule in each.rules(direction)):
        peers = rule.to if direction == "Egress" else rule.sources
        admits = not peers or other.anyone or any(_admits(view, peer, other, pod.namespace) for peer in peers)
        if admits and (not rule.ports or _opens(rule, called)):
            return None

    def likelihood(policy: NetworkPolicy) -> tuple[bool, bool, bool, float]:
        rules, created = policy.rules(direction), policy.metadata.creation_timestamp
        for_the_port = any(_opens(rule, called) for rule in rules)
        for_this_pod = policy.spec.pod_selector != Selector()
        return for_the_port, for_this_pod, not rules, created.timestamp() if created else 0

    return (
        Block(direction, tuple(sorted(policies, key=likelihood, reverse=True)), called) if policies else None
    )


def _opens(rule: Rule, end: End) -> bool:
    for each in rule.ports:
        if each.protocol != end.protocol:
            continue
        if each.port is None or (not end.port and each.port != 53):
            return True
        first = _number(end.pod, each.port)
        if first and first <= end.port <= (each.end_port or first):
            return True
    return False


def _admits(view: View, peer: Peer, end: End, home: str) -> bool:
    if peer.ip_block:
        excepted = any(_within(end.ip, each) for each in peer.ip_block.excepted)
        return not end.ip or (_within(end.ip, peer.ip_block.cidr) and not excepted)
    if end.pod is None or (peer.pod_selector and not peer.pod_selector.matches(end.pod.metadata.labels)):
        return False
    if peer.namespace_selector is None:
        return end.pod.namespace == home
    selector, namespace = peer.namespace_selector, view.get(NAMESPACE, end.pod.namespace)
    labels = {"kubernetes.io/metadata.name": end.pod.namespace}
    keys = {*selector.match_labels, *(each.key for each in selector.match_expressions)}
    if namespace is None and keys - labels.keys():
        return True
    return selector.matches(labels | (namespace.metadata.labels if namespace else {}))


def _within(ip: str, cidr: str) -> bool:
    try:
        return ipaddress.ip_address(ip) in ipaddress.ip_network(cidr, strict=False)
    except ValueError:
        return False


def _number(pod: Pod | None, port: int | str) -> int:
    if isinstance(port, int) or port.isdecimal():
        return int(port)
    containers = (*pod.spec.containers, *pod.spec.init_containers) if pod else ()
    return next((each.container_port for c in containers for each in c.ports if each.name == port), 0)
