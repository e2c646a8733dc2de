"""A status that the cluster contradicts."""

from datetime import timedelta

from bot.playbook import API_SERVICE, ClusterOperator, Code, Finding, View, remedy_from
from bot.playbook import commands as kubectl
from playbooks.operators.advice import commands
from playbooks.operators.assessment import Assessment
from playbooks.operators.budget import grace, overdue_since, update_of
from playbooks.operators.components import own_deployment
from playbooks.operators.conditions import quoted, unmanaged
from playbooks.operators.restart import restart
from playbooks.operators.verdicts import workload_verdict

STATUS_STALE = Code(
    "operator-status-stale",
    "A ClusterOperator reports trouble that the cluster contradicts: every claim in its conditions was "
    "checked, and is false.",
    "The conditions, and for each claim the state of the API, workload, pod or node that it names.",
    hold=timedelta(minutes=5),
    depth=55,
)
_NEVER_INTERRUPTED = ("etcd", "machine-config")


def stale_finding(view: View, assessment: Assessment) -> Finding:
    operator, since = assessment.operator, assessment.contradicted_since
    verdicts = list(assessment.verdicts.values())
    facts = list(dict.fromkeys(verdict.fact for verdict in verdicts))
    says = " and ".join(f"{condition.type}={condition.status}" for condition in assessment.conditions)
    remedy = remedy_from(
        restart, view, operator, tuple(check for verdict in verdicts for check in verdict.owed)
    )
    advice = _advice(view, operator)

    # The finding outlives the operator's pod, or the restart itself would pass for a cure.
    own = own_deployment(view, operator)
    writer = workload_verdict(view, own) if own else None
    if writer and writer.state != "well" and not remedy.plans:
        facts.append(f"Only the operator can correct its status: {writer.fact}")
        advice = "Get the operator itself running. It then corrects its status."

    apis = (view.get(API_SERVICE, claim.name) for claim in assessment.verdicts if claim.about == "api")
    paths = [f"/apis/{api.spec.group}/{api.spec.version}" for api in apis if api]
    return Finding(
        code=STATUS_STALE.name,
        subject=operator.ref,
        severity="warning",
        title=f"Operator {operator.name} reports a stale status",
        summary=f"ClusterOperator {operator.name} says {says}, but the cluster contradicts it. {facts[0]}.",
        since=since,
        evidence=(*(line for condition in assessment.conditions for line in quoted(condition)), *facts),
        commands=(
            *commands(view, operator),
            *(kubectl.command(view, "get", "--raw", path) for path in paths[:1]),
        ),
        advice=advice,
        no_fix=remedy.no_fix,
        blames=writer.blames if writer and writer.state == "failing" else (),
        plans=remedy.plans,
        hold=None if overdue_since(view, operator) else grace(view, operator, assessment.began),
    )


def _advice(view: View, operator: ClusterOperator) -> str:
    if unmanaged(operator):
        return "An Unmanaged operator does not renew its status. Ask whoever set it so."
    if update_of(view) and (operator.name in _NEVER_INTERRUPTED or not overdue_since(view, operator)):
        return "Leave the operator and its pods alone while the upgrade or install is under way, and read its log."
    return "Restart the operator's own pod, and leave the pods that it manages alone: they are healthy."
