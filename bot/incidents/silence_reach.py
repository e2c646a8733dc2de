"""What a silence covers. An incident is quiet only while all the harm that it does is silenced."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from bot.diagnosis.matching import KIND_ALIASES, pattern_matches
from bot.model.findings import Finding, FindingKey
from bot.model.incidents import CauseTree
from bot.model.kinds import API_SERVICE, NAMESPACE
from bot.model.refs import Ref
from bot.model.scopes import Scope, is_literal
from bot.store.incidents import Incident
from bot.store.silences import Silence


def silenced_until(incident: Incident, silences: Sequence[Silence]) -> datetime | None:
    """When the first of its symptoms stops being silenced."""
    ends = []
    for _, covering in _covering(incident, incident.tree, silences, ()):
        if not covering:
            return None
        ends.append(max(each.until for each in covering))
    return min(ends, default=None)


def symptoms_silenced_until(incident: Incident, silences: Sequence[Silence]) -> dict[FindingKey, datetime]:
    """For those that are silenced."""
    found = _covering(incident, incident.tree, silences, ())
    return {key: max(each.until for each in covering) for key, covering in found if covering}


def touches(silence: Silence, incident: Incident) -> bool:
    """Whether its pattern names any of the incident's symptoms."""
    return any(_names(silence, incident, symptom.finding) for symptom in incident.tree.symptoms)


def named_place(pattern: str, clusters: Collection[str] = ()) -> Scope:
    """Where all that the pattern matches must lie, as far as it plainly says. `clusters` are those watched."""
    first, *rest = pattern.split("/")
    if not rest:
        return Scope(clusters=tuple(name for name in clusters if name.lower() == pattern))
    if not is_literal(first) or not is_literal(rest[0]):
        return Scope()
    kind = KIND_ALIASES.get(first, first.removesuffix("s"))
    if kind == "cluster":
        return Scope(clusters=(next((name for name in clusters if name.lower() == rest[0]), rest[0]),))
    return Scope(namespaces=(rest[0],)) if kind == "namespace" or len(rest) == 2 else Scope()


def _covering(
    incident: Incident, branch: CauseTree, silences: Sequence[Silence], of_causes: Sequence[Silence]
) -> Iterator[tuple[FindingKey, list[Silence]]]:
    """For the root and each effect that alerts, the silences that cover it."""
    finding = branch.root
    allowed = [each for each in silences if each.allows(incident.cluster, finding.subject)]
    named = [each for each in allowed if _names(each, incident, finding)]
    own = [*named, *(each for each in of_causes if each in allowed)]
    if branch is incident.tree and not own and _only_blocks_namespaces(branch):
        # Its victims decide, though not by a narrowed approver's silence: it is not theirs.
        silences = allowed
    elif branch is incident.tree or branch.symptom.severity != "info":
        yield finding.key, own
    # Who silences a cause expects its effects. Who silences a namespace speaks for no other.
    passed_on = [*of_causes, *(each for each in named if not _is_of_namespace(each, finding.subject))]
    for effect in branch.effects:
        yield from _covering(incident, effect, silences, passed_on)


def _names(silence: Silence, incident: Incident, finding: Finding) -> bool:
    return pattern_matches(silence.pattern, incident.cluster, finding.code, finding.subject, incident.id)


def _is_of_namespace(silence: Silence, subject: Ref) -> bool:
    """Whether it would match any object there, whatever its name."""
    anything = Ref(subject.kind if subject.namespace else " ", subject.home, " ")
    return bool(subject.home) and pattern_matches(silence.pattern, "", "", anything)


def _only_blocks_namespaces(tree: CauseTree) -> bool:
    """A dead node or webhook also hurts people whom no finding names, so its known victims never speak for it."""
    harmed = {effect.root.subject.kind_id for effect in tree.effects if effect.severity != "info"}
    return tree.root.subject.kind_id == API_SERVICE.id and harmed == {NAMESPACE.id}
