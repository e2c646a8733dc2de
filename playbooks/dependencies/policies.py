"""A NetworkPolicy that blocks a call which a failing workload is seen to time out on."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from bot.playbook import Code, Finding, Ref, Selector, View, commands, listing
from playbooks.common.destinations import API_SERVER
from playbooks.common.network_policies import Block, NetworkPolicy, Peer, Rule
from playbooks.dependencies.clients import Client, Clients

POLICY_BLOCKS = Code(
    "network-policy-blocks",
    about="A failing workload's calls time out, and no NetworkPolicy that applies allows them.",
    evidence="The timeout in its log, and the egress or ingress rules held against that address and port.",
    hold=timedelta(minutes=10),
    clear=timedelta(minutes=10),
    depth=12,
)


def findings(view: View, clients: Sequence[Client]) -> Iterator[Finding]:
    by_policy: dict[Ref, list[tuple[Client, Block]]] = {}
    for client in clients:
        if block := client.obstacle.block:
            by_policy.setdefault(block.policies[0].ref, []).append((client, block))
    for policy, blocked in by_policy.items():
        yield _finding(Clients(view, [client for client, _ in blocked]), policy, blocked[0][1])


def _finding(clients: Clients, policy: Ref, block: Block) -> Finding:
    lead, way = clients.lead, block.direction.lower()
    called = listing(dict.fromkeys(map(_called, clients.members)), 3)
    port = f"{block.end.protocol} port {block.end.port}" if block.end.port else "the port that it calls"
    destination = lead.obstacle.destination
    return Finding(
        code=POLICY_BLOCKS.name,
        subject=policy,
        severity=clients.severity,
        title=f"NetworkPolicy {policy.name} blocks {listing((each.subject.name for each in clients.members), 3)}",
        summary=f"{policy} does not allow {way} from {clients.names} to {called}, so the calls time out.",
        since=clients.since,
        hold=clients.hold,
        evidence=(
            f"No {way} rule allows {lead.subject} to reach {_called(lead)} on {port}",
            *(_described(each, block.direction) for each in block.policies[:4]),
        ),
        excerpts=clients.excerpts,
        commands=(commands.command(clients.view, "describe", "networkpolicy", namespace=policy.namespace),),
        advice=f"If the call is meant to be allowed, add an {way} rule for just that peer and {port}. "
        + _hint(lead.obstacle.lookup, destination is not None and destination.ref == API_SERVER),
        no_fix="Only the policy's owner knows whether this traffic is meant to pass.",
        denies=(*clients.effects, *clients.passage),
    )


def _called(client: Client) -> str:
    return "cluster DNS" if client.obstacle.lookup else str(client.obstacle.destination)


def _hint(lookup: bool, api: bool) -> str:
    if lookup:
        return "DNS needs the same port over TCP too."
    if api:
        return (
            "A rule must name the API server's own addresses and port, not those of the kubernetes Service."
        )
    return "Rules see the pod's port, not the Service's."


def _described(policy: NetworkPolicy, direction: str) -> str:
    allowed = "; ".join(map(_allowed, policy.rules(direction)[:4])) or f"no {direction.lower()}"
    return f"{policy.ref} applies, and allows {allowed}"


def _allowed(rule: Rule) -> str:
    ports = listing(f"{each.port or 'all'}/{each.protocol}" for each in rule.ports) or "any port"
    return f"{ports} for {listing(map(_peer, (*rule.to, *rule.sources)), 3) or 'any peer'}"


def _peer(peer: Peer) -> str:
    if peer.ip_block:
        return peer.ip_block.cidr + (
            f" except {listing(peer.ip_block.excepted)}" if peer.ip_block.excepted else ""
        )
    parts = {"pods": peer.pod_selector, "namespaces": peer.namespace_selector}
    return " in ".join(_selected(noun, selector) for noun, selector in parts.items() if selector)


def _selected(noun: str, selector: Selector) -> str:
    terms = [f"{key}={value}" for key, value in selector.match_labels.items()]
    terms += [
        f"{each.key} {each.operator} {'/'.join(each.values)}".strip() for each in selector.match_expressions
    ]
    return f"{noun} with {','.join(terms)}" if terms else f"all {noun}"
