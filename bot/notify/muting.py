"""When an incident has to wait: under a silence, or in a maintenance window."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim

from bot.diagnosis.matching import Labels, matches
from bot.incidents.silence_reach import silenced_until
from bot.settings.schema import Maintenance, Settings
from bot.store.incidents import Incident
from bot.store.silences import Silence


class Muting:
    def __init__(self, settings: Settings, labels: Mapping[str, Labels]) -> None:
        """`labels` is by cluster."""
        self.has_windows = bool(settings.maintenance)
        self._windows = settings.maintenance
        self._labels = labels

    def quiet_until(self, incident: Incident, silences: Iterable[Silence], now: datetime) -> datetime | None:
        root, cluster = incident.tree.root, incident.cluster
        labels: Labels = self._labels.get(cluster, lambda ref: {})
        ends = [silenced_until(incident, list(silences))]
        ends += [
            window_end(window, now)
            for window in self._windows
            if matches(window, cluster, root.key, incident.severity, labels)
        ]
        return max(filter(None, ends), default=None)


def window_end(window: Maintenance, now: datetime) -> datetime | None:
    local = (now + timedelta(seconds=1)).astimezone(ZoneInfo(window.timezone))
    began = next(CronSim(window.cron, local, reverse=True), None)
    end = began.astimezone(UTC) + window.duration if began else now
    return end if end > now else None
