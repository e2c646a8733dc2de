"""The open incidents as label sets, so that Prometheus can alert each team."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from bot.diagnosis.asked_channels import asked_channel
from bot.diagnosis.monitor import Monitor
from bot.incidents.transitions import diagnosis_of
from bot.model.events import Diagnosis, Effect
from bot.notify.muting import Muting
from bot.notify.routing import destinations, effect_destinations
from bot.settings.schema import Settings
from bot.store import silences
from bot.store.database import Database, Tx
from bot.store.incidents import Incident
from bot.store.worst_incidents import worst_incidents

_MOST_INCIDENTS = 500
_MOST_EFFECTS = 500
_FRESH_FOR = timedelta(seconds=30)  # without news: silences and windows end by themselves


class Series(NamedTuple):
    cluster: str
    incident: str
    namespace: str
    code: str
    severity: str
    subject: str
    channel: str
    silenced: str
    owned: str


class OpenIncidents:
    def __init__(
        self, database: Database, settings: Settings, muting: Muting, monitors: Mapping[str, Monitor]
    ) -> None:
        self.roots: list[Series] = []
        self.effects: list[Series] = []
        self._settings = settings
        self._muting = muting
        self._monitors = monitors
        self._stale_at = database.clock.now()

    def notice(self, tx: Tx) -> None:
        if tx.events:
            self._stale_at = min(self._stale_at, tx.now)

    async def refresh(self, tx: Tx) -> None:
        if tx.now < self._stale_at:
            return
        self._stale_at = tx.now + _FRESH_FOR
        active, roots, effects = await silences.active(tx), list[Series](), list[Series]()
        for incident in await worst_incidents(tx, _MOST_INCIDENTS):
            if monitor := self._monitors.get(incident.cluster):
                muted = incident.dismissed_by or incident.snoozed_by
                quiet = bool(muted or self._muting.quiet_until(incident, active, tx.now))
                diagnosis = diagnosis_of(incident.tree, monitor.labels_of, partial(asked_channel, monitor))
                channels = destinations(self._settings, incident.cluster, diagnosis)
                roots += [_series(incident, diagnosis, channel, quiet) for channel in channels]
                if len(effects) < _MOST_EFFECTS:
                    effects += self._of_effects(incident, diagnosis, quiet)
        self.roots, self.effects = roots, effects[:_MOST_EFFECTS]

    def _of_effects(self, incident: Incident, diagnosis: Diagnosis, quiet: bool) -> Iterator[Series]:
        for effect in diagnosis.effects:
            for channel in effect_destinations(self._settings, incident.cluster, diagnosis, effect) or [""]:
                yield _series(incident, effect, channel, quiet)


def _series(incident: Incident, about: Diagnosis | Effect, channel: str, quiet: bool) -> Series:
    what = about.subject.home, about.code, about.severity, about.subject.slashed
    return Series(
        incident.cluster, incident.id, *what, channel, str(quiet).lower(), str(bool(incident.owner)).lower()
    )
