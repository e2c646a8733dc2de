"""An incident as receivers see it: bounded in size, and with no log lines."""

from bot.model.notices import EffectReport, IncidentReport, Subject
from bot.model.refs import Ref
from bot.model.words import shorten
from bot.store.incidents import Incident

_MOST_ITEMS = 20
_LONGEST_TEXT = 1000


def report_of(incident: Incident) -> IncidentReport:
    root, awaited = incident.tree.root, incident.tree.awaited
    effects = [each for each in incident.tree.symptoms[1:] if each.severity != "info"]
    return IncidentReport(
        id=incident.id,
        cluster=incident.cluster,
        code=root.code,
        severity=incident.severity,
        since=incident.since,
        subject=_subject(root.subject),
        title=brief(incident.title),
        summary=brief(root.summary),
        evidence=tuple(map(brief, root.evidence[:_MOST_ITEMS])),
        advice=brief(f"Still checking. {awaited} {root.advice}".strip() if awaited else root.advice),
        effects=tuple(
            EffectReport(
                each.finding.code, each.severity, _subject(each.finding.subject), brief(each.finding.summary)
            )
            for each in effects[:_MOST_ITEMS]
        ),
        effect_count=len(effects),
        owner=incident.owner or None,
        merged_into=incident.merged_into or None,
    )


def brief(text: str) -> str:
    return shorten(text, _LONGEST_TEXT)


def _subject(ref: Ref) -> Subject:
    return Subject(ref.kind, ref.namespace or None, ref.name)
