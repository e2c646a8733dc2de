"""The workloads that lose pods to a node that is down or under pressure."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from bot.playbook import (
    NODE,
    PODS_BY_NODE,
    STATEFUL_SET,
    WORKLOAD_KINDS,
    Code,
    Finding,
    Node,
    Playbook,
    Pod,
    Ref,
    Severity,
    Trigger,
    View,
    Workload,
    commands,
    count,
    listing,
    workload_of,
)
from playbooks.common.nodes import bound_to_node, excuse_for, is_down
from playbooks.nodes.not_ready import down_since
from playbooks.nodes.pressure import PRESSURE, evicted_from, pressed_since, pressures

ON_LOST_NODE = Code(
    "workload-on-lost-node",
    about="A workload has pods on a node that is not ready, or evicted by a node under pressure.",
    evidence="Its pods on that node, and how many of its pods are ready.",
    # Above the causes within a workload, which a lost replica must not explain away.
    depth=66,
)


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    node = view.get(NODE, ref.name)
    if node is None:
        return
    if is_down(node):
        pods = [p for p in view.lookup(PODS_BY_NODE, node.name) if not p.finished and not bound_to_node(p)]
    else:
        pods = evicted_from(view, node) if pressures(node) else []
    by_workload: dict[Ref, list[Pod]] = {}
    for pod in pods:
        by_workload.setdefault(workload_of(view, pod), []).append(pod)
    for subject, lost in by_workload.items():
        yield _finding(view, node, subject, lost)


def _finding(view: View, node: Node, subject: Ref, lost: Sequence[Pod]) -> Finding:
    workload, down = view.resolve(subject), is_down(node)
    evidence = [f"{'On' if down else 'Evicted from'} {node.name}: {listing(pod.name for pod in lost)}"]
    severity: Severity = "warning"
    advice = "Start with the node."
    if isinstance(workload, Workload):
        evidence.append(f"{workload.ready} of {count(workload.desired, 'pod')} ready")
        if workload.ready >= workload.desired and all(pod.deleting or pod.finished for pod in lost):
            severity, advice = "info", "Its pods have been replaced, so it needs nothing."
        elif workload.desired and not workload.ready:
            severity = "critical"
    if down and subject.kind_id == STATEFUL_SET.id and severity != "info":
        advice = "A StatefulSet's pod is replaced only once its node is back, or is declared out of service."
    state = "not ready" if down else "under pressure"
    return Finding(
        code=ON_LOST_NODE.name,
        subject=subject,
        severity=severity,
        title=f"{subject.name} lost pods on node {node.name}",
        summary=f"{subject} lost {count(len(lost), 'pod')} on node {node.name}, which is {state}.",
        since=down_since(node) if down else pressed_since(node),
        sudden=down,
        evidence=tuple(evidence),
        commands=(commands.command(view, "get", "pods", "-o", "wide", namespace=subject.namespace),),
        advice=advice,
        no_fix="A pod is never force-deleted: it may still be running, and two copies could corrupt its data."
        if down
        else "Its pods are gone already. Only relief for the node keeps that from happening again.",
        blames=(node.ref,),
        hold=_hold(view, node),
    )


def _hold(view: View, node: Node) -> timedelta | None:
    """That of the node's own finding, so that an effect never alerts before its cause."""
    if not is_down(node):
        return PRESSURE.hold
    return excuse.hold if (excuse := excuse_for(view, node)) else None


PLAYBOOK = Playbook(
    "lost-workloads",
    (ON_LOST_NODE,),
    (Trigger(NODE, lambda node: node.ref if is_down(node) or pressures(node) else None),),
    _diagnose,
    reads=WORKLOAD_KINDS,
)
