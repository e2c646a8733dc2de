"""Follows one cluster's findings, and records what becomes of its incidents."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial

from bot.diagnosis.asked_channels import asked_channel
from bot.diagnosis.matching import matches
from bot.diagnosis.monitor import Monitor
from bot.diagnosis.recent_changes import changes_around
from bot.diagnosis.symptoms import Found
from bot.diagnosis.tracker import Tracker, Transition
from bot.giving_way import give_way
from bot.incidents.coalescing import Coalescing
from bot.incidents.handling import abandon_outside
from bot.incidents.tracing import keep_traces
from bot.incidents.transitions import TransitionWriter
from bot.model.changes import Change
from bot.model.incidents import CauseTree
from bot.model.offers import UNDECIDED
from bot.model.refs import Ref
from bot.remediation.offering import Offering
from bot.settings.schema import Settings
from bot.store import facts, incidents, offers
from bot.store.database import Database, Tx, is_callers_mistake
from bot.supervision import note_failure

_PER_TRANSACTION = 50  # a click must not wait behind a whole storm
_HYGIENE_EVERY = timedelta(seconds=30)
_RETRY = timedelta(seconds=30)
_LARGEST_SHARE = 0.2  # of the event loop's time, however fast findings change


class _Unrecordable(Exception):
    """The fault is in what is written, so waiting for the database would not help."""


class Recorder:
    def __init__(self, database: Database, settings: Settings, monitor: Monitor, offering: Offering) -> None:
        self._database = database
        self._clock = database.clock
        self._settings = settings
        self._monitor = monitor
        self._offering = offering
        self._transitions = TransitionWriter(monitor.name, monitor.labels_of, partial(asked_channel, monitor))
        self._coalescing = Coalescing()
        self._wake = asyncio.Event()
        self._tracker = Tracker(monitor.library, monitor.tuning)
        self._hygiene: list[tuple[str, int, list[str]]] | None = None
        self._hygiene_at = self._retry_at = self._clock.now()
        self._unrecorded: dict[str, tuple[Transition, CauseTree | None]] = {}  # with the tree before it

    @property
    def unrecorded(self) -> list[Ref]:
        trees = (transition.tree or old for transition, old in self._unrecorded.values())
        return [tree.root.subject for tree in trees if tree]

    async def run(self) -> None:
        monitor, revision = self._monitor, -1

        def wake_if_changed() -> None:
            if monitor.diagnosed and monitor.engine.revision != revision:
                self._wake.set()

        await self._database.write_eventually(self._load)
        with monitor.evaluated.including(wake_if_changed):
            while not monitor.diagnosed:
                await self._clock.wait(self._wake, None)
            for incident, tree in self._tracker.incidents.items():
                self._consider(incident, tree)
            while True:
                revision = monitor.engine.revision
                await self._clock.wait(self._wake, await self.step())

    async def step(self) -> datetime | None:
        """Returns when time alone will next change something."""
        await give_way()
        being_fixed, with_runs = await self._database.read_eventually(self._fixes)
        loop = asyncio.get_running_loop()
        started, now, found = loop.time(), self._clock.now(), self._not_ignored()
        before = self._tracker.incidents
        transitions = self._tracker.update(found, self._monitor.engine, now, being_fixed, with_runs)
        transitions = self._coalescing.due(transitions, before, with_runs, now)
        spent = loop.time() - started
        newer = {each.incident for each in transitions}
        owed = [each for id, (each, _) in self._unrecorded.items() if id not in newer]
        if self._unrecorded:
            before = {**before, **{id: old for id, (_, old) in self._unrecorded.items() if old}}
        transitions += owed if now >= self._retry_at else []
        for first in range(0, len(transitions), _PER_TRANSACTION):
            await self._write(transitions[first : first + _PER_TRANSACTION], before, now)
        for transition in transitions:
            if transition.incident not in self._unrecorded:
                self._consider(transition.incident, transition.tree)
        retry_at = self._retry_at if self._unrecorded else None
        hygiene_at = await self._record_hygiene(found)
        moments = (self._tracker.symptoms.next_deadline, retry_at, self._coalescing.next_due, hygiene_at)
        await asyncio.sleep(spent / _LARGEST_SHARE - spent)
        return min(filter(None, moments), default=None)

    async def _write(self, batch: list[Transition], before: Mapping[str, CauseTree], now: datetime) -> None:
        """One that cannot be written is tried again later, and holds up no other."""
        try:
            await self._database.write_eventually(partial(self._record, batch=batch, before=before, now=now))
        except _Unrecordable:
            if len(batch) > 1:
                for each in batch:
                    await self._write([each], before, now)
                return
            id = batch[0].incident
            note_failure(f"recording incidents in {self._monitor.name}", incident=id)
            self._unrecorded[id], self._retry_at = (batch[0], before.get(id)), now + _RETRY
        else:
            for each in batch:
                self._unrecorded.pop(each.incident, None)

    def _consider(self, incident: str, tree: CauseTree | None) -> None:
        try:
            self._offering.consider(incident, tree)
        except Exception:
            note_failure(f"offering fixes in {self._monitor.name}", incident=incident)

    def _changes_around(self, subject: Ref, now: datetime) -> Sequence[Change]:
        try:
            return changes_around(subject, self._monitor.state, now)
        except Exception:
            note_failure(f"keeping changes in {self._monitor.name}", object=str(subject))
            return ()

    def _not_ignored(self) -> Found:
        monitor, found = self._monitor, self._monitor.findings()
        for rule in self._settings.ignore:
            applies = partial(matches, rule, monitor.name, labels=monitor.labels_of)
            found = {key: pair for key, pair in found.items() if not applies(key, pair[0].severity)}
        return found

    async def _load(self, tx: Tx) -> None:
        monitor = self._monitor
        self._unrecorded.clear()
        self._coalescing = Coalescing()
        await abandon_outside(tx, monitor.name, monitor.reach)
        still_open = await incidents.still_open(tx, monitor.name)
        self._tracker = Tracker(
            monitor.library, monitor.tuning, [(each.id, each.tree) for each in still_open]
        )
        monitor.symptoms = self._tracker.symptoms
        self._tracker.follow_alerts(monitor.alerts)
        for folded in await incidents.folded_into_open(tx, monitor.name):
            self._tracker.remember_folded(folded.id, folded.tree.root.key)
        for incident in await incidents.resolved_since(
            tx, monitor.name, tx.now - self._settings.reopen_within
        ):
            self._tracker.remember_resolved(incident.tree, incident.ended_at or tx.now)
            await self._allow_reopening(tx, incident.id)

    async def _fixes(self, tx: Tx) -> tuple[list[str], set[str]]:
        """The incidents that a fix keeps open, and all in which one has run."""
        runs = await offers.runs_of_open_incidents(tx, self._monitor.name)
        undecided = [run.incident for run in runs if run.state in UNDECIDED or run.expects_relapse(tx.now)]
        return undecided, {run.incident for run in runs}

    async def _record(
        self, tx: Tx, batch: list[Transition], before: Mapping[str, CauseTree], now: datetime
    ) -> None:
        monitor = self._monitor
        changes_of = partial(self._changes_around, now=now)
        try:
            for transition in batch:
                old = before.get(transition.incident)
                await keep_traces(tx, monitor.name, transition, old, changes_of)
                await self._transitions.record(tx, transition, now)
                if transition.tree is None and not transition.merged_into:
                    await self._allow_reopening(tx, transition.incident)
        except Exception as error:
            if is_callers_mistake(error):
                raise _Unrecordable from error
            raise

    async def _allow_reopening(self, tx: Tx, id: str) -> None:
        """What comes back after a fix is a new incident, which says what was tried. The rest is flapping."""
        incident = await incidents.get(tx, id)
        if (
            incident
            and incident.ended_at
            and not any(offer.approved_at for offer in await offers.of_incident(tx, id))
        ):
            self._tracker.allow_reopening(
                id, incident.tree.root.key, incident.ended_at + self._settings.reopen_within
            )

    async def _record_hygiene(self, found: Found) -> datetime | None:
        library, by_code = self._monitor.library, dict[str, list[str]]()
        for finding, _ in found.values():
            if finding.severity == "info" and finding.code in library.codes:
                by_code.setdefault(finding.code, []).append(finding.subject.qualified_name)
        hygiene = [(code, len(names), sorted(names)[:3]) for code, names in sorted(by_code.items())]
        if hygiene == self._hygiene:
            return None
        if self._clock.now() < self._hygiene_at:
            return self._hygiene_at
        await self._database.write_eventually(
            partial(facts.put, name=facts.hygiene(self._monitor.name), value=hygiene)
        )
        self._hygiene = hygiene
        self._hygiene_at = self._clock.now() + self._monitor.tuning.overridden(_HYGIENE_EVERY)
        return None
