"""Links symptoms into trees. Each has at most one cause, so unrelated roots never fuse."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import timedelta
from typing import NamedTuple

from msgspec.structs import replace

from bot.model.alerts import ALERT_CODE
from bot.model.findings import SEVERITY_ORDER, Finding, FindingKey
from bot.model.incidents import CauseTree, Symptom
from bot.model.links import Link, Need, working
from bot.model.refs import Ref

# A cause is often recorded after its first effects: a silent node, for one, only after a grace period.
_RECORDED_LATE = timedelta(minutes=5)
_DEEPEST = 20


class Parent(NamedTuple):
    key: FindingKey
    reason: str


def group(
    symptoms: Iterable[Symptom],
    depth: Callable[[str], int],
    earlier: Mapping[FindingKey, Parent] | None = None,
) -> list[CauseTree]:
    """Worst first. `earlier` links stand where nothing else explains a symptom."""

    def rank(symptom: Symptom) -> tuple[bool, int, FindingKey]:
        return symptom.gone_since is not None, depth(symptom.finding.code), symptom.finding.key

    deepest_first = {symptom.finding.key: symptom for symptom in sorted(symptoms, key=rank)}
    suspects = _Suspects(deepest_first, depth, earlier or {})
    parents: dict[FindingKey, Parent] = {}
    # Shallow symptoms choose first, so that a circle breaks at its deepest member.
    for key, symptom in reversed(deepest_first.items()):
        outside = (each for each in suspects.of(symptom) if not _leads_to(each.key, key, parents))
        if parent := next(outside, None):
            parents[key] = parent
    _limit_depth(parents)
    trees = _trees(deepest_first, parents)
    return sorted(trees, key=lambda each: (SEVERITY_ORDER[each.severity], each.since, each.root.key))


class _Suspects:
    """Who may explain whom. Only an alert explains anything."""

    def __init__(
        self,
        deepest_first: Mapping[FindingKey, Symptom],
        depth: Callable[[str], int],
        earlier: Mapping[FindingKey, Parent],
    ) -> None:
        self._symptoms = deepest_first
        self._earlier = earlier
        self._on_subject: dict[Ref, list[Finding]] = {}
        self._own_trouble: dict[Need, list[FindingKey]] = {}
        self._denials: dict[Need, list[Parent]] = {}
        self._sharers: dict[Need, list[tuple[bool, int, float, FindingKey]]] = {}
        for key, symptom in deepest_first.items():
            finding = symptom.finding
            if finding.severity == "info":
                continue
            self._on_subject.setdefault(finding.subject, []).append(finding)
            if finding.code != ALERT_CODE:  # Alertmanager's word is never a cause
                self._own_trouble.setdefault(working(finding.subject), []).append(key)
            for link in finding.denies:
                self._denials.setdefault(link.need, []).append(Parent(key, link.reason))
            for link in finding.shares:
                order = (symptom.gone_since is not None, depth(finding.code), link.rank, key)
                self._sharers.setdefault(link.need, []).append(order)
        self._leads = {need: min(sharers)[-1] for need, sharers in self._sharers.items()}

    def of(self, effect: Symptom) -> Iterator[Parent]:
        """The likeliest first."""
        finding = effect.finding
        yield from (each for each in self._stated(finding) if not self._began_after(each.key, effect))
        for link in finding.shares:
            if link.need in self._leads:
                yield Parent(self._leads[link.need], link.reason)
        if finding.severity != "info":
            deepest = next(
                each
                for each in self._on_subject[finding.subject]
                if _same_pods(each, finding) and not self._began_after(each.key, effect)
            )
            yield Parent(deepest.key, f"It is another sign of the fault in {finding.subject}.")
        if (parent := self._earlier.get(finding.key)) and parent.key in self._symptoms:
            yield parent

    def _stated(self, finding: Finding) -> Iterator[Parent]:
        """By the effect, and then by a cause that names its subject."""
        blames = (Link(working(ref), f"Its evidence points at {ref}.") for ref in finding.blames)
        for link in (*finding.lacks, *blames):
            yield from (Parent(key, link.reason) for key in self._own_trouble.get(link.need, ()))
            yield from (Parent(each.key, link.reason) for each in self._denials.get(link.need, ()))
        yield from self._denials.get(working(finding.subject), ())

    def _began_after(self, key: FindingKey, effect: Symptom) -> bool:
        """Timing can rule a link out, but only for a cause whose start is known."""
        cause = self._symptoms[key]
        return cause.finding.sudden and effect.since < cause.since - _RECORDED_LATE


def _same_pods(cause: Finding, effect: Finding) -> bool:
    return not cause.stage or not effect.stage or cause.stage == effect.stage


def _leads_to(start: FindingKey, goal: FindingKey, parents: Mapping[FindingKey, Parent]) -> bool:
    current = start
    while current != goal and current in parents:
        current = parents[current].key
    return current == goal


def _limit_depth(parents: dict[FindingKey, Parent]) -> None:
    """Trees are walked by recursion, so the far end of a very long chain hangs from one ancestor."""
    depths: dict[FindingKey, int] = {}
    for start in parents:
        path, key = [], start
        while key in parents and key not in depths:
            path.append(key)
            key = parents[key].key
        for key in reversed(path):
            above = parents[key].key
            depths[key] = min(depths.get(above, 0) + 1, _DEEPEST)
            if depths.get(above) == _DEEPEST:
                parents[key] = Parent(parents[above].key, parents[key].reason)


def _trees(symptoms: Mapping[FindingKey, Symptom], parents: Mapping[FindingKey, Parent]) -> list[CauseTree]:
    children: dict[FindingKey, list[FindingKey]] = {}
    for key in sorted(parents):
        children.setdefault(parents[key].key, []).append(key)

    def tree(key: FindingKey) -> CauseTree:
        symptom, effects = symptoms[key], tuple(map(tree, children.get(key, ())))
        finding = symptom.finding
        if finding.shared_title and any(effect.root.code == finding.code for effect in effects):
            symptom = replace(symptom, finding=replace(finding, title=finding.shared_title))
        return CauseTree(symptom, effects, parents[key].reason if key in parents else "")

    return [tree(key) for key in symptoms if key not in parents]
