"""The source that polls a cluster's Alertmanager."""

import structlog

from bot.clock import Clock
from bot.cluster.alerts.api import list_alerts, started_at
from bot.cluster.alerts.decoding import Unreadable
from bot.cluster.alerts.firing import Firing
from bot.model.words import count
from bot.settings.alertmanager import Alertmanager
from bot.subscribers import Subscribers
from bot.supervision import note_failure

log = structlog.get_logger()


class Poller:
    def __init__(self, cluster: str, settings: Alertmanager, clock: Clock) -> None:
        self.firing = Firing()
        self.polled: Subscribers[[]] = Subscribers()
        self.problem = ""  # why nothing is known about alerts now
        self.skipped = ""  # what the last answer held that could not be taken
        self._cluster = cluster
        self._settings = settings
        self._clock = clock

    async def run(self) -> None:
        while True:
            try:
                await self.poll()
            except Exception as error:
                note_failure(f"polling alerts in {self._cluster}")
                self.firing.interrupt()
                self.problem = f"the bot failed on its answer ({type(error).__name__})"
            await self._clock.sleep(self._settings.interval.total_seconds())

    async def first_read(self) -> None:
        """Diagnosis does not wait for alerts."""

    def apis_changed(self) -> None:
        pass

    async def poll(self) -> None:
        try:
            listing = await list_alerts(self._settings)
        except Unreadable as error:
            self.firing.interrupt()
            problem = str(error)
        else:
            started = await started_at(self._settings) if self.firing.misses_any(listing) else None
            self.firing.take(listing, started, self._clock.now())
            self.skipped = count(listing.skipped, "alert") if listing.skipped else ""
            problem = (
                "its Watchdog has stopped, so Prometheus may not be reaching it"
                if self.firing.lost_watchdog
                else ""
            )
        if problem and problem != self.problem:
            log.warning("alerts cannot be seen", cluster=self._cluster, reason=problem)
        self.problem = problem
        self.polled.tell()
