"""Alerts as they may be shown, and the finding for an object's selected alerts."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from bot.cluster.state import ClusterState
from bot.cluster.view import View
from bot.diagnosis.event_summaries import tidied
from bot.diagnosis.object_state import state_of
from bot.diagnosis.relatives import cached
from bot.model.alerts import ALERT_CODE, NO_OBJECT, Alert
from bot.model.changes import Change
from bot.model.findings import Finding
from bot.model.kinds import NAMESPACE
from bot.model.masking import mask
from bot.model.objects.meta import Object
from bot.model.refs import Ref
from bot.model.words import listing

# No user part, which would hide the real host, and nothing that ends a link in Slack.
_WEB_ADDRESS = re.compile(
    r"https?://[a-z\d][a-z\d.-]{0,252}(?::\d{1,5})?(?:[/?#][\w.~:/?#\[\]@!$&'()*+,;=%-]*)?", re.I | re.ASCII
)
_RECENTLY = timedelta(days=1)
_MOST_CHANGES = 4


def masked(alert: Alert) -> Alert:
    is_safe = _WEB_ADDRESS.fullmatch(alert.runbook) and mask(alert.runbook) == alert.runbook
    return replace(
        alert,
        name=tidied(alert.name, 100),
        about=masked_ref(alert.about),
        severity=tidied(alert.severity, 20),
        summary=tidied(alert.summary),
        labels=tidied(alert.labels, 200),
        runbook=alert.runbook if is_safe else "",
    )


def masked_ref(ref: Ref) -> Ref:
    """Other names have been checked to be Kubernetes names."""
    return replace(ref, name=tidied(ref.name, 100)) if ref.kind == NO_OBJECT else ref


def object_behind(state: ClusterState, subject: Ref) -> Object | None:
    """For an alert that names no object, its namespace."""
    return cached(state, NAMESPACE.ref(subject.namespace) if subject.kind == NO_OBJECT else subject)


def finding_for(alerts: Sequence[Alert], state: ClusterState, view: View, now: datetime) -> Finding:
    """The alerts are masked, have one subject, and come worst first."""
    first, since = alerts[0], min(alert.since for alert in alerts)
    subject, names = first.subject, listing(dict.fromkeys(alert.name for alert in alerts), 2)
    facts, changes = _circumstances(subject, state, view, now)
    recent = [
        replace(each, selectors=(), later=each.at > since) for each in changes if each.at >= since - _RECENTLY
    ]
    is_object = subject.kind != NO_OBJECT
    firing = f"{first.name} is firing" + (f" for {first.about}." if is_object else ".")
    return Finding(
        code=ALERT_CODE,
        subject=subject,
        severity="critical" if any(alert.is_urgent for alert in alerts) else "warning",
        title=f"{names} on {subject.name}" if is_object else f"{names} is firing",
        summary=f"{firing} {first.summary}".strip(),
        since=since,
        evidence=(*facts, *([f"Labels: {first.labels}"] if first.labels else [])),
        advice="The bot has found no cause for this alert."
        + (" Follow its runbook." if any(alert.runbook for alert in alerts) else ""),
        changes=tuple(recent[:_MOST_CHANGES]),
    )


def _circumstances(
    subject: Ref, state: ClusterState, view: View, now: datetime
) -> tuple[list[str], Sequence[Change]]:
    obj = object_behind(state, subject)
    if obj is None and subject.kind == NO_OBJECT:
        return ["It names no object in the cluster"], []
    if obj is None:
        return [f"The bot does not see {subject}"], view.changes(subject)
    seen = state_of(state, view, obj, now)
    warnings = [f"{each.reason} on {each.kind} {each.name}: {each.message}" for each in seen.warnings]
    lead = f"{obj.ref}: {seen.facts[0]}" if seen.facts else f"{obj.ref} exists"
    return [lead, *seen.facts[1:], *warnings], seen.changes
