"""Operators that say they are unavailable or degraded, or never stop progressing."""

from collections.abc import Iterator
from datetime import timedelta

from msgspec.structs import replace

from bot.playbook import CLUSTER_OPERATOR, ClusterOperator, Code, Condition, Finding, Ref, Severity, View
from playbooks.operators.advice import commands, hint
from playbooks.operators.assessment import Assessment, assess
from playbooks.operators.budget import grace, installing, update_of
from playbooks.operators.causes import Causes, causes_of
from playbooks.operators.conditions import (
    complaints,
    degradation,
    pasted_output,
    progress,
    quoted,
    unavailability,
)
from playbooks.operators.stale import stale_finding

_EVIDENCE = (
    "The condition, and the state of the nodes, APIs, workloads and other operators that it points to."
)
UNAVAILABLE = Code(
    "operator-unavailable",
    "A ClusterOperator has Available=False or Unknown, and the cluster does not refute it. Upgrades and "
    "installs lengthen the hold.",
    _EVIDENCE,
    hold=timedelta(minutes=5),
    depth=60,
)
DEGRADED = Code(
    "operator-degraded",
    "A ClusterOperator has Degraded=True, or the early Failing=True, and the cluster does not refute it. "
    "Upgrades and installs lengthen the hold.",
    _EVIDENCE,
    hold=timedelta(minutes=10),
    depth=65,
)
PROGRESSING = Code(
    "operator-progressing",
    "A ClusterOperator has had Progressing=True for over an hour outside an upgrade.",
    _EVIDENCE,
    hold=timedelta(0),
    depth=85,
)
_SLOW_ROLLOUT = timedelta(hours=1)
_PROGRESS_REPORT_LAG = timedelta(minutes=15)
_MOST_FACTS = 6


def select(operator: ClusterOperator) -> Ref | None:
    return operator.ref if complaints(operator) or progress(operator) else None


def diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    operator = view.get(CLUSTER_OPERATOR, ref.name)
    if operator is None:
        return
    if conditions := complaints(operator):
        yield from _complaining(view, assess(view, operator, conditions))
    elif (progressing := progress(operator)) and view.held(
        progressing.last_transition_time, _PROGRESS_REPORT_LAG
    ):
        yield from _progressing(view, assess(view, operator, [progressing]), progressing)


def _complaining(view: View, assessment: Assessment) -> Iterator[Finding]:
    if assessment.stale:
        yield stale_finding(view, assessment)
        return
    causes = causes_of(view, assessment)
    unavailable = unavailability(assessment.operator)
    if unavailable and unavailable.false:
        yield _finding(view, assessment, causes, unavailable, UNAVAILABLE, "critical", "is unavailable")
    elif unavailable:
        yield _finding(view, assessment, causes, unavailable, UNAVAILABLE, "warning", "may be unavailable")
    if degraded := degradation(assessment.operator):
        finding = _finding(view, assessment, causes, degraded, DEGRADED, "warning", "is degraded")
        # With nothing to blame it falls under the graver finding, which carries the blame for both.
        yield replace(finding, blames=()) if unavailable else finding


def _progressing(view: View, assessment: Assessment, condition: Condition) -> Iterator[Finding]:
    if assessment.stale:
        if view.held(assessment.contradicted_since, _PROGRESS_REPORT_LAG):
            yield stale_finding(view, assessment)
    elif update_of(view) is None and view.older_than(condition.last_transition_time, _SLOW_ROLLOUT):
        causes = causes_of(view, assessment)
        yield _finding(view, assessment, causes, condition, PROGRESSING, "info", "is still progressing")


def _finding(
    view: View,
    assessment: Assessment,
    causes: Causes,
    condition: Condition,
    code: Code,
    severity: Severity,
    state: str,
) -> Finding:
    operator, since = assessment.operator, condition.last_transition_time
    said = quoted(condition)
    other_facts = [verdict.fact for verdict in assessment.verdicts.values() if verdict.state != "failing"]
    evidence = [*said, *list(dict.fromkeys([*causes.facts, *other_facts]))[:_MOST_FACTS]]
    if update := update_of(view):
        evidence.append(
            f"The {'install of' if installing(view) else 'upgrade to'} {update.version} is not complete"
        )
    if causes.facts:
        summary = f"ClusterOperator {operator.name} {state}. {causes.facts[0]}."
        advice = "Mend the cause first. The operator then recovers by itself."
        no_fix = "The trouble is real, so restarting the operator would not help."
    else:
        summary = f"ClusterOperator {operator.name} {state}. {said[0]}"
        advice = "Start from the operator's message, then read its log."
        no_fix = "A restart is offered only for a status that is proven false, and this one is not."
    return Finding(
        code=code.name,
        subject=operator.ref,
        severity=severity,
        title=f"Operator {operator.name} {state}",
        summary=summary,
        since=since,
        evidence=tuple(evidence),
        excerpts=pasted_output(operator, [condition]),
        commands=commands(view, operator),
        advice=f"{advice} {hint(assessment.text)}".strip(),
        no_fix=no_fix,
        blames=causes.blames,
        hold=grace(view, operator, since),
    )
