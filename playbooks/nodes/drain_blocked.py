"""A disruption budget that keeps a drain from finishing."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from bot.playbook import (
    NODE,
    POD,
    WORKLOAD_KINDS,
    Code,
    Finding,
    Node,
    Playbook,
    Ref,
    Trigger,
    View,
    commands,
    count,
    latest,
    listing,
)
from playbooks.common.drains import DRAIN_KINDS, Budget, Drain, Refusal, blocked_drain, may_be_draining
from playbooks.common.quoting import quote
from playbooks.common.workloads import blame_for

DRAIN_BLOCKED = Code(
    "drain-blocked",
    about="A node is being drained, and a PodDisruptionBudget refuses the eviction of one of its pods.",
    evidence="What shows the drain, the budget's rule and counts, and the pods that it holds.",
    hold=timedelta(minutes=15),
)


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    node = view.get(NODE, ref.name)
    if node is None or not (drain := blocked_drain(view, node)):
        return
    by_budget: dict[Ref, list[Refusal]] = {}
    for refusal in drain.refusals:
        by_budget.setdefault(refusal.budgets[0].ref, []).append(refusal)
    for refusals in by_budget.values():
        yield _finding(view, node, drain, refusals)


def _finding(view: View, node: Node, drain: Drain, refusals: Sequence[Refusal]) -> Finding:
    budgets = max((each.budgets for each in refusals), key=len)
    budget, status = budgets[0], budgets[0].status
    allowed = status.condition("DisruptionAllowed")
    culprits: tuple[Ref, ...] = ()
    if len(budgets) > 1:
        why = f"{listing(each.name for each in budgets)} select the same pod, which the eviction API refuses"
        advice = "Change the selectors so that each pod has one budget."
    elif allowed.reason == "SyncFailed":
        why, advice = "its pods cannot be counted", "Use a whole number in minAvailable for such pods."
    elif status.desired_healthy >= status.expected_pods:
        why = "it leaves no room for a disruption even with every pod healthy"
        advice = "Ask its owner to add a replica or to relax the budget."
    else:
        why, advice = "too few of its pods are healthy", "Mend its unhealthy pods, and the drain goes on."
        culprits = blame_for(view, [pod for pod in view.list(POD, budget.namespace) if budget.covers(pod)])
    # A budget that has been spent for weeks says nothing of when the drain began.
    dated = drain.started or not view.can_look_again
    return Finding(
        code=DRAIN_BLOCKED.name,
        subject=budget.ref,
        severity="warning",
        title=f"Budget {budget.name} blocks the drain of {node.name}",
        summary=f"{budget.ref} blocks the drain of node {node.name}: {why}.",
        since=latest((drain.started, allowed.last_transition_time)) if dated else None,
        evidence=(
            _counts(budget),
            f"Still on {node.name}: {listing(each.pod.name for each in refusals)}",
            drain.sign,
            *([quote(allowed)] if allowed.false and allowed.message else []),
        ),
        commands=(commands.get(view, budget.ref), commands.describe(view, node.ref)),
        advice=advice,
        no_fix="The budget is its owner's word on what the workload can bear. Relaxing it, or deleting the pod "
        "behind its back, could cause the outage that it is there to prevent.",
        blames=culprits,
    )


def _counts(budget: Budget) -> str:
    spec, status = budget.spec, budget.status
    by_minimum = spec.max_unavailable is None
    rule = f"minAvailable: {spec.min_available}" if by_minimum else f"maxUnavailable: {spec.max_unavailable}"
    healthy = f"{status.current_healthy} of {count(status.expected_pods, 'pod')} healthy"
    return f"{rule}, with {healthy} and {count(status.disruptions_allowed or 0, 'disruption')} allowed"


PLAYBOOK = Playbook(
    "drains",
    (DRAIN_BLOCKED,),
    (Trigger(NODE, lambda node: node.ref if may_be_draining(node) else None),),
    _diagnose,
    reads=(*DRAIN_KINDS, *WORKLOAD_KINDS),
)
