"""Which evaluations wait for live checks: how urgent that makes each check, and whose fix is not known yet."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.cluster.state import PENDING, ClusterState
from bot.cluster.view import Reading
from bot.diagnosis.interface import Playbook
from bot.fair_queue import Share, Urgency
from bot.model.checks import OVERDUE, Check
from bot.model.findings import Finding, Origin
from bot.model.refs import Ref
from bot.subscribers import Subscribers


class Awaited:
    def __init__(self, state: ClusterState) -> None:
        self.claims: Subscribers[[Check, Share]] = Subscribers()  # told on whose account a check is awaited
        self._state = state
        self._topics: dict[Origin, dict[Ref, frozenset[str]]] = {}

    def note(
        self,
        playbook: Playbook,
        origin: Origin,
        reading: Reading,
        found: Sequence[Finding],
        published: Sequence[Finding],
    ) -> bool:
        """After an evaluation, with what it found even if half informed. Returns whether `marked` changes."""
        checks = self._unanswered(reading) if reading.pending or found else []
        if not checks:
            return self.forget(origin)
        urgency = max((Urgency[each.severity.upper()] for each in found), default=Urgency.INFO)
        for check in checks:
            self.claims.tell(check, Share(urgency, (type(check), playbook.name), origin.ref.home))
        if not playbook.fixes:
            return False
        before, topics = self._topics.get(origin, {}), frozenset(check.topic for check in checks)
        if reading.pending:
            # What was concluded stands meanwhile, or each restart of a pod would edit its card twice.
            known = {each.key: _has_plan(each) for each in published}
            news = (each for each in found if each.key not in known or _has_plan(each) > known[each.key])
            subjects = {*before, *(each.subject for each in news)}
        else:
            subjects = {each.subject for each in found}
        self._topics[origin] = dict.fromkeys(subjects, topics)
        return self._topics[origin] != before

    def forget(self, origin: Origin) -> bool:
        return bool(self._topics.pop(origin, None))

    def marked(self, found: list[tuple[Finding, Origin]]) -> list[tuple[Finding, Origin]]:
        """No finding says that there is no fix, while any playbook may yet have one for its subject."""
        by_subject: dict[Ref, frozenset[str]] = {}
        for subjects in self._topics.values():
            for subject, topics in subjects.items():
                by_subject[subject] = topics | by_subject.get(subject, topics)
        if not by_subject:
            return found
        return [(_marked(finding, by_subject.get(finding.subject)), origin) for finding, origin in found]

    def _unanswered(self, reading: Reading) -> list[Check]:
        checks = (key for key in reading.keys if isinstance(key, Check) and key.is_awaited)
        missing = (PENDING, OVERDUE) if reading.pending else (OVERDUE,)  # a dump keeps no answers
        return [each for each in checks if self._state.answers.get(each, PENDING) in missing]


def _has_plan(finding: Finding) -> bool:
    return bool(finding.plans) or finding.refused


def _marked(finding: Finding, topics: frozenset[str] | None) -> Finding:
    if not topics or finding.plans:
        return finding
    return replace(finding, checking=tuple(sorted(topics)), no_fix="", refused=False)
