"""Gives cause trees lasting identities: incidents open, change, merge, split and resolve."""

import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import TypeVar

from msgspec import Struct

from bot.diagnosis.alerts.board import AlertBoard
from bot.diagnosis.alerts.joining import Joining
from bot.diagnosis.grouping import Parent, group
from bot.diagnosis.library import Library
from bot.diagnosis.succession import closeness
from bot.diagnosis.symptoms import Found, Symptoms, Visibility
from bot.model.alerts import ALERT_CODE
from bot.model.findings import FindingKey
from bot.model.incidents import CauseTree
from bot.model.tuning import Tuning

V = TypeVar("V")

_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that is misread on a phone


class Transition(Struct, frozen=True):
    incident: str
    tree: CauseTree | None  # None when the incident has ended
    merged_into: str = ""
    split_from: str = ""


class Tracker:
    def __init__(
        self, library: Library, tuning: Tuning, open_incidents: Iterable[tuple[str, CauseTree]] = ()
    ) -> None:
        self.incidents = dict(open_incidents)  # oldest first
        self.symptoms = Symptoms(library, tuning)
        self.symptoms.current = {s.finding.key: s for tree in self.incidents.values() for s in tree.symptoms}
        self._library = library
        self._tuning = tuning
        self._alerts: Joining | None = None
        self._reopenable: dict[FindingKey, tuple[str, datetime]] = {}
        self._folded: dict[FindingKey, str] = {}

    def follow_alerts(self, board: AlertBoard | None) -> None:
        """Before the first update. Without a board, an alert's incident ends as any that is no longer found."""
        if board:
            self._alerts = Joining(board, self._library, self._tuning, self.incidents.values())
            self.symptoms.current = _without_alerts(self.symptoms.current)

    def remember_resolved(self, tree: CauseTree, ended_at: datetime) -> None:
        """Its alerts may go on firing for a while, which is no news."""
        if self._alerts and tree.root.code != ALERT_CODE:
            self._alerts.let_lag((alert.id for alert in tree.alerts), ended_at)

    def allow_reopening(self, incident: str, root: FindingKey, until: datetime) -> None:
        """If the same root returns by then it is flapping, and stays this one incident."""
        self._reopenable[root] = incident, until

    def remember_folded(self, incident: str, root: FindingKey) -> None:
        """If that root outlasts its cause, or turns out to have none, it gets this incident back."""
        self._folded[root] = incident

    def update(
        self,
        found: Found,
        visibility: Visibility,
        now: datetime,
        being_fixed: Iterable[str] = (),
        with_runs: Collection[str] = (),
    ) -> list[Transition]:
        pinned = {
            s.finding.key for id in being_fixed if id in self.incidents for s in self.incidents[id].symptoms
        }
        alerts, own = self._alerts, _without_alerts(found) if self._alerts else found
        is_news = self.symptoms.update(own, visibility, now, pinned, self._awaiting_effects())
        transitions = (
            self._regroup(found, now, with_runs) if is_news or (alerts and alerts.is_due(found, now)) else []
        )
        self.symptoms.wake_at(alerts.next_deadline if alerts else None)
        return transitions

    def _regroup(self, found: Found, now: datetime, with_runs: Collection[str]) -> list[Transition]:
        current = self.symptoms.current
        self._reopenable = {key: entry for key, entry in self._reopenable.items() if entry[1] > now}
        self._folded = {key: id for key, id in self._folded.items() if key in current or key in found}
        grouped = group(current.values(), self._library.depth, self._fading_links())
        trees = [tree for tree in grouped if any(symptom.served for symptom in tree.symptoms)]
        if self._alerts:
            trees = self._alerts.apply(trees, found, now)

        before = self.incidents
        tree_of = {s.finding.key: number for number, tree in enumerate(trees) for s in tree.symptoms}
        tree_of |= self._alerts.explained_by if self._alerts else {}
        heirs = {incident: _heir(old, tree_of) for incident, old in before.items()}
        ids = _continued(before, heirs, trees, with_runs)
        self.incidents = {incident: trees[number] for number, incident in ids.items()}
        changed = [Transition(id, tree) for id, tree in self.incidents.items() if tree != before[id]]

        opened = {number: tree for number, tree in enumerate(trees) if number not in ids}
        former = {s.finding.key: id for id, tree in before.items() for s in tree.symptoms} if opened else {}
        for number, tree in opened.items():
            ids[number] = self._id_for(tree)
            self.incidents[ids[number]] = tree
            changed.append(Transition(ids[number], tree, split_from=former.get(tree.root.key, "")))

        ended = []
        for incident, old in before.items():
            if incident not in self.incidents:
                into = ids[tree_of[old.root.key]] if old.root.key in tree_of else ""
                ended.append(Transition(incident, None, merged_into=into))
                if into:
                    self.remember_folded(incident, old.root.key)
        return changed + ended

    def _id_for(self, tree: CauseTree) -> str:
        root = tree.root.key
        if root in self._reopenable:
            return self._reopenable.pop(root)[0]
        return self._folded.pop(root, "") or _new_id()

    def _awaiting_effects(self) -> set[FindingKey]:
        """Causes whose effects are on their way out too. Left alone, each of those would open an incident."""
        return {
            branch.root.key
            for tree in self.incidents.values()
            for _, branch in tree.branches()
            if branch.symptom.gone_since and any(effect.symptom.gone_since for effect in branch.effects)
        }

    def _fading_links(self) -> dict[FindingKey, Parent]:
        """While a cause or an effect is on its way out the two stay together, or each recovery would split."""
        current, links = self.symptoms.current, {}
        unvisited = list(self.incidents.values())
        while unvisited:
            tree = unvisited.pop()
            for effect in tree.effects:
                pair = (current.get(tree.root.key), current.get(effect.root.key))
                if any(symptom and (symptom.gone_since or symptom.out_of_sight) for symptom in pair):
                    links[effect.root.key] = Parent(tree.root.key, effect.reason)
                unvisited.append(effect)
        return links


def _without_alerts(by_key: Mapping[FindingKey, V]) -> dict[FindingKey, V]:
    return {key: value for key, value in by_key.items() if key[0] != ALERT_CODE}


def _continued(
    before: Mapping[str, CauseTree],
    heirs: Mapping[str, int | None],
    trees: Sequence[CauseTree],
    with_runs: Collection[str],
) -> dict[int, str]:
    """By tree, the incident that goes on as it: the closest, and of those the oldest."""
    best: dict[int, tuple[int, str]] = {}
    for incident, number in heirs.items():
        if number is not None:
            score = closeness(before[incident], trees[number], has_runs=incident in with_runs)
            if score > best.get(number, (0, ""))[0]:
                best[number] = score, incident
    return {number: incident for number, (_, incident) in best.items()}


def _heir(old: CauseTree, tree_of: dict[FindingKey, int]) -> int | None:
    """The tree that holds the old root, or else most of the old symptoms."""
    if old.root.key in tree_of:
        return tree_of[old.root.key]
    shares = Counter(tree_of[s.finding.key] for s in old.symptoms if s.finding.key in tree_of)
    return shares.most_common(1)[0][0] if shares else None


def _new_id() -> str:
    return "".join(secrets.choice(_ID_LETTERS) for _ in range(8))
