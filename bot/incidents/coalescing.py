"""Spaces out the rewrites of a large incident, or each victim's every detail would cost a write of them all."""

from collections.abc import Container, Mapping
from datetime import datetime, timedelta

from bot.diagnosis.tracker import Transition
from bot.model.incidents import CauseTree

_LARGE = 100  # symptoms
_PAUSE_PER_SYMPTOM = timedelta(milliseconds=10)
_LONGEST_PAUSE = timedelta(minutes=1)


class Coalescing:
    def __init__(self) -> None:
        self._quiet_until: dict[str, datetime] = {}
        self._held: dict[str, Transition] = {}

    @property
    def next_due(self) -> datetime | None:
        return min((self._quiet_until[id] for id in self._held), default=None)

    def due(
        self,
        transitions: list[Transition],
        before: Mapping[str, CauseTree],
        with_runs: Container[str],
        now: datetime,
    ) -> list[Transition]:
        """Those to record now, with any held back earlier. News is never held back, nor a fix's progress."""
        self._quiet_until = {id: moment for id, moment in self._quiet_until.items() if moment > now}
        due = []
        for each in transitions:
            id, old = each.incident, before.get(each.incident)
            self._held.pop(id, None)
            may_wait = id in self._quiet_until and id not in with_runs
            if may_wait and old and each.tree and not _is_news(old, each.tree):
                self._held[id] = each
            else:
                due.append(each)
        due += [self._held.pop(id) for id in list(self._held) if id not in self._quiet_until]
        for each in due:
            if each.tree and (size := len(each.tree.symptoms)) >= _LARGE:
                self._quiet_until[each.incident] = now + min(size * _PAUSE_PER_SYMPTOM, _LONGEST_PAUSE)
        return due


def _is_news(old: CauseTree, new: CauseTree) -> bool:
    """A plan that has gone must leave the button at once, and its wait must start again if it returns."""
    return _outline(old) != _outline(new) or not _plan_hashes(old) <= _plan_hashes(new)


def _plan_hashes(tree: CauseTree) -> set[str]:
    return {plan.hash for symptom in tree.actionable for plan in symptom.finding.plans}


def _outline(tree: CauseTree) -> object:
    """All but the details of effects. A first plan of a fix is news, and so is any plan of a critical effect."""
    victims = {(s.finding.key, s.severity, s.gone_since, s.out_of_sight) for s in tree.symptoms}
    plans = {
        plan.hash if symptom.severity == "critical" else plan.fix
        for symptom in tree.actionable
        for plan in symptom.finding.plans
    }
    return tree.symptom, tree.alerts, tree.awaited, victims, plans
