"""Follows findings over time: when each has served its hold, and when it has really gone."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Protocol

from msgspec.structs import replace

from bot.diagnosis.library import Library
from bot.model.findings import Finding, FindingKey, Origin
from bot.model.incidents import Symptom
from bot.model.tuning import Tuning

Found = Mapping[FindingKey, tuple[Finding, Origin]]
_RECHECK = timedelta(seconds=1)


class Visibility(Protocol):
    """How well an evaluation sees now, which tells a recovery from a loss of sight."""

    def blind_spots(self, origin: Origin) -> frozenset[str]: ...
    def stale(self, origin: Origin) -> bool: ...
    def undecided(self, origin: Origin) -> bool: ...


class Symptoms:
    def __init__(self, library: Library, tuning: Tuning) -> None:
        self.current: dict[FindingKey, Symptom] = {}
        self.next_deadline: datetime | None = None
        self._library = library
        self._tuning = tuning

    def update(
        self,
        found: Found,
        visibility: Visibility,
        now: datetime,
        pinned: set[FindingKey],
        kept: Collection[FindingKey] = (),
    ) -> bool:
        """Whether anything changed. `pinned` symptoms are being fixed. Neither they nor the `kept` end."""
        self.next_deadline = None
        following = {}
        for key, (finding, origin) in found.items():
            old = self.current.get(key)
            if finding.withheld:
                # Symptoms are stored, and a patch can hold credentials. The engine's finding keeps it.
                finding = replace(finding, withheld=())
            if old and key in pinned:
                # The card should say what was fixed, not the last remnant of it.
                finding = replace(finding, title=old.finding.title, summary=old.finding.summary)
            # Hygiene that leads nowhere is for the digest, and needs no lifecycle.
            if old or finding.severity != "info" or finding.plans or finding.is_linked:
                following[key] = self._present(finding, origin, old, visibility, now)
        for key, old in self.current.items():
            stays = key in pinned or key in kept
            if key not in found and (lingering := self._absent(old, visibility, now, stays)):
                following[key] = lingering
        changed = following != self.current
        self.current = following
        return changed

    def _present(
        self, finding: Finding, origin: Origin, old: Symptom | None, visibility: Visibility, now: datetime
    ) -> Symptom:
        stale = visibility.stale(origin)
        # Hygiene that turns into an alert has a hold to serve first.
        served = bool(old and old.served and (old.finding.severity != "info" or finding.severity == "info"))
        first_sight = old.since if old else now
        since = finding.since or first_sight
        if since > now or (old and finding.since and old.finding.since == finding.since):
            since = min(since, first_sight)  # a clock that runs ahead must not put off the alert
        if finding.restamped and old and old.gone_since is None:
            since = min(since, old.since)
        if old and served:
            since = min(since, old.since)
            if (old.finding.severity, finding.severity) == ("critical", "warning"):
                # A crash loop is down and up by turns, and each turn must not read as an escalation.
                finding = replace(finding, severity="critical")
        elif not stale:  # a frozen cache shows everything lasting for ever
            hold = self._library.hold(finding, self._tuning)
            served = not hold or self._reached(since + hold, now)
        blind = visibility.blind_spots(origin)
        fresh = Symptom(finding, origin, since, served, None, blind & old.blind if old else blind, stale)
        return old if old is not None and fresh == old else fresh

    def _absent(self, old: Symptom, visibility: Visibility, now: datetime, pinned: bool) -> Symptom | None:
        if not old.served:
            return None
        if visibility.stale(old.origin) or visibility.blind_spots(old.origin) - old.blind:
            return replace(old, gone_since=None, out_of_sight=True)
        undecided = visibility.undecided(old.origin)
        if undecided and old.gone_since is None:
            self._reached(now + _RECHECK, now)
            return old
        gone_since = old.gone_since or now
        if self._reached(gone_since + self._library.clear(old.finding.code, self._tuning), now):
            if not pinned and not undecided:  # it may be back, and only be waiting for a check
                return None
            self._reached(now + _RECHECK, now)
        return replace(old, gone_since=gone_since, out_of_sight=False)

    def wake_at(self, moment: datetime | None) -> None:
        """After `update`, for whatever else time alone will change."""
        self.next_deadline = min(filter(None, (moment, self.next_deadline)), default=None)

    def _reached(self, moment: datetime, now: datetime) -> bool:
        if moment > now:
            self.next_deadline = min(moment, self.next_deadline or moment)
        return moment <= now
