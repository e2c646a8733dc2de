"""Gives cause trees lasting identities: incidents open, change, merge, split and resolve."""

import secrets
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from bot.diagnosis.grouping import Parent, group
from bot.diagnosis.library import Library
from bot.diagnosis.symptoms import Found, Symptoms, Visibility
from bot.model.findings import FindingKey
from bot.model.incidents import CauseTree
from bot.model.tuning import Tuning

_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that is misread on a phone


@dataclass(frozen=True)
class Transition:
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
        self._reopenable: dict[FindingKey, tuple[str, datetime]] = {}

    def allow_reopening(self, incident: str, root: FindingKey, until: datetime) -> None:
        """If the same root returns by then it is flapping, and stays this one incident."""
        self._reopenable[root] = incident, until

    def update(
        self, found: Found, visibility: Visibility, now: datetime, being_fixed: Iterable[str] = ()
    ) -> list[Transition]:
        pinned = {
            s.finding.key for id in being_fixed if id in self.incidents for s in self.incidents[id].symptoms
        }
        if not self.symptoms.update(found, visibility, now, pinned):
            return []
        self._reopenable = {key: entry for key, entry in self._reopenable.items() if entry[1] > now}
        grouped = group(self.symptoms.current.values(), self._library.depth, self._fading_links())
        trees = [tree for tree in grouped if any(symptom.served for symptom in tree.symptoms)]

        before, self.incidents = self.incidents, {}
        tree_of = {
            symptom.finding.key: number for number, tree in enumerate(trees) for symptom in tree.symptoms
        }
        owners: dict[int, str] = {}
        changed, ended = [], []
        for incident, old in before.items():
            heir = _heir(old, tree_of)
            if heir is None or heir in owners:
                ended.append(Transition(incident, None, merged_into="" if heir is None else owners[heir]))
                continue
            owners[heir] = incident
            self.incidents[incident] = trees[heir]
            if trees[heir] != old:
                changed.append(Transition(incident, trees[heir]))

        unowned = [tree for number, tree in enumerate(trees) if number not in owners]
        former = {s.finding.key: id for id, tree in before.items() for s in tree.symptoms} if unowned else {}
        for tree in unowned:
            incident, _ = self._reopenable.pop(tree.root.key, (_new_id(), now))
            self.incidents[incident] = tree
            changed.append(Transition(incident, tree, split_from=former.get(tree.root.key, "")))
        return changed + ended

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


def _heir(old: CauseTree, tree_of: dict[FindingKey, int]) -> int | None:
    """The tree that holds the old root, or else most of the old symptoms."""
    if old.root.key in tree_of:
        return tree_of[old.root.key]
    shares = Counter(tree_of[s.finding.key] for s in old.symptoms if s.finding.key in tree_of)
    return shares.most_common(1)[0][0] if shares else None


def _new_id() -> str:
    return "".join(secrets.choice(_ID_LETTERS) for _ in range(8))
