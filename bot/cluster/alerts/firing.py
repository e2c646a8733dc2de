"""The alerts that are firing as far as the bot knows. One that is missing from a poll may not have ended."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from bot.cluster.alerts.decoding import MOST_ALERTS, WATCHDOGS, Listing, Report
from bot.model.alerts import Alert

_RESENT_WITHIN = timedelta(minutes=5)  # Prometheus repeats a firing alert every minute or two
_LONGEST_DOUBT = timedelta(minutes=15)
_WITHOUT_WATCHDOG = timedelta(hours=1)
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"\d[\d.,]*(?:e[-+]?\d+)?[a-zA-Z]{0,3}")


@dataclass(slots=True)
class _Known:
    report: Report
    missing_since: datetime | None = None


class Firing:
    def __init__(self) -> None:
        self.revision = 0  # grows when an alert comes, changes or ends
        self._known: dict[str, _Known] = {}
        self._started_at: datetime | None = None

    @property
    def alerts(self) -> list[Alert]:
        return [known.report.alert for known in self._known.values()]

    @property
    def lost_watchdog(self) -> bool:
        """Then nothing reaches Alertmanager, and every alert expires there by itself."""
        watchdogs = [known for known in self._known.values() if known.report.alert.name in WATCHDOGS]
        return bool(watchdogs) and all(known.missing_since for known in watchdogs)

    def misses_any(self, listing: Listing) -> bool:
        return not self._known.keys() <= listing.reports.keys()

    def restore(self, alerts: Iterable[Alert]) -> None:
        """Those of open incidents. They end as any other does, whatever the first polls say."""
        for alert in alerts:
            if known := self._known.get(alert.id):
                known.report = known.report._replace(alert=_continued(alert, known.report.alert))
            else:
                self._known[alert.id] = _Known(Report(alert, alert.since, alert.since))
        self.revision += 1

    def interrupt(self) -> None:
        """Time in which Alertmanager could not be reached does not count as time without an alert."""
        for known in self._known.values():
            known.missing_since = None

    def take(self, listing: Listing, started_at: datetime | None, now: datetime) -> None:
        """`started_at` is Alertmanager's, and is needed only if the listing `misses_any`."""
        if started_at and started_at != self._started_at:
            self._started_at = started_at
            self.interrupt()
        for id, report in listing.reports.items():
            old = self._known[id].report.alert if id in self._known else None
            if old or len(self._known) < 2 * MOST_ALERTS:
                since = max(_EARLIEST, min(report.alert.since, now))
                alert = _continued(old, replace(report.alert, since=since))
                self.revision += alert != old
                self._known[id] = _Known(report._replace(alert=alert))
        missing = {id: known for id, known in self._known.items() if id not in listing.reports}
        for known in missing.values():
            known.missing_since = known.missing_since or now
        lost_watchdog = self.lost_watchdog
        for id, known in missing.items():
            waited = now - (known.missing_since or now)
            if lost_watchdog:
                has_ended = waited >= _WITHOUT_WATCHDOG
            elif _was_dropped(known.report, listing, started_at):
                has_ended = waited > timedelta(0)  # a second poll agrees
            else:
                has_ended = waited >= (_RESENT_WITHIN if known.report.ends_at <= now else _LONGEST_DOUBT)
            if has_ended:
                del self._known[id]
                self.revision += 1


def _was_dropped(report: Report, listing: Listing, started_at: datetime | None) -> bool:
    """Whether the process that had the alert has let it go, as opposed to a new one that never had it."""
    if listing.skipped:
        return False
    return started_at <= report.received_at if started_at else bool(listing.reports)


def _continued(old: Alert | None, new: Alert) -> Alert:
    # A muted alert gets no card, but muting takes none away.
    selected = new.selected and (not new.muted or bool(old and old.selected))
    if old is None:
        return replace(new, selected=selected)
    # A description quotes the current value, and a card is not edited for each new one.
    is_same = old.summary == new.summary or _NUMBER.sub("", old.summary) == _NUMBER.sub("", new.summary)
    summary = old.summary if is_same else new.summary
    return replace(new, since=min(old.since, new.since), summary=summary, selected=selected)
