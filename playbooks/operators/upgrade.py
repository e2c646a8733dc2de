"""An operator that holds an upgrade past its time budget."""

from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import (
    CLUSTER_OPERATOR,
    CLUSTER_VERSION,
    Code,
    Finding,
    NoFix,
    Plan,
    Ref,
    View,
    latest,
    remedy_from,
    span,
)
from bot.playbook import commands as kubectl
from playbooks.operators.advice import commands, hint
from playbooks.operators.assessment import Assessment, assess
from playbooks.operators.budget import budget_of, overdue_since, update_of
from playbooks.operators.causes import Causes, causes_of
from playbooks.operators.components import operands_of, workload_at
from playbooks.operators.conditions import complaints, progress, quoted, reported_version
from playbooks.operators.movement import STANDSTILL
from playbooks.operators.restart import restart

UPGRADE_STUCK = Code(
    "operator-upgrade-stuck",
    "An upgrade has waited for one operator for longer than its budget, 30 minutes or 90 for machine-config, "
    "and nothing that the operator manages has moved for 15 minutes.",
    "The operator's version and conditions, and what the ClusterVersion says that it waits for.",
    hold=timedelta(0),
    depth=68,
)
_CONDITIONS = ("Available", "Progressing", "Degraded")


def diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    operator, version = view.get(CLUSTER_OPERATOR, ref.name), view.get(CLUSTER_VERSION, "version")
    update = update_of(view)
    if not (operator and version and update and (since := overdue_since(view, operator))):
        return
    conditions = complaints(operator) or list(filter(None, [progress(operator)]))
    assessment = assess(view, operator, conditions)
    causes = Causes((), ()) if assessment.stale else causes_of(view, assessment)
    remedy = remedy_from(_restart_if_idle, view, assessment, causes)
    waiting = (version.status.condition(name) for name in ("Failing", "Progressing"))
    yield Finding(
        code=UPGRADE_STUCK.name,
        subject=ref,
        severity="warning",
        title=f"Operator {operator.name} holds up the upgrade",
        summary=f"The upgrade to {update.version} has waited for ClusterOperator {operator.name} for longer "
        f"than its budget of {span(budget_of(operator))}.",
        since=since,
        evidence=(
            f"It reports version {reported_version(operator) or 'none'}; the target is {update.version}",
            f"No pod that it manages is seen to have started or become ready in the last {span(STANDSTILL)}",
            *(line for condition in conditions for line in quoted(condition)),
            *causes.facts[:6],
            *(f"ClusterVersion {quoted(each)[0]}" for each in waiting if each.true and each.message),
        ),
        commands=(kubectl.get(view, version.ref), *commands(view, operator)),
        advice="The upgrade goes on by itself once this operator is well. Do not force it or roll it back. "
        f"{hint(assessment.text)}".strip(),
        no_fix=remedy.no_fix,
        # What it complains of has a finding of its own, which carries the blame.
        blames=() if complaints(operator) else causes.blames,
        plans=remedy.plans,
    )


def _restart_if_idle(view: View, assessment: Assessment, causes: Causes) -> Plan:
    operator = assessment.operator
    if assessment.stale:
        raise NoFix("Its stale status is the cause, and any fix is offered for that.")
    if causes.facts or assessment.failing_operands or complaints(operator):
        raise NoFix("The operator waits on a real fault, which restarting it would not mend.")
    workloads = (workload_at(view, ref) for ref in operands_of(view, operator))
    if rolling := next((each for each in workloads if each and not each.rolled_out), None):
        raise NoFix(f"{rolling.ref} is still rolling out, and a restart would not hurry it.")
    if any(verdict.state == "unknown" for verdict in assessment.verdicts.values()):
        raise NoFix("What the operator says that it waits for could not be checked.")
    # This withholds only the fix: a restart can itself change a condition, and that is no recovery.
    changed = latest(operator.status.condition(name).last_transition_time for name in _CONDITIONS)
    if changed is None:
        raise NoFix("Its conditions give no usable time, so it may still be at work.")
    if not view.held(changed, STANDSTILL):
        raise NoFix("Its status has changed of late, so the operator is still at work.")
    return restart(view, operator)
