"""Whether the nodes have room for new pods, where the places of the old ones will not do."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from bot.diagnosis.consequences.demand import Demand, demand_of
from bot.diagnosis.consequences.placement import reach_of_volume, rivalry, takes_back, welcomes
from bot.diagnosis.consequences.reading import Reader
from bot.diagnosis.consequences.replacement import Replacement
from bot.model.kinds import NODE, POD, Index
from bot.model.objects.core import Node
from bot.model.quantities import amount_of, in_thousandths

_ON_NODE = Index(POD, lambda pod: [] if pod.finished else [pod.spec.node_name])
_SCHEDULED = ("cpu", "memory")
_ROOM = "the room on the nodes"


class _Need(Struct, frozen=True):
    """Pods that must find a place at the same time."""

    pods: int
    homes: list[Node]  # of the pods that they replace
    beside_old: bool = False
    among: str | None = None  # the one namespace whose pods are counted


def lack_of_room(reader: Reader, replacement: Replacement, before: Demand, new: Demand) -> str | None:
    view, per_node = reader.view, replacement.workload.kind == "DaemonSet"
    names = sorted({pod.spec.node_name for pod in replacement.old} - {""})
    homes = [node for name in names if (node := view.get(NODE, name))]
    asked = {name: amount for name in _SCHEDULED if (amount := new[f"requests.{name}"])}
    grows = any(amount > before[f"requests.{name}"] for name, amount in asked.items())
    fits_back = not grows and (per_node or all(takes_back(reader, replacement, node) for node in homes))
    if replacement.adds and (asked or rivalry(replacement)):
        fits_back = False
    among = None
    if fits_back:
        if replacement.stopped_first or not homes:
            return None
        # A surge that finds no room stops no pod, so only a lack that is in sight withholds the plan.
        # Nor is it worth listing every pod of the cluster at the click.
        reader, among = Reader(view), replacement.workload.namespace if view.can_check_now else None
    if not view.sees(NODE) or len(homes) < len(names):
        reader.unread[_ROOM] = "not every node is in sight"
        return None

    first = _Need(1, homes, not replacement.stopped_first, among)
    if per_node:
        full = (node for node in homes if not _places(reader, replacement, node, asked, first))
        return f"node {node.name} has no room for {_pod(asked)}" if (node := next(full, None)) else None
    surge = [] if replacement.stopped_first else [first]
    for need in (*([] if fits_back else _needs(replacement, homes)), *surge):
        found = 0
        for node in _candidates(reader, replacement, need.homes):
            found += _places(reader, replacement, node, asked, need)
            if found >= need.pods:
                break
        else:
            return _in_words(replacement, need, found, asked)
    return None


def _needs(replacement: Replacement, homes: list[Node]) -> list[_Need]:
    """Each pod of a StatefulSet has to follow a volume of its own."""
    if replacement.workload.kind != "StatefulSet" or not replacement.has_claims or not homes:
        return [_Need(replacement.wanted, homes)]
    on_node = Counter(pod.spec.node_name for pod in replacement.old)
    groups: dict[str, list[Node]] = {}
    for node in homes:
        groups.setdefault(reach_of_volume(node), []).append(node)
    return [_Need(sum(on_node[node.name] for node in nodes), nodes) for nodes in groups.values()]


def _candidates(reader: Reader, replacement: Replacement, homes: list[Node]) -> Iterator[Node]:
    """The old pods' nodes come first, so that the others are seldom read."""
    yield from (node for node in homes if takes_back(reader, replacement, node))
    names, reaches = {node.name for node in homes}, set(map(reach_of_volume, homes))
    # A volume that pods of several nodes share is no local disk.
    free = not replacement.has_claims or not homes or (len(homes) > 1 and reaches == names)
    for node in reader.view.list(NODE):
        reachable = free or reach_of_volume(node) in reaches
        if node.name not in names and reachable and welcomes(replacement.after.spec, node):
            yield node


def _places(reader: Reader, replacement: Replacement, node: Node, asked: dict[str, int], need: _Need) -> int:
    """How many of the new pods fit, at most."""
    is_rival = rivalry(replacement)
    if not asked and not is_rival:
        return replacement.wanted
    if not reader.view.sees(POD, need.among):
        reader.unread[_ROOM] = "not every pod is in sight"
    staying = [
        pod
        for pod in reader.view.lookup(_ON_NODE, node.name, need.among)
        if pod.ref not in replacement.old_refs or (need.beside_old and not pod.deleting)
    ]
    most = int(not any(map(is_rival, staying))) if is_rival else replacement.wanted
    if not asked or not most:
        return most
    if node.status.allocatable is None:
        reader.unread[_ROOM] = f"node {node.name} does not report its size"
        return most
    taken: Demand = sum((demand_of(pod.spec) for pod in staying), Counter())
    sizes = {name: in_thousandths(getattr(node.status.allocatable, name)) for name in asked}
    fitting = ((sizes[name] - taken[f"requests.{name}"]) // each for name, each in asked.items())
    return max(0, min(most, *fitting))


def _in_words(replacement: Replacement, need: _Need, found: int, asked: dict[str, int]) -> str:
    if found:
        words = f"the nodes have room for only {found} of {need.pods} pods, each {_pod(asked)}"
    else:
        words = (
            f"no node that it may run on has room for {_pod(asked)}{' beside the old one' * need.beside_old}"
        )
    if rivalry(replacement):
        words += "; its anti-affinity or host port allows one pod to a node"
    if replacement.has_claims:
        words += "; only nodes that its volume is known to reach count"
    return words


def _pod(asked: dict[str, int]) -> str:
    sizes = " and ".join(f"{amount_of(name, amount)} of {name}" for name, amount in asked.items())
    return f"a pod that requests {sizes}" if sizes else "a new pod"
