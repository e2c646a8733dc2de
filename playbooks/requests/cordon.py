"""Keeps new pods off a node, or lets them on again."""

from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import (
    CLUSTER_VERSION,
    NODE,
    PODS_BY_NODE,
    Change,
    Fix,
    Node,
    NoFix,
    Plan,
    Ref,
    View,
    Write,
    listing,
    patch,
)
from playbooks.common.drains import blocked_drain, declared_drain
from playbooks.common.nodes import MACHINE_CONFIG, bound_to_node, shortages
from playbooks.common.requests import existing

_CORDON, _UNCORDON = "request-cordon", "request-uncordon"
_FIELD = "/spec/unschedulable"
_SETTLE = timedelta(seconds=20)


def cordon(view: View, subject: Ref, _: int) -> Plan:
    node = existing(view, NODE, subject)
    if node.spec.unschedulable:
        raise NoFix(f"{subject} is already cordoned, so this would change nothing.")
    losses = tuple(_last_of_its_sort(view, node))
    notes = [*losses, "Its pods keep running. This is no drain."]
    if f"{MACHINE_CONFIG}currentConfig" in node.metadata.annotations:
        notes.append("Temporary: the machine config operator may uncordon it when it next updates the node.")
    return Plan(
        _CORDON,
        f"Cordon {subject}",
        subject,
        (patch(node, Change(_FIELD, None, True)),),
        risk="high" if losses else "low",
        notes=tuple(notes),
        losses=losses,
    )


def uncordon(view: View, subject: Ref, _: int) -> Plan:
    node = existing(view, NODE, subject)
    if not node.spec.unschedulable:
        raise NoFix(f"{subject} is not cordoned, so this would change nothing.")
    _leave_to_its_drain(view, subject)
    if not node.ready:
        raise NoFix(f"{subject} is not ready. Uncordon it once it is, or it takes pods whenever it flaps.")
    losses = tuple(_doubts(view, node))
    taints = [
        f"It keeps the taint {key}, so only pods that tolerate that come." for key in sorted(_taints(node))
    ]
    return Plan(
        _UNCORDON,
        f"Uncordon {subject}",
        subject,
        (patch(node, Change(_FIELD, True, None)),),
        risk="high" if losses else "low",
        notes=(*losses, *taints),
        losses=losses,
    )


def _leave_to_its_drain(view: View, subject: Ref) -> None:
    if sign := declared_drain(view, existing(view, NODE, subject)):
        raise NoFix(f"{sign.rstrip('.')}. Uncordoning {subject} would be undone, or put pods in harm's way.")


def _last_of_its_sort(view: View, node: Node) -> Iterator[str]:
    """A node with further taints, as a control plane has, is no place for this one's pods."""
    others = [each for each in view.list(NODE) if each.name != node.name and _takes_pods(each)]
    if _takes_pods(node) and not any(_taints(each) <= _taints(node) for each in others):
        yield f"{node.ref} is the last schedulable node for its pods: new ones will stay Pending."


def _takes_pods(node: Node) -> bool:
    return node.ready and not node.spec.unschedulable and not node.deleting


def _taints(node: Node) -> set[str]:
    barring = (each.key for each in node.spec.taints if each.effect != "PreferNoSchedule")
    return set(barring) - {"node.kubernetes.io/unschedulable"}


def _doubts(view: View, node: Node) -> Iterator[str]:
    leaving = any(pod.deleting and not bound_to_node(pod) for pod in view.lookup(PODS_BY_NODE, node.name))
    if leaving or blocked_drain(view, node):
        yield "Someone may be draining it. Pods that come now would be stopped by the work that follows."
    version = view.get(CLUSTER_VERSION, "version")
    if version and version.update_in_progress:
        yield "The cluster is upgrading, which may be why it is cordoned, and may cordon it again."
    if short := shortages(node):
        yield f"It reports {listing(short)}, so pods that come may be evicted."


CORDON = Fix(
    _CORDON,
    about="`/svcat cordon`: keeps new pods off a node.",
    writes=(Write("patch", NODE, (_FIELD,)),),
    settle=_SETTLE,
    on_request=cordon,
    before_undo=lambda view, undo: _leave_to_its_drain(view, undo.target),
)
UNCORDON = Fix(
    _UNCORDON,
    about="`/svcat uncordon`: lets pods onto a node again, unless it is down or being drained.",
    writes=(Write("patch", NODE, (_FIELD,)),),
    settle=_SETTLE,
    on_request=uncordon,
)
