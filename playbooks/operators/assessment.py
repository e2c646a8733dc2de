"""Holds what an operator says against the cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from bot.playbook import POD, ClusterOperator, Condition, View, earliest, latest
from playbooks.operators.claims import Claim, read
from playbooks.operators.components import find_workload, main_operand, namespaces_of, operands_of
from playbooks.operators.verdicts import ObservedHealth, api_verdict, node_verdict, workload_verdict


@dataclass(frozen=True)
class Assessment:
    operator: ClusterOperator
    conditions: Sequence[Condition]
    verdicts: dict[Claim, ObservedHealth]
    unread: bool  # the messages say more than the claims
    failing_operands: Sequence[ObservedHealth]

    @property
    def stale(self) -> bool:
        refuted = {verdict.state for verdict in self.verdicts.values()} == {"well"}
        return refuted and not self.unread and not self.failing_operands

    @property
    def began(self) -> datetime | None:
        return earliest(condition.last_transition_time for condition in self.conditions)

    @property
    def contradicted_since(self) -> datetime | None:
        """An operator needs a moment to notice a recovery, so the wait starts at the last one."""
        return latest((self.began, *(verdict.well_since for verdict in self.verdicts.values())))

    @property
    def text(self) -> str:
        return "\n".join(condition.message for condition in self.conditions)


def assess(view: View, operator: ClusterOperator, conditions: Sequence[Condition]) -> Assessment:
    statements = [read(condition.message) for condition in conditions]
    verdicts = {claim: _check(view, operator, claim) for each in statements for claim in each.claims}
    unread = any(statement.unread for statement in statements)
    return Assessment(operator, conditions, verdicts, unread, failing_operands(view, operator))


def failing_operands(view: View, operator: ClusterOperator) -> list[ObservedHealth]:
    verdicts = (workload_verdict(view, ref) for ref in operands_of(view, operator))
    return [verdict for verdict in verdicts if verdict.state == "failing"]


def _check(view: View, operator: ClusterOperator, claim: Claim) -> ObservedHealth:
    if claim.about == "api":
        return api_verdict(view, claim.name)
    if claim.about == "node":
        return node_verdict(view, claim.name)
    if claim.about == "pod":
        pods = (view.get(POD, claim.name, namespace) for namespace in namespaces_of(operator))
        ref = next((pod.ref for pod in pods if pod), None)
    elif claim.about == "router":
        ref = find_workload(view, operator, f"router-{claim.name}", "openshift-ingress")
    elif claim.name:
        ref = find_workload(view, operator, claim.name, claim.namespace)
        if ref is None and claim.name == operator.name and not claim.namespace:
            ref = main_operand(view, operator)
    else:
        ref = main_operand(view, operator)
    if ref is None:
        return ObservedHealth(
            "unknown", f"The {claim.about} {claim.name or 'that it speaks of'} was not found"
        )
    return workload_verdict(view, ref)
