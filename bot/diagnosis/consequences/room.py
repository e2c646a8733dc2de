"""Whether the nodes have room for new pods, where the places of the old ones will not do."""

from collections import Counter
from collections.abc import Iterator

from bot.diagnosis.consequences.demand import Demand, demand_of
from bot.diagnosis.consequences.reading import Reader
from bot.diagnosis.consequences.replacement import Replacement
from bot.diagnosis.consequences.specs import NodeTerm, Spec
from bot.model.kinds import NODE, POD, Index
from bot.model.objects.core import Node, Taint
from bot.model.quantities import amount_of, in_thousandths

_ON_NODE = Index(POD, lambda pod: [] if pod.finished else [pod.spec.node_name])
_ZONE = "topology.kubernetes.io/zone"
_CORDON = Taint("node.kubernetes.io/unschedulable", "NoSchedule")
_SCHEDULED = ("cpu", "memory")
_ROOM = "the room on the nodes"


def lack_of_room(reader: Reader, replacement: Replacement, before: Demand, new: Demand) -> str | None:
    view, per_node = reader.view, replacement.workload.kind == "DaemonSet"
    names = sorted({pod.spec.node_name for pod in replacement.old} - {""})
    homes = [node for name in names if (node := view.get(NODE, name))]
    asked = {name: amount for name in _SCHEDULED if (amount := new[f"requests.{name}"])}
    grows = any(amount > before[f"requests.{name}"] for name, amount in asked.items())
    if not grows and (per_node or all(_may_stay(replacement, node) for node in homes)):
        return None
    if not view.sees(NODE) or len(homes) < len(names):
        reader.unread[_ROOM] = "not every node is in sight"
        return None

    sizes = " and ".join(f"{amount_of(name, amount)} of {name}" for name, amount in asked.items())
    pod = f"a pod that requests {sizes}" if sizes else "a new pod"
    if per_node:
        beside_old = not replacement.stopped_first
        full = (node for node in homes if not _places(reader, replacement, node, asked, beside_old))
        return f"node {node.name} has no room for {pod}" if (node := next(full, None)) else None
    stages = [(replacement.wanted, False), *([] if replacement.stopped_first else [(1, True)])]
    for needed, beside_old in stages:
        found = 0
        for node in _candidates(reader, replacement, homes):
            found += _places(reader, replacement, node, asked, beside_old)
            if found >= needed:
                break
        else:
            if found:
                return f"the nodes have room for only {found} of {needed} pods that each request {sizes}"
            return f"no node that it may run on has room for {pod}{' beside the old one' * beside_old}"
    return None


def _places(
    reader: Reader, replacement: Replacement, node: Node, asked: dict[str, int], beside_old: bool
) -> int:
    """How many of the new pods fit, at most."""
    if not asked:
        return replacement.wanted
    if node.status.allocatable is None:
        reader.unread[_ROOM] = f"node {node.name} does not report its size"
        return replacement.wanted
    if not reader.view.sees(POD):
        reader.unread[_ROOM] = "not every pod is in sight"
    taken: Demand = Counter()
    for pod in reader.view.lookup(_ON_NODE, node.name):
        if beside_old or pod.ref not in replacement.old_refs:
            taken += demand_of(pod.spec)
    sizes = {name: in_thousandths(getattr(node.status.allocatable, name)) for name in asked}
    return max(0, min((sizes[name] - taken[f"requests.{name}"]) // each for name, each in asked.items()))


def _candidates(reader: Reader, replacement: Replacement, homes: list[Node]) -> Iterator[Node]:
    """The old pods' nodes come first, so that the others are seldom read."""
    yield from (node for node in homes if _may_stay(replacement, node))
    spec, names = replacement.after.spec, {node.name for node in homes}
    # A claim's volume is taken to reach no further than its zone.
    bound = homes and any(pod.spec.claims for pod in replacement.old)
    zones = {node.metadata.labels.get(_ZONE) for node in homes}
    for node in reader.view.list(NODE):
        reachable = not bound or node.metadata.labels.get(_ZONE) in zones
        welcome = all(_tolerates(spec, taint) for taint in node.spec.taints)
        if node.name not in names and reachable and welcome and _is_open(spec, node) and _selects(spec, node):
            yield node


def _may_stay(replacement: Replacement, node: Node) -> bool:
    """The old pod vouches for its node's labels and taints, unless the patch asks for other nodes."""
    old, new = replacement.before.spec, replacement.after.spec
    moves = (old.node_selector, old.affinity.node_affinity) != (new.node_selector, new.affinity.node_affinity)
    return _is_open(new, node) and (not moves or _selects(new, node))


def _is_open(spec: Spec, node: Node) -> bool:
    down = node.status.condition("Ready").status in ("False", "Unknown")
    return not down and not node.deleting and (not node.spec.unschedulable or _tolerates(spec, _CORDON))


def _selects(spec: Spec, node: Node) -> bool:
    terms = spec.affinity.node_affinity.required.node_selector_terms
    labelled = spec.node_selector.items() <= node.metadata.labels.items()
    return labelled and (not terms or any(_matches(term, node) for term in terms))


def _matches(term: NodeTerm, node: Node) -> bool:
    by_label = (
        each.operator not in ("Gt", "Lt") and each.matches(node.metadata.labels)
        for each in term.match_expressions
    )
    return all(by_label) and all(each.matches({"metadata.name": node.name}) for each in term.match_fields)


def _tolerates(spec: Spec, taint: Taint) -> bool:
    return taint.effect == "PreferNoSchedule" or any(
        each.effect in ("", taint.effect)
        and each.key in ("", taint.key)
        and (each.operator == "Exists" or each.value == taint.value)
        for each in spec.tolerations
    )
