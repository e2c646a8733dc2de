"""Which evaluations wait for live checks: how urgent that makes each check, and whose fix is not known yet."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from bot.cluster.state import PENDING, ClusterState
from bot.cluster.view import Reading, View
from bot.diagnosis.interface import Playbook
from bot.diagnosis.workloads import top_owner
from bot.fair_queue import Share, Urgency
from bot.model.checks import OVERDUE, Check
from bot.model.findings import Finding, Origin
from bot.model.refs import Ref
from bot.model.tuning import Tuning
from bot.subscribers import Subscribers


class _Wait(Struct, frozen=True):
    checks: Sequence[Check]
    subjects: frozenset[Ref]
    shown: frozenset[str]  # the topics that findings about these subjects name


class Awaited:
    def __init__(self, state: ClusterState) -> None:
        self.claims: Subscribers[[Check, Share]] = Subscribers()  # told on whose account a check is awaited
        self._state = state
        self._waits: dict[Origin, _Wait] = {}
        self._waiting_on: dict[Ref, set[Origin]] = {}
        self._asked_before: dict[Origin, frozenset[str]] = {}
        self._critical: dict[Origin, frozenset[Ref]] = {}
        self._critical_by: dict[Ref, set[Origin]] = {}

    def note(
        self,
        playbook: Playbook,
        origin: Origin,
        reading: Reading,
        found: Sequence[Finding],
        published: Sequence[Finding],
    ) -> bool:
        """After an evaluation, with what it found even if half informed. Returns whether `marked` changes."""
        if not (
            found or reading.pending or reading.blind or origin in self._waits or origin in self._critical
        ):
            return False  # as for nearly all that is well
        known = (*found, *published) if reading.pending else found
        self._note_critical(origin, frozenset(f.subject for f in known if f.severity == "critical"))
        checks = self._unanswered(reading) if reading.pending or reading.blind or found else []
        before = self._end_wait(origin)
        if not checks:
            return bool(before and before.shown)

        # Without its answers a playbook may find nothing at all, so the object's owner counts too.
        subjects = frozenset([self._owner_of(origin.ref), *(each.subject for each in known)])
        topics, asked = frozenset(each.topic for each in checks), self._asked_before.get(origin, frozenset())
        self._asked_before[origin] = asked | topics
        # While a question is only put again the last conclusion stands, or each restart would edit a card twice.
        is_routine = reading.pending and topics <= asked and not (before and before.shown)
        wait = _Wait(checks, subjects, topics if playbook.fixes and not is_routine else frozenset())
        self._waits[origin] = wait
        _enter(self._waiting_on, subjects, origin)
        is_mild = bool(known) and all(each.severity == "info" for each in known)
        usual = Urgency.INFO if is_mild else Urgency.WARNING
        self._claim(origin, Urgency.CRITICAL if any(s in self._critical_by for s in subjects) else usual)
        return _said(wait) != _said(before)

    def forget(self, origin: Origin) -> bool:
        """Returns whether `marked` changes."""
        self._note_critical(origin, frozenset())
        self._asked_before.pop(origin, None)
        return bool(_said(self._end_wait(origin)))

    def lacks_answers(self, origin: Origin) -> bool:
        wait = self._waits.get(origin)
        return wait is not None and any(check not in self._state.answers for check in wait.checks)

    def topics(self) -> list[str]:
        """All that fixes wait for."""
        return sorted({topic for wait in self._waits.values() for topic in wait.shown})

    def marked(self, found: list[tuple[Finding, Origin]]) -> list[tuple[Finding, Origin]]:
        """No finding says that there is no fix, while any playbook may yet have one for its subject."""
        return [(self._marked(finding), origin) for finding, origin in found] if self._waits else found

    def _marked(self, finding: Finding) -> Finding:
        waiting = self._waiting_on.get(finding.subject, ())
        topics = {topic for origin in waiting for topic in self._waits[origin].shown}
        if not topics or finding.plans:
            return finding
        return replace(finding, checking=tuple(sorted(topics)), no_fix="", refused=False)

    def _note_critical(self, origin: Origin, subjects: frozenset[Ref]) -> None:
        _leave(self._critical_by, before := self._critical.pop(origin, frozenset()), origin)
        if subjects:
            self._critical[origin] = subjects
            for subject in subjects - before:
                if subject not in self._critical_by:
                    for waiting in self._waiting_on.get(subject, ()):
                        self._claim(waiting, Urgency.CRITICAL)
            _enter(self._critical_by, subjects, origin)

    def _claim(self, origin: Origin, urgency: Urgency) -> None:
        for check in self._waits[origin].checks:
            self.claims.tell(check, Share(urgency, (type(check), origin.playbook), origin.ref.home))

    def _end_wait(self, origin: Origin) -> _Wait | None:
        if wait := self._waits.pop(origin, None):
            _leave(self._waiting_on, wait.subjects, origin)
        return wait

    def _unanswered(self, reading: Reading) -> list[Check]:
        checks = (key for key in reading.keys if isinstance(key, Check) and key.is_awaited)
        missing = (PENDING, OVERDUE) if reading.pending else (OVERDUE,)  # a dump keeps no answers
        return [each for each in checks if self._state.answers.get(each, PENDING) in missing]

    def _owner_of(self, ref: Ref) -> Ref:
        kinds = frozenset(self._state.tables)
        return top_owner(View(self._state, kinds, Tuning(), datetime.now(UTC), Reading()), ref)


def _said(wait: _Wait | None) -> tuple[frozenset[Ref], frozenset[str]] | None:
    return (wait.subjects, wait.shown) if wait and wait.shown else None


def _enter(index: dict[Ref, set[Origin]], subjects: Iterable[Ref], origin: Origin) -> None:
    for subject in subjects:
        index.setdefault(subject, set()).add(origin)


def _leave(index: dict[Ref, set[Origin]], subjects: Iterable[Ref], origin: Origin) -> None:
    for subject in subjects:
        index[subject].discard(origin)
        if not index[subject]:
            del index[subject]
