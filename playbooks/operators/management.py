"""Operators that an administrator has switched off."""

from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import (
    CLUSTER_OPERATOR,
    CLUSTER_VERSION,
    DEPLOYMENT,
    ClusterOperator,
    Code,
    Finding,
    Ref,
    View,
    commands,
)
from playbooks.operators.components import own_deployment
from playbooks.operators.conditions import quoted, unmanaged

UNMANAGED = Code(
    "operator-unmanaged",
    "An operator is Unmanaged, or the ClusterVersion has an override for its Deployment. Both are deliberate.",
    "The condition with reason Unmanaged, or the override.",
    hold=timedelta(0),
    depth=90,
)


def diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    operator = view.get(CLUSTER_OPERATOR, ref.name)
    if operator is None:
        return
    if condition := unmanaged(operator):
        evidence, undo = quoted(condition), "set its managementState back to Managed"
    elif own := _overridden(view, operator):
        evidence, undo = [f"The ClusterVersion's overrides mark {own} as unmanaged"], "remove the override"
    else:
        return
    yield Finding(
        code=UNMANAGED.name,
        subject=ref,
        severity="info",
        title=f"Operator {operator.name} is unmanaged",
        summary=f"ClusterOperator {operator.name} was taken out of management, so its status may not be current.",
        since=condition.last_transition_time if condition else None,
        evidence=tuple(evidence),
        commands=(commands.get(view, ref),),
        advice=f"Before the next upgrade, {undo}. That reverts any changes made by hand, so ask why they were made.",
        no_fix="An administrator chose this.",
    )


def _overridden(view: View, operator: ClusterOperator) -> Ref | None:
    version = view.get(CLUSTER_VERSION, "version")
    overrides = version.spec.overrides if version else ()
    refs = [DEPLOYMENT.ref(o.name, o.namespace) for o in overrides if o.unmanaged and o.kind == "Deployment"]
    own = own_deployment(view, operator) if refs else None
    return own if own in refs else None
