"""Keeps every playbook's findings current, re-running only the evaluations that a change touches."""

import heapq
import time
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import datetime, timedelta

import structlog

from bot.cluster.state import ClusterState
from bot.cluster.view import Reading
from bot.diagnosis.awaited import Awaited
from bot.diagnosis.backlog import Backlog
from bot.diagnosis.evaluating import evaluate
from bot.diagnosis.failures import FAILED, failure
from bot.diagnosis.inherited_links import with_inherited_links
from bot.diagnosis.interface import Playbook
from bot.diagnosis.library import Library
from bot.diagnosis.recent_changes import with_changes
from bot.diagnosis.rests import Rests
from bot.diagnosis.triggering import Triggering
from bot.model.findings import SEVERITY_ORDER, Finding, FindingKey, Origin
from bot.model.objects.meta import Object, earliest
from bot.model.refs import Ref
from bot.model.tuning import Tuning
from bot.model.words import listing
from bot.multimap import MultiMap
from bot.subscribers import Subscribers

log = structlog.get_logger()

LONGEST_USER_EVALUATION = 0.25  # CPU seconds
_SLOW_ONE_WAITS = timedelta(minutes=5)
_MOST_SLOW = 10  # objects of one playbook at a time; more than that are the playbook's own fault
_WIDE = 200  # keys read; about what a look at all the pods of a dozen workloads takes
_KEYS_PER_CHECK = 10  # going through a log costs that much more than a look at an object
_PAUSE_PER_KEY = timedelta(milliseconds=1)  # some fifty times what reading one costs
_LONGEST_PAUSE = timedelta(seconds=2)
_BETWEEN_ANSWERS = timedelta(seconds=1)  # or one that has asked fifty questions would run fifty times


@dataclass(slots=True)
class Evaluation:
    findings: tuple[Finding, ...]
    reading: Reading
    at: datetime
    slow: bool = False


