"""Whether a receiver asks for an incident."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.diagnosis.matching import Labels, matches
from bot.model.findings import SEVERITY_ORDER, Severity
from bot.model.incidents import CauseTree
from bot.model.refs import Ref
from bot.model.tuning import matches_any
from bot.settings.schema import Match
from bot.store.incidents import Incident


class Interest(Struct, frozen=True):
    severity: Severity
    labels: dict[str, dict[str, str]]  # by subject, those that the match rests on
    is_fading: bool  # all that matches has gone, and only waits out its clear time
    is_muted: bool  # it rests on alerts that Alertmanager has silenced or inhibited


def interest_in(
    incident: Incident,
    rules: Sequence[Match],
    alert_namespaces: Sequence[str],
    labels: Labels,
    remembered: Mapping[str, dict[str, str]],
) -> Interest | None:
    """Each branch is matched as the incident that it would be alone, so a merge never ends a receiver's interest."""
    keys = {key for rule in rules for key in rule.labels}

    def labels_of(subject: Ref) -> dict[str, str]:
        known = remembered.get(subject.slashed, {}) | labels(subject)
        return {key: known[key] for key in keys & known.keys()}

    def matching(tree: CauseTree) -> list[CauseTree]:
        return [
            branch
            for branch in _branches_with_alerts(tree)
            if _is_alerted(branch, alert_namespaces)
            and any(
                matches(rule, incident.cluster, branch.root.key, branch.severity, labels_of) for rule in rules
            )
        ]

    matched, heard = matching(incident.tree), incident.tree.without_muted_alerts()
    if not matched:
        return None
    return Interest(
        min((branch.severity for branch in matched), key=SEVERITY_ORDER.__getitem__),
        {branch.root.subject.slashed: labels_of(branch.root.subject) for branch in matched if keys},
        all(symptom.gone_since for branch in matched for symptom in branch.symptoms),
        heard is not incident.tree and not (heard and matching(heard)),
    )


def _branches_with_alerts(tree: CauseTree) -> Iterator[CauseTree]:
    """A victim's critical alert would have paged its team had the victim stood alone."""
    urgent = [alert for alert in tree.alerts if alert.is_urgent]
    for depth, branch in tree.branches():
        subjects = {each.finding.subject for each in branch.symptoms} if urgent and depth else ()
        own = tuple(alert for alert in urgent if alert.joins in subjects)
        yield replace(branch, alerts=own) if own else branch


def _is_alerted(branch: CauseTree, wanted: Sequence[str]) -> bool:
    namespaces = (symptom.finding.subject.namespace for symptom in branch.symptoms)
    in_scope = not wanted or any(not each or matches_any(each, wanted) for each in namespaces)
    return in_scope and branch.severity != "info"
