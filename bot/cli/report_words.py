"""The sentences that a diagnosis has both as text and as Markdown."""

from datetime import datetime

from bot.diagnosis.report import Report, timestamp
from bot.model.changes import Change
from bot.model.incidents import CauseTree, Symptom
from bot.model.plans import Plan
from bot.model.words import count, span


def heading(report: Report) -> str:
    source = ", from ".join(filter(None, (report.cluster, report.files)))
    cluster = f" of {source}" if source else ""
    return f"Diagnosis{cluster}{f' · {report.scope}' if report.scope.is_narrow else ''}"


def verdict(report: Report) -> str:
    alerts = count(len(report.alerts), "alert") if report.alerts else "No alerts"
    if report.unseen:
        alerts += " in what could be seen"
    others = len(report.incidents) - len(report.alerts)
    return f"{alerts}{', ' + count(others, 'note') if others else ''}, as of {timestamp(report.now)}."


def index_entry(tree: CauseTree) -> str:
    effects = len({symptom.finding.subject for symptom in tree.symptoms}) - 1
    return tree.title + (f" (+{effects} affected)" if effects else "")


def elsewhere(report: Report, tree: CauseTree) -> str:
    effects = report.left_out.get(tree.root.key)
    return f"It has {count(effects, 'more effect')} outside what was asked about." if effects else ""


def changes(tree: CauseTree) -> list[Change]:
    """Each once, those of the root first."""
    return list(dict.fromkeys(change for symptom in tree.symptoms for change in symptom.finding.changes))


def change_line(change: Change, now: datetime) -> str:
    by = f" by {change.manager}" if change.manager else ""
    cause = f" ({change.cause})" if change.cause else ""
    return f"{change.subject}, {span(now - change.at)} ago{by}: {change.summary}{cause}"


def identity(symptom: Symptom, now: datetime) -> str:
    age = f" · for {span(now - symptom.since)}" if symptom.finding.since else ""
    return f"{symptom.finding.code} · {symptom.finding.subject}{age}"


def guidance(symptom: Symptom) -> list[tuple[str, str]]:
    finding = symptom.finding
    said = (("Advice", finding.advice), ("Still checking", symptom.awaited), ("No safe fix", finding.no_fix))
    return [(label, text) for label, text in said if text]


def plan_remarks(plan: Plan) -> list[str]:
    facts = f"{plan.fix} · {plan.risk} risk · {'can' if plan.undoable else 'cannot'} be undone"
    return [facts, *plan.notes, *([f"Still to check live: {'; '.join(plan.owed)}"] if plan.owed else [])]


def gaps(report: Report, verbose: bool) -> tuple[str, list[str]]:
    """Their heading, and the lines under it."""
    if verbose or set(report.gaps) <= set(report.main_gaps):
        return "Gaps", report.gaps
    return "Gaps (--verbose lists all)", report.main_gaps


def note(tree: CauseTree) -> str:
    finding = tree.root
    subject = "" if str(finding.subject) in finding.summary else f" · {finding.subject}"
    return (
        f"{finding.code}{subject}{'' if tree.symptom.served else ', under its hold time'}: {finding.summary}"
    )
