"""When a pointer has to wait although its incident's card does not: all that it tells of is muted."""

from collections.abc import Sequence
from datetime import datetime

from bot.diagnosis.matching import matches
from bot.incidents.silence_reach import symptoms_silenced_until
from bot.model.events import Effect
from bot.notify.muting import window_end
from bot.settings.schema import Maintenance
from bot.store.incidents import Incident
from bot.store.silences import Silence


def victims_quiet_until(
    incident: Incident,
    victims: Sequence[Effect],
    silences: Sequence[Silence],
    windows: Sequence[Maintenance],
    now: datetime,
) -> datetime | None:
    silenced = symptoms_silenced_until(incident, silences)
    open_windows = [(window, end) for window in windows if (end := window_end(window, now))]

    def quiet_until(victim: Effect) -> datetime:
        ends = [
            end
            for window, end in open_windows
            if matches(window, incident.cluster, victim.key, victim.severity, lambda _: victim.labels)
        ]
        return max([silenced.get(victim.key, now), *ends])

    until = min(map(quiet_until, victims), default=now)
    return until if until > now else None
