"""Where an incident's card goes, whom it mentions, and when it has to wait."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim

from bot.diagnosis.matching import Labels, matches, pattern_matches
from bot.model.incidents import CauseTree
from bot.model.tuning import matches_any
from bot.settings.schema import Maintenance, Settings
from bot.store.incidents import Incident
from bot.store.silences import Silence


def destinations(
    settings: Settings, cluster: str, tree: CauseTree, labels: Labels
) -> dict[str, tuple[str, ...]]:
    """Mentions by channel. Empty for an incident that only the digest reports."""
    if tree.severity == "info" or not _is_alerted(settings, tree):
        return {}
    found: dict[str, tuple[str, ...]] = {}
    for route in settings.routes:
        if matches(route, cluster, tree.root, tree.severity, labels):
            channel = route.channel or settings.slack.channel
            found[channel] = tuple(dict.fromkeys([*found.get(channel, ()), *route.mention]))
            if not route.also:
                return found
    return {settings.slack.channel: (), **found}


def quiet_until(
    settings: Settings, silences: Iterable[Silence], incident: Incident, labels: Labels, now: datetime
) -> datetime | None:
    root, cluster = incident.tree.root, incident.cluster
    ends = [
        s.until for s in silences if pattern_matches(s.pattern, cluster, root.code, root.subject, incident.id)
    ]
    windows = (w for w in settings.maintenance if matches(w, cluster, root, incident.severity, labels))
    return max([*ends, *filter(None, (window_end(window, now) for window in windows))], default=None)


def window_end(window: Maintenance, now: datetime) -> datetime | None:
    local = (now + timedelta(seconds=1)).astimezone(ZoneInfo(window.timezone))
    began = next(CronSim(window.cron, local, reverse=True), None)
    end = began.astimezone(UTC) + window.duration if began else now
    return end if end > now else None


def _is_alerted(settings: Settings, tree: CauseTree) -> bool:
    if not settings.alert_namespaces:
        return True
    namespaces = {symptom.finding.subject.namespace for symptom in tree.symptoms}
    return any(not namespace or matches_any(namespace, settings.alert_namespaces) for namespace in namespaces)