class Engine:
    def __init__(self, state: ClusterState, library: Library, tuning: Tuning) -> None:
        self.state = state
        self.library = library
        self.tuning = tuning
        self.set_aside: dict[str, str] = {}  # playbook -> why
        self.work: Subscribers[[]] = Subscribers()  # told when there is reason to `run`
        self.awaited = Awaited(state)
        self.evaluations_run = 0
        self.turns = 0  # taken from the backlog, whether or not they were then run
        self.rests = Rests()  # none, unless the caller works in rounds
        self.revision = 0  # grows whenever a finding, or what can be seen, may have changed
        self._triggering = Triggering(state, library, self.notice_news)
        self._selected = self._triggering.selected
        self._slow: dict[str, set[Ref]] = {}  # by playbook
        self._evaluations: dict[Origin, Evaluation] = {}
        self._with_gaps: dict[Origin, Evaluation] = {}
        self._readers: MultiMap[Origin] = MultiMap(lambda origin: origin)
        self._dirty = Backlog()
        self._pending: set[Origin] = set()
        self._postponed: dict[Origin, datetime] = {}
        self._timers: list[tuple[datetime, Origin]] = []
        self._found: dict[FindingKey, dict[Origin, Finding]] = {}
        if library.custom:
            state.look_for(library.custom)
        self._blind_kinds = self._kinds_out_of_sight()
        state.changes.add(self._on_change)
        for kind_id, table in state.tables.items():
            for obj in table:
                self._on_change(kind_id, None, obj, [])

    @property
    def busy(self) -> bool:
        return bool(self._dirty)

    @property
    def backlog(self) -> int:
        """Of the playbooks that do not rest."""
        return self._dirty.count(self.rests.resting)

    @property
    def settled(self) -> bool:
        """Everything has been evaluated, with the answers to its checks."""
        return not self._dirty and not self._pending

    @property
    def next_timer(self) -> datetime | None:
        return earliest([self._timers[0][0] if self._timers else None, *self._postponed.values()])

    def notice_news(self) -> None:
        """For findings that come from no playbook, which are followed together with these."""
        self.revision += 1
        self.work.tell()

    def is_read(self, key: Hashable) -> bool:
        return key in self._readers

    def run(self, now: datetime, seconds: float | None = None) -> None:
        """Evaluate what is due, or as much of it as fits into that many seconds.

        With a limit, a wide evaluation that has only just run is left until `next_timer`.
        """
        self._dirty.update(self._postponed)
        self._postponed.clear()
        while self._timers and self._timers[0][0] <= now:
            moment, woken = heapq.heappop(self._timers)
            if (evaluation := self._evaluations.get(woken)) and evaluation.reading.wake_at == moment:
                self._dirty.add(woken)
                self.rests.interrupt(woken.playbook)  # a hold has ended, and a card may be due
        deadline = None if seconds is None else time.perf_counter() + seconds
        while origin := self._dirty.pop(self.rests.resting):
            self.turns += 1
            if deadline is not None and (until := self._paused_until(origin, now)):
                self._postponed[origin] = until
                continue
            revision = self.revision
            self._evaluate(origin, now)
            if self.revision == revision:
                self.rests.without_news[origin.playbook] += 1
            if deadline is not None and time.perf_counter() > deadline:
                return

    def found(self, key: FindingKey) -> tuple[Finding, Origin] | None:
        """Several evaluations can reach one finding; the gravest and oldest speaks for all."""
        versions = self._found.get(key)
        if not versions:
            return None
        if len(versions) == 1:
            ((origin, finding),) = versions.items()
            return finding, origin
        origin = min(versions, key=lambda each: (*_gravity(versions[each]), each))
        return versions[origin], origin

    def findings(self) -> list[tuple[Finding, Origin]]:
        all_found = [found for key in self._found if (found := self.found(key))]
        return with_inherited_links(self.awaited.marked(all_found), self.library)

    def blind_spots(self, origin: Origin) -> frozenset[str]:
        """What this evaluation cannot see now. A symptom that leaves as these grow has not recovered."""
        if origin.playbook in self.set_aside:
            return frozenset([f"playbook {origin.playbook}"])
        spots = set(self._blind_kinds.intersection(self.library.reads.get(origin.playbook, ())))
        if evaluation := self._evaluations.get(origin):
            spots.update(evaluation.reading.blind)
        spots.update(f"the state of {ref}" for ref in self._triggering.unjudged_for(origin))
        return frozenset(spots)

    def stale(self, origin: Origin) -> bool:
        """Whether the kind it looks at, or every kind that sets it off, can no longer be watched."""
        if not self._blind_kinds:
            return False
        if origin.ref.kind_id in self._blind_kinds:
            return True
        playbook = self.library.playbooks.get(origin.playbook)
        return playbook is not None and all(
            trigger.kind.id in self._blind_kinds for trigger in playbook.triggers
        )

    def undecided(self, origin: Origin) -> bool:
        return origin in self._pending or origin in self._dirty or origin in self._postponed

    def unanswered(self) -> dict[str, tuple[str, set[str]]]:
        """By topic: why a check has no answer or an object no verdict, and the playbooks that wanted one."""
        topics: dict[str, tuple[str, set[str]]] = {}
        for origin, evaluation in self._with_gaps.items():
            for topic, reason in evaluation.reading.blind.items():
                if not reason.startswith(FAILED):
                    topics.setdefault(topic, (reason, set()))[1].add(origin.playbook)
        for playbook, failed in self.failures().items():
            topics.setdefault(listing(sorted(failed)), (failed[min(failed)], set()))[1].add(playbook)
        return topics

    def failures(self) -> dict[str, dict[str, str]]:
        """By playbook: the objects, or parts of them, that it cannot judge, and why."""
        failed: dict[str, dict[str, str]] = {}
        for playbook, ref, reason in self._triggering.failures():
            failed.setdefault(playbook, {})[str(ref)] = reason
        for origin, evaluation in self._with_gaps.items():
            for topic, reason in evaluation.reading.blind.items():
                if reason.startswith(FAILED):
                    failed.setdefault(origin.playbook, {})[topic] = reason
        return failed

    def _on_change(
        self, kind_id: str, old: Object | None, new: Object | None, touched: list[Hashable]
    ) -> None:
        has_work = False
        for origin in self._triggering.notice(kind_id, old, new):
            if (origin in self._selected) != (origin in self._evaluations):
                self._dirty.add(origin)
                has_work = True
            elif origin not in self._selected:
                self._dirty.discard(origin)  # its trouble was over before its turn came
        for key in self._readers.among(touched):
            self._dirty.update(self._readers.get(key))
            has_work = True
        sight_changed = old is None and new is None and bool(kind_id)
        if sight_changed:
            self._blind_kinds = self._kinds_out_of_sight()
            self.revision += 1
        if has_work or sight_changed:
            self.work.tell()

    def _kinds_out_of_sight(self) -> frozenset[str]:
        return frozenset(id for id, table in self.state.tables.items() if table.sight.state == "blind")

    def _paused_until(self, origin: Origin, now: datetime) -> datetime | None:
        """Otherwise, in a storm, each failing pod's change would repeat a look at all of them."""
        last = self._evaluations.get(origin)
        if last is None or origin not in self._selected:
            return None
        if self.library.playbooks[origin.playbook].fixes or origin.playbook in self.set_aside:
            return None  # what offers a fix, and tells whether it worked, must not be seconds behind
        width = len(last.reading.keys) + _KEYS_PER_CHECK * last.reading.questions
        pause = min(_PAUSE_PER_KEY * width, _LONGEST_PAUSE) if width >= _WIDE else timedelta(0)
        if last.reading.pending:
            pause /= 4  # it has to get its answers before further changes raise new questions
            if self.awaited.lacks_answers(origin):
                pause = max(pause, _BETWEEN_ANSWERS)
        return last.at + pause if last.at <= now < last.at + pause else None

    def _evaluate(self, origin: Origin, now: datetime) -> None:
        old = self._evaluations.get(origin)
        if origin not in self._selected or origin.playbook in self.set_aside:
            self._record(origin, old, None)
            return
        if old and old.slow and now < old.at + _SLOW_ONE_WAITS:
            return  # its timer is set
        playbook, reading = self.library.playbooks[origin.playbook], Reading()
        started = time.thread_time() if playbook.source else 0.0
        self.evaluations_run += 1
        findings: tuple[Finding, ...] = ()
        try:
            found = evaluate(self.library, origin, self.state, self.tuning, now, reading)
            findings = tuple(self._with_changes(each, now, reading) for each in found)
        except Exception as error:
            reading.blind[str(origin.ref)] = failure(playbook.name, origin.ref, error)
        if playbook.source and time.thread_time() - started > LONGEST_USER_EVALUATION:
            self._record_slow(origin, old, now)
            return
        if self.awaited.note(playbook, origin, reading, findings, old.findings if old else ()):
            self.revision += 1
        if reading.pending:
            # Half-informed conclusions are not published; the last complete ones stand meanwhile.
            findings = old.findings if old else ()
        self._record(origin, old, Evaluation(findings, reading, now))

    def _with_changes(self, finding: Finding, now: datetime, reading: Reading) -> Finding:
        try:
            return with_changes(finding, self.state, now, reading)
        except Exception as error:
            failure("recent changes", finding.subject, error)
            return finding

    def _record_slow(self, origin: Origin, old: Evaluation | None, now: datetime) -> None:
        too_long, reading = f"it ran for more than {LONGEST_USER_EVALUATION} s", Reading()
        reading.blind[str(origin.ref)] = f"{FAILED}: {too_long}"
        reading.wake_at = now + _SLOW_ONE_WAITS
        self._record(origin, old, Evaluation((), reading, now, slow=True))
        slow = self._slow.setdefault(origin.playbook, set())
        slow.add(origin.ref)
        log.warning("playbook ran long", playbook=origin.playbook, object=str(origin.ref))
        if len(slow) > _MOST_SLOW:
            self._put_aside(self.library.playbooks[origin.playbook], f"{too_long} on {listing(sorted(slow))}")

    def _record(self, origin: Origin, old: Evaluation | None, new: Evaluation | None) -> None:
        if old and old.slow:
            self._slow[origin.playbook].discard(origin.ref)
        old_keys = old.reading.keys if old else set()
        new_keys = new.reading.keys if new else set()
        for key in old_keys - new_keys:
            self._readers.remove(key, origin)
        for key in new_keys - old_keys:
            self._readers.add(key, origin)

        before = {finding.key: finding for finding in old.findings} if old else {}
        after = {finding.key: finding for finding in new.findings} if new else {}
        for found in before.keys() - after.keys():
            del self._found[found][origin]
            if not self._found[found]:
                del self._found[found]
        for found, finding in after.items():
            if before.get(found) != finding:
                self._found.setdefault(found, {})[origin] = finding
        if before != after or _uncertainty(old) != _uncertainty(new):
            self.revision += 1

        self._pending.discard(origin)
        self._with_gaps.pop(origin, None)
        if new is None:
            self._evaluations.pop(origin, None)
            if self.awaited.forget(origin):
                self.revision += 1
            return
        self._evaluations[origin] = new
        if new.reading.blind:
            self._with_gaps[origin] = new
        if new.reading.pending:
            self._pending.add(origin)
        wake_at = new.reading.wake_at
        if wake_at is not None and (old is None or old.reading.wake_at != wake_at):
            heapq.heappush(self._timers, (wake_at, origin))

    def _put_aside(self, playbook: Playbook, reason: str) -> None:
        log.error("playbook set aside", playbook=playbook.name, reason=reason)
        self.set_aside[playbook.name] = reason
        self._triggering.drop(playbook)
        self.revision += 1
        self._dirty.update(origin for origin in self._evaluations if origin.playbook == playbook.name)


def _uncertainty(evaluation: Evaluation | None) -> tuple[bool, dict[str, str]]:
    return (evaluation.reading.pending, evaluation.reading.blind) if evaluation else (False, {})


def _gravity(finding: Finding) -> tuple[int, float]:
    return SEVERITY_ORDER[finding.severity], finding.since.timestamp() if finding.since else float("inf")
