"""Which of selector, affinity, taint or cordon really keeps a pod off the nodes.

The scheduler names only the first filter that each node fails, and some versions name no taint.
"""

import difflib
from collections.abc import Sequence

from msgspec import Struct

from bot.playbook import NODE, Node, Pod, View, count, listing
from playbooks.common.nodes import is_down, shortages
from playbooks.workloads.placement import Demand, Placement, placement_of

_OF_CONDITIONS = tuple(
    f"node.kubernetes.io/{name}"
    for name in (
        "not-ready",
        "unreachable",
        "disk-pressure",
        "memory-pressure",
        "pid-pressure",
        "network-unavailable",
    )
)
_CORDON = "node.kubernetes.io/unschedulable"
_CONTROL_PLANE = "node-role.kubernetes.io/"
_CORRECT_IT = (
    "Correct what the pod asks for, or add such nodes. Label a node only if it really is what the label says."
)


class Exclusion(Struct, frozen=True):
    troubled: Sequence[Node]  # they would take the pod if they were well
    topic: str = ""  # as in the scheduler's reasons; empty where some node is open to the pod
    why: str = ""
    evidence: tuple[str, ...] = ()
    advice: str = ""


def exclusion_of(view: View, pod: Pod, counted: int | None) -> Exclusion | None:
    """`counted` is the scheduler's number of nodes. None unless all of those can be seen."""
    nodes = view.list(NODE)
    if not nodes or len(nodes) < (counted or 0) or (placement := placement_of(view, pod)) is None:
        return None
    selected = [node for node in nodes if placement.selects(node)]
    if not selected:
        return _unmatched(placement, nodes)
    tolerated = [node for node in selected if not _own_taints(placement, node)]
    troubled = [node for node in tolerated if _trouble(node)]
    asked = listing(map(str, placement.choices[0]), 3) if len(selected) < len(nodes) else ""
    if any(not _trouble(node) and not node.spec.unschedulable for node in tolerated):
        return Exclusion(troubled)
    if troubled:
        topic, blocked, state = "node-trouble", troubled, listing(dict.fromkeys(map(_trouble, troubled)))
    elif tolerated:
        topic, blocked, state = "cordon", tolerated, "cordoned"
    else:
        taints = sorted(
            {each for node in selected for each in _own_taints(placement, node)}, key=_reserved_last
        )
        topic, blocked, state = "taint", selected, f"tainted {listing(taints, 3)}, which it does not tolerate"
    which = f"that matches its {asked}" if asked else "that it could use" if tolerated else "of the cluster"
    names = listing((node.name for node in blocked), 3)
    if len(blocked) < len(selected) and asked:
        which += ", and whose taints it tolerates,"
    return Exclusion(troubled, topic, f"every node {which} is {state} ({names})")


def _trouble(node: Node) -> str:
    if is_down(node):
        return "not ready"
    if node.status.condition("NetworkUnavailable").true:
        return "without a pod network"
    return next((f"under {each.removesuffix('Pressure').lower()} pressure" for each in shortages(node)), "")


def _own_taints(placement: Placement, node: Node) -> list[str]:
    """Not those that only mirror a cordon, or a condition that the node shows."""
    mirrors = (_CORDON,) if node.spec.unschedulable else ()
    return [
        t
        for t in placement.untolerated(node)
        if t not in (*mirrors, *(_OF_CONDITIONS if _trouble(node) else ()))
    ]


def _reserved_last(taint: str) -> tuple[bool, str]:
    return taint.startswith(_CONTROL_PLANE), taint


def _unmatched(placement: Placement, nodes: Sequence[Node]) -> Exclusion:
    def unmet(choice: Sequence[Demand]) -> list[Demand]:
        return [demand for demand in choice if not any(map(demand.met_by, nodes))]

    choice = min(placement.choices, key=lambda each: len(unmet(each)))
    if demands := unmet(choice):
        why = f"no node matches its {listing(map(str, demands), 3)}"
    else:
        demands, why = choice, f"no one node matches all of its {listing(map(str, choice), 4)}"
    return Exclusion((), "selector", why, tuple(_on_offer(each, nodes) for each in demands[:3]), _CORRECT_IT)


def _on_offer(demand: Demand, nodes: Sequence[Node]) -> str:
    labels = [node.metadata.labels for node in nodes]
    if values := sorted({each[demand.key] for each in labels if demand.key in each}):
        return f"The nodes have {demand.key}: {listing(value or '(empty)' for value in values)}"
    near = difflib.get_close_matches(demand.key, sorted({key for each in labels for key in each}), 1, 0.8)
    return f"None of {count(len(nodes), 'node')} has the label {demand.key}" + "".join(
        f", but some have {n}" for n in near
    )
