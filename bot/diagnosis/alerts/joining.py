"""Lists alerts with the trees that explain them, and gives the other selected ones trees of their own.

It runs after grouping, so that an alert cannot cause, link or prolong anything that a playbook has found.
"""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from bot.diagnosis.alerts.board import AlertBoard
from bot.diagnosis.library import Library
from bot.diagnosis.symptoms import Found, Symptoms
from bot.model.alerts import ALERT_CODE, Alert
from bot.model.findings import FindingKey
from bot.model.incidents import CauseTree, Symptom
from bot.model.tuning import Tuning

_LAG = timedelta(minutes=15)  # for which an alert may outlast its cause, as rules look back over a window
_FAR_OLDER = timedelta(hours=1)
_FAR_OLDER_THAN_RESTAMPED = timedelta(days=1)  # such a finding may be much older than it says


class Joining:
    def __init__(
        self, board: AlertBoard, library: Library, tuning: Tuning, open_trees: Collection[CauseTree]
    ) -> None:
        self.explained_by: dict[FindingKey, int] = {}  # the tree that took all of a finding's alerts
        self._board = board
        self._lag = tuning.overridden(_LAG)
        self._revision = -1
        self._alone = Symptoms(library, tuning)
        self._alone.current = {t.root.key: t.symptom for t in open_trees if t.root.code == ALERT_CODE}
        joined = [alert for tree in open_trees if tree.root.code != ALERT_CODE for alert in tree.alerts]
        self._joined = {alert.id for alert in joined}
        self._urgent = {alert.id for alert in joined if alert.is_urgent}
        self._lagging: dict[str, datetime] = {}  # alerts whose cause has ended, and until when they may
        self._allowed: set[FindingKey] = set()
        board.restore([alert for tree in open_trees for alert in tree.alerts])

    @property
    def next_deadline(self) -> datetime | None:
        return min(filter(None, (self._alone.next_deadline, *self._lagging.values())), default=None)

    def is_due(self, found: Found, now: datetime) -> bool:
        deadline = self.next_deadline
        is_news = self._revision != self._board.revision or self._allowed != _alert_keys(found)
        return is_news or (deadline is not None and deadline <= now)

    def let_lag(self, ids: Iterable[str], ended_at: datetime) -> None:
        self._lagging.update(dict.fromkeys(ids, ended_at + self._lag))

    def apply(self, trees: Sequence[CauseTree], found: Found, now: datetime) -> list[CauseTree]:
        """The same trees with their alerts, and then the lone ones. What is not in `found` is ignored."""
        self._revision, self._allowed = self._board.revision, _alert_keys(found)
        tree_of: dict[str, int] = {}
        joined: list[list[Alert]] = [[] for _ in trees]
        # A fault that goes on has the better claim to an alert.
        for number in sorted(range(len(trees)), key=lambda each: _is_over(trees[each])):
            for alert in self._explained(trees[number]):
                if alert.id not in tree_of:
                    tree_of[alert.id] = number
                    joined[number].append(alert)
        self.let_lag(self._joined - tree_of.keys(), now)
        self._lagging = {
            id: until for id, until in self._lagging.items() if until > now and id not in tree_of
        }
        self._joined = set(tree_of)
        self._urgent = {alert.id for alerts in joined for alert in alerts if alert.is_urgent}
        return [*map(self._with, trees, joined), *self._lone_trees(tree_of, now)]

    def _explained(self, tree: CauseTree) -> Iterable[Alert]:
        if tree.severity == "info":
            return
        is_over = _is_over(tree)
        for symptom in tree.symptoms:
            earliest = min(_earliest_effect(symptom), _earliest_effect(tree.symptom))
            subject = symptom.finding.subject
            for alert in (replace(each, joins=subject) for each in self._board.about(subject)):
                if alert.id not in self._joined and alert.since < earliest:
                    continue
                if alert.selected and (ALERT_CODE, alert.subject) not in self._allowed:
                    yield replace(alert, selected=False)
                elif not is_over or alert.id in self._urgent:
                    yield alert
                elif alert.id in self._joined or not self._has_card(alert):
                    # One that comes late must not make a cured incident critical.
                    yield replace(alert, selected=alert.selected and not alert.is_urgent)

    def _has_card(self, alert: Alert) -> bool:
        return (ALERT_CODE, alert.subject) in self._alone.current

    def _lone_trees(self, tree_of: dict[str, int], now: datetime) -> list[CauseTree]:
        board, alone = self._board, self._alone
        explained = tree_of.keys() | self._lagging.keys()

        def alerts_of(key: FindingKey) -> list[Alert]:
            return [alert for alert in board.selected_on(key[1]) if alert.id not in explained]

        lone = {
            finding.key: (finding, origin)
            for finding, origin in board.findings(explained)
            if finding.key in self._allowed
            and (finding.key in alone.current or not all(alert.muted for alert in alerts_of(finding.key)))
        }
        self.explained_by = {
            key: tree_of[alert.id]
            for key in alone.current.keys() - lone.keys()
            for alert in board.selected_on(key[1])
            if alert.id in tree_of
        }
        for key in self.explained_by:
            del alone.current[key]
        alone.update(lone, board, now, set())
        served = (symptom for symptom in alone.current.values() if symptom.served)
        return [self._with(CauseTree(each), alerts_of(each.finding.key)) for each in served]

    def _with(self, tree: CauseTree, alerts: Sequence[Alert]) -> CauseTree:
        shown = self._board.shown(alerts)
        return replace(tree, alerts=shown, more_alerts=len(alerts) - len(shown)) if alerts else tree


def _alert_keys(found: Found) -> set[FindingKey]:
    return {key for key in found if key[0] == ALERT_CODE}


def _is_over(tree: CauseTree) -> bool:
    return all(symptom.gone_since for symptom in tree.symptoms)


def _earliest_effect(symptom: Symptom) -> datetime:
    return symptom.since - (_FAR_OLDER_THAN_RESTAMPED if symptom.finding.restamped else _FAR_OLDER)
