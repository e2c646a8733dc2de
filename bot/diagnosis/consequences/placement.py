"""Which nodes may take a new pod, whatever room they have."""

from collections.abc import Callable

from bot.diagnosis.consequences.reading import Reader
from bot.diagnosis.consequences.replacement import Replacement
from bot.diagnosis.consequences.specs import NodeTerm, Spec
from bot.model.objects.core import Node, Taint
from bot.model.objects.pods import Pod

_HOST = "kubernetes.io/hostname"
_ZONE = "topology.kubernetes.io/zone"
_ROLE = "node-role.kubernetes.io/"
_CORDON = Taint("node.kubernetes.io/unschedulable", "NoSchedule")


def welcomes(spec: Spec, node: Node) -> bool:
    tolerated = all(_tolerates(spec, taint) for taint in node.spec.taints)
    return tolerated and _is_open(spec, node) and _selects(spec, node)


def takes_back(reader: Reader, replacement: Replacement, node: Node) -> bool:
    """The old pod vouches for its node's labels and role, but not for taints, which come and go."""
    old, new = replacement.before.spec, replacement.after.spec
    moves = (old.node_selector, old.affinity.node_affinity) != (new.node_selector, new.affinity.node_affinity)
    if not _is_open(new, node) or (moves and not _selects(new, node)):
        return False
    taints = [
        each for each in node.spec.taints if not each.key.startswith(_ROLE) and not _tolerates(new, each)
    ]
    if not taints:
        return True
    # Admission adds tolerations that the template does not show.
    admitted = reader.spec_of(next(pod for pod in replacement.old if pod.spec.node_name == node.name))
    return admitted is None or all(_tolerates(admitted, taint) for taint in taints)


def reach_of_volume(node: Node) -> str:
    """A claim's volume is taken to reach no further than its zone. Without zones, it may be a local disk."""
    return node.metadata.labels.get(_ZONE) or node.name


def rivalry(replacement: Replacement) -> Callable[[Pod], bool] | None:
    """Where a node takes only one of the workload's pods, the test for a pod that holds that place."""
    after, namespace = replacement.after, replacement.workload.namespace
    selectors = [
        term.label_selector
        for term in after.spec.affinity.pod_anti_affinity.required
        if term.topology_key == _HOST
        and term.label_selector
        and term.label_selector.matches(after.metadata.labels)
        and namespace in (term.namespaces or [namespace])
        and not term.match_label_keys  # these keep only pods of one revision apart
    ]
    same_port = after.spec.host_ports & replacement.before.spec.host_ports
    if not selectors and not same_port:
        return None

    own = replacement.old_refs | {pod.ref for pod in replacement.beside}

    def is_rival(pod: Pod) -> bool:
        repelled = pod.namespace == namespace and any(each.matches(pod.metadata.labels) for each in selectors)
        return repelled or (bool(same_port) and pod.ref in own)

    return is_rival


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
