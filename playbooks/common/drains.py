"""Whether a node is being drained, and which disruption budgets refuse its evictions."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec import field

from bot.playbook import (
    EVENT,
    POD,
    PODS_BY_NODE,
    Node,
    Object,
    Pod,
    Selector,
    Shape,
    Status,
    View,
    define,
    earliest,
    shorten,
)
from playbooks.common.nodes import MACHINE_CONFIG, bound_to_node, removal, update


class BudgetSpec(Shape):
    selector: Selector | None = None
    min_available: int | str | None = None
    max_unavailable: int | str | None = None
    unhealthy_pod_eviction_policy: str = ""


class BudgetStatus(Status):
    disruptions_allowed: int | None = None
    current_healthy: int = 0
    desired_healthy: int = 0
    expected_pods: int = 0


class Budget(Object):
    spec: BudgetSpec = field(default_factory=BudgetSpec)
    status: BudgetStatus = field(default_factory=BudgetStatus)

    def covers(self, pod: Pod) -> bool:
        return self.spec.selector is not None and self.spec.selector.matches(pod.metadata.labels)


BUDGET = define("policy/v1", "PodDisruptionBudget", Budget)
DRAIN_KINDS = (BUDGET, POD, EVENT)
"""What a playbook declares under `reads` to use this module."""

_RETRIED_WITHIN = timedelta(minutes=30)


class Refusal(NamedTuple):
    pod: Pod
    budgets: Sequence[Budget]


class Drain(NamedTuple):
    sign: str
    started: datetime | None
    refusals: Sequence[Refusal]


def may_be_draining(node: Node) -> bool:
    return node.spec.unschedulable or bool(removal(node))


def blocked_drain(view: View, node: Node) -> Drain | None:
    if not may_be_draining(node):
        return None
    pods = view.lookup(PODS_BY_NODE, node.name)
    left = [pod for pod in pods if not (pod.finished or pod.deleting or bound_to_node(pod))]
    refusals = [Refusal(pod, budgets) for pod in left if (budgets := _refusing(view, pod))]
    if not refusals:
        return None
    sign = declared_drain(view, node)
    # A cordon is no drain, and `kubectl drain` leaves no mark but what it has evicted.
    if not sign and len(refusals) == len(left):
        sign = "The node is cordoned, and only pods that cannot be evicted are left on it"
    cordons = (t.time_added for t in node.spec.taints if t.key == "node.kubernetes.io/unschedulable")
    return Drain(sign, node.metadata.deletion_timestamp or earliest(cordons), refusals) if sign else None


def declared_drain(view: View, node: Node) -> str:
    annotations = node.metadata.annotations
    desired = annotations.get(f"{MACHINE_CONFIG}desiredDrain", "")
    if desired.startswith("drain-") and desired != annotations.get(f"{MACHINE_CONFIG}lastAppliedDrain"):
        return "The machine config operator has asked for a drain of the node"
    if sign := removal(node) or update(node):
        return sign
    for event in view.events(node):
        if "drain" in event.reason.lower() and view.within(event.last_seen, _RETRIED_WITHIN):
            return f"{event.reason}: {shorten(event.message, 300)}"
    return ""


def _refusing(view: View, pod: Pod) -> list[Budget]:
    """By the rules of the eviction API."""
    if pod.status.phase == "Pending":
        return []
    budgets = [budget for budget in view.list(BUDGET, pod.namespace) if budget.covers(pod)]
    if len(budgets) != 1:
        return budgets
    spec, status = budgets[0].spec, budgets[0].status
    spare = 0 < status.desired_healthy <= status.current_healthy
    if not pod.ready and (spare or spec.unhealthy_pod_eviction_policy == "AlwaysAllow"):
        return []
    return budgets if status.disruptions_allowed == 0 else []
