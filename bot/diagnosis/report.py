"""One pass over a cluster, as `diagnose` makes it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from bot.diagnosis.engine import Engine
from bot.diagnosis.equivalents import in_context
from bot.diagnosis.gaps import blind_gaps, coverage_gaps
from bot.diagnosis.grouping import group
from bot.diagnosis.main_gaps import main_gaps, unseen_namespaces
from bot.diagnosis.scope import EVERYTHING, Scope
from bot.model.changes import Change
from bot.model.diffs import step_details
from bot.model.findings import SEVERITY_ORDER, Finding, FindingKey, Origin
from bot.model.incidents import CauseTree, Symptom
from bot.model.plans import Plan, Step
from bot.model.pointers import segments
from bot.model.refs import Ref
from bot.model.withholding import concealed

Json = dict[str, Any]
_COLLECTING_TIME = timedelta(minutes=15)  # a later start than this after a dump's time is from a wrong clock


@dataclass(frozen=True)
class Report:
    now: datetime
    incidents: list[CauseTree]
    gaps: list[str]
    context: str = ""  # of a live cluster
    cluster: str = ""  # its name, which few dumps record
    files: str = field(default="", compare=False)  # of a dump
    scope: Scope = EVERYTHING
    main_gaps: list[str] = field(default_factory=list)  # the few lines of `gaps` that matter for this input
    left_out: Mapping[FindingKey, int] = field(default_factory=dict)  # by root, its effects outside the scope
    unseen: tuple[str, ...] = ()  # namespaces that were asked about, and whose pods are out of sight

    @property
    def alerts(self) -> list[CauseTree]:
        return [tree for tree in self.incidents if tree.severity != "info"]

    def reaches(self, severity: str) -> bool:
        return any(SEVERITY_ORDER[tree.severity] <= SEVERITY_ORDER[severity] for tree in self.incidents)

    def commands(self, finding: Finding) -> list[str]:
        return [in_context(each, self.context) if self.context else each for each in finding.commands]

    def as_json(self) -> Json:
        incidents = [_incident(self, tree) for tree in self.incidents]
        return {
            "schema": 1,
            "now": timestamp(self.now),
            "incidents": incidents,
            "gaps": self.gaps,
            "cluster": self.cluster or None,
            "scope": {
                "namespaces": sorted(self.scope.namespaces),
                "objects": [_ref(ref) for ref in self.scope.objects],
            },
        }


def report(engine: Engine, now: datetime, gaps: Sequence[str] = (), scope: Scope = EVERYTHING) -> Report:
    engine.run(now)
    symptoms = [symptom_at(engine, finding, origin, now) for finding, origin in engine.findings()]
    return report_of(symptoms, engine, now, gaps, scope)


def report_of(
    symptoms: Sequence[Symptom], engine: Engine, now: datetime, gaps: Sequence[str], scope: Scope
) -> Report:
    """Symptoms are linked before they are narrowed, since a cause can lie anywhere."""
    whole = group(symptoms, engine.library.depth)
    trees = scope.narrowed(whole, engine, now)
    sizes = {tree.root.key: len(tree.symptoms) for tree in whole}
    return Report(
        now,
        trees,
        [*gaps, *blind_gaps(engine), *coverage_gaps(engine)],
        scope=scope,
        main_gaps=main_gaps(engine, trees, scope, gaps),
        left_out={tree.root.key: sizes[tree.root.key] - len(tree.symptoms) for tree in trees},
        unseen=unseen_namespaces(engine, scope),
    )


def symptom_at(engine: Engine, finding: Finding, origin: Origin, now: datetime) -> Symptom:
    """Judged from one look, so a finding without a credible start time counts as having served its hold."""
    hold, since = engine.library.hold(finding, engine.tuning), finding.since
    if since is None or since > now + _COLLECTING_TIME:
        return Symptom(finding, origin, now, served=True)
    return Symptom(finding, origin, since, served=not hold or now - since >= hold)


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def plans_of(tree: CauseTree) -> list[Plan]:
    return list({plan.hash: plan for s in tree.actionable for plan in s.finding.plans}.values())


def _incident(report: Report, tree: CauseTree) -> Json:
    identity = f"{tree.root.code} {tree.root.subject.slashed}"
    return {
        "id": hashlib.sha256(identity.encode()).hexdigest()[:8],
        **_finding(report, tree.symptom),
        "severity": tree.severity,
        "effects": [
            {**_finding(report, branch.symptom), "link": branch.reason}
            for depth, branch in tree.branches()
            if depth
        ],
        "fixes": [_plan(plan) for plan in plans_of(tree)],
    }


def _finding(report: Report, symptom: Symptom) -> Json:
    finding = symptom.finding
    return {
        "code": finding.code,
        "severity": symptom.severity,
        "since": timestamp(symptom.since),
        "subject": _ref(finding.subject),
        "title": finding.title,
        "summary": finding.summary,
        "evidence": evidence_with_logs(finding),
        "advice": finding.advice,
        "no_fix": finding.no_fix or None,
        **({"still_checking": list(finding.checking)} if finding.checking else {}),
        "commands": report.commands(finding),
        "changes": [_change(change) for change in finding.changes],
    }


def _change(change: Change) -> Json:
    return {
        "subject": _ref(change.subject),
        "time": timestamp(change.at),
        "summary": change.summary,
        "manager": change.manager or None,
        "cause": change.cause or None,
        "revision": change.revision or None,
        "diff": list(change.diff),
    }


def evidence_with_logs(finding: Finding) -> list[str]:
    logs = [f"{excerpt.source}: {line}" for excerpt in finding.excerpts for line in excerpt.lines]
    return [*finding.evidence, *logs]


def _plan(plan: Plan) -> Json:
    return {
        "id": plan.fix,
        "title": plan.title,
        "risk": plan.risk,
        "undoable": plan.undoable,
        "notes": list(plan.notes),
        "checks_owed": list(plan.owed),
        "steps": [_step(step) for step in plan.steps],
    }


def _step(step: Step) -> Json:
    described: Json = {"verb": step.verb, "target": _ref(step.target), "diff": step_details(step)}
    if step.changes:
        described["changes"] = [
            {
                "path": c.path,
                "before": concealed(segments(c.path), c.before),
                "after": concealed(segments(c.path), c.after),
            }
            for c in step.changes
        ]
    if step.body:
        described["body"] = concealed(("",), step.body)
    return described


def _ref(ref: Ref) -> Json:
    return {"kind": ref.kind, "namespace": ref.namespace or None, "name": ref.name}
