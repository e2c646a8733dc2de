"""Links symptoms by blame into trees. Each has at most one cause, so unrelated roots never fuse."""

from collections.abc import Callable, Iterable

from bot.model.findings import SEVERITY_ORDER, FindingKey
from bot.model.incidents import CauseTree, Symptom
from bot.model.refs import Ref


def group(
    symptoms: Iterable[Symptom],
    depth: Callable[[str], int],
    fallback: dict[FindingKey, FindingKey] | None = None,
) -> list[CauseTree]:
    """Worst first. `fallback` gives the cause of symptoms that blame nothing that is found."""

    def rank(symptom: Symptom) -> tuple[bool, int, FindingKey]:
        return symptom.gone_since is not None, depth(symptom.finding.code), symptom.finding.key

    ordered = {symptom.finding.key: symptom for symptom in sorted(symptoms, key=rank)}
    suspects: dict[Ref, list[FindingKey]] = {}
    for key, symptom in ordered.items():
        if symptom.finding.severity != "info":
            suspects.setdefault(symptom.finding.subject, []).append(key)

    # Shallow symptoms choose first, so that a circle of blame breaks at its deepest member.
    causes: dict[FindingKey, FindingKey] = {}
    for key, symptom in reversed(ordered.items()):
        finding = symptom.finding
        candidates = [suspect for ref in finding.blames for suspect in suspects.get(ref, ())]
        if finding.severity != "info":
            candidates += suspects[finding.subject][:1]
        if fallback and fallback.get(key) in ordered:
            candidates.append(fallback[key])
        if cause := next((each for each in candidates if not _leads_to(each, key, causes)), None):
            causes[key] = cause

    effects: dict[FindingKey, list[FindingKey]] = {}
    for key in sorted(causes):
        effects.setdefault(causes[key], []).append(key)

    def tree(key: FindingKey) -> CauseTree:
        return CauseTree(ordered[key], tuple(tree(effect) for effect in effects.get(key, ())))

    trees = [tree(key) for key in ordered if key not in causes]
    return sorted(trees, key=lambda each: (SEVERITY_ORDER[each.severity], each.since, each.root.key))


def _leads_to(start: FindingKey, goal: FindingKey, causes: dict[FindingKey, FindingKey]) -> bool:
    current: FindingKey | None = start
    while current is not None and current != goal:
        current = causes.get(current)
    return current is not None
