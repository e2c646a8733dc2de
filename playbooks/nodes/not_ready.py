"""Nodes that are not ready. All with one complaint are judged at once, since a whole zone can fail."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from bot.playbook import (
    NODE,
    POD,
    PODS_BY_NODE,
    Code,
    Finding,
    Index,
    Link,
    Need,
    Node,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    commands,
    count,
    listing,
    parent_of,
)
from playbooks.common.nodes import excuse_for, is_control_plane, is_down, is_network_plugin
from playbooks.common.quoting import quote
from playbooks.nodes.complaints import NO_NETWORK, SILENT, complaint_of
from playbooks.nodes.signing_requests import CLIENT_REQUESTS, SIGNING_REQUEST, awaits_client_certificate

NOT_READY = Code(
    "node-not-ready",
    about="A node is not ready. One that is joining, leaving, cordoned or being updated gets longer.",
    evidence="Its Ready condition, its taints and annotations, and its network plugin's pod.",
    depth=5,
)

_DOWN = Index(NODE, lambda node: [complaint_of(node).name] if is_down(node) else [])
_FEWEST_IN_OUTAGE = 3
_GAP_BETWEEN_OUTAGES = timedelta(minutes=10)
_KEEP_QUORUM = (
    "It may hold an etcd member: reboot or drain no other control plane node meanwhile, and replace this one "
    "only by your distribution's procedure."
)


def down_since(node: Node) -> datetime | None:
    return node.status.condition("Ready").last_transition_time


def _select(node: Node) -> Ref | None:
    return NODE.ref(f"({complaint_of(node).name})") if is_down(node) else None


def _diagnose(view: View, complaint: Ref) -> Iterator[Finding]:
    nodes = view.lookup(_DOWN, complaint.name.strip("()"))
    excused = {node.name for node in nodes if excuse_for(view, node)}
    for alike in ([n for n in nodes if n.name in excused], [n for n in nodes if n.name not in excused]):
        for outage in _outages(alike):
            for node in outage:
                yield _finding(view, node, outage if _has_one_cause(outage) else [node])


def _has_one_cause(outage: Sequence[Node]) -> bool:
    """Two machines may fail by chance, but all nodes have their network plugin from one installation."""
    return len(outage) >= _FEWEST_IN_OUTAGE or complaint_of(outage[0]) is NO_NETWORK


def _outages(nodes: Sequence[Node]) -> list[list[Node]]:
    """Split by time, so that a node that has long been dead does not hide a new outage."""
    outages: list[list[Node]] = []
    previous = None
    for moment, node in sorted(((m, n) for n in nodes if (m := down_since(n))), key=lambda pair: pair[0]):
        if previous is None or moment - previous > _GAP_BETWEEN_OUTAGES:
            outages.append([])
        outages[-1].append(node)
        previous = moment
    return [*outages, [node for node in nodes if down_since(node) is None]]


def _finding(view: View, node: Node, outage: Sequence[Node]) -> Finding:
    complaint, excuse, many = complaint_of(node), excuse_for(view, node), len(outage) > 1
    plugins = _failing_network_pods(view, node) if complaint is NO_NETWORK else []
    locked_out = complaint is SILENT and awaits_client_certificate(view, node.name)
    evidence = [
        quote(node.status.condition("Ready")),
        *(f"The network plugin's {pod.ref} is not ready" for pod in plugins),
        *(["Its kubelet's request for a client certificate is pending"] if locked_out else []),
        *([excuse.fact] if excuse else []),
        *(_extent(outage) if many else ()),
        *(["It is a control plane node"] if is_control_plane(node) else []),
    ]
    return Finding(
        code=NOT_READY.name,
        subject=node.ref,
        severity="critical" if many or is_control_plane(node) else "warning",
        title=f"Node {node.name} is not ready",
        shared_title=f"{len(outage):,} nodes are not ready",
        summary=f"{node.ref} is not ready: {complaint.meaning}.",
        since=down_since(node),
        sudden=True,
        evidence=tuple(evidence),
        commands=(
            commands.describe(view, node.ref),
            commands.command(view, "get", "pods", "-A", "--field-selector", f"spec.nodeName={node.name}"),
        ),
        advice=f"{complaint.advice} {_KEEP_QUORUM}" if is_control_plane(node) else complaint.advice,
        no_fix="The fault is on the machine, out of the bot's reach. It never deletes a Node or force-deletes "
        "a pod: a node that is only cut off may still be running its pods.",
        blames=(
            *map(parent_of, plugins),
            *([CLIENT_REQUESTS] if locked_out else []),
        ),
        shares=(_same_outage(node, outage),) if many else (),
        hold=excuse.hold if excuse else None,
    )


def _same_outage(node: Node, outage: Sequence[Node]) -> Link:
    need = Need("node-outage", f"{complaint_of(node).name} {down_since(outage[0])}")
    since = down_since(node)
    return Link(need, "It failed in the same way, at about the same time.", since.timestamp() if since else 0)


def _extent(outage: Sequence[Node]) -> Iterator[str]:
    yield f"{count(len(outage), 'node')} fail in the same way: {listing(node.name for node in outage)}"
    zones = {node.metadata.labels.get("topology.kubernetes.io/zone") for node in outage}
    if len(zones) == 1 and (zone := zones.pop()):
        yield f"All of them are in zone {zone}"


def _failing_network_pods(view: View, node: Node) -> list[Pod]:
    return [pod for pod in view.lookup(PODS_BY_NODE, node.name) if not pod.ready and is_network_plugin(pod)]


PLAYBOOK = Playbook("nodes", (NOT_READY,), (Trigger(NODE, _select),), _diagnose, reads=(POD, SIGNING_REQUEST))
