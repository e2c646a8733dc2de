"""Of all that could not be seen, the line or two that bear on one diagnosis."""

from collections.abc import Sequence

from bot.cluster.live.coverage import REFUSED
from bot.diagnosis.engine import Engine
from bot.diagnosis.failures import FAILED
from bot.diagnosis.scope import Scope
from bot.model.incidents import CauseTree
from bot.model.kinds import DEPLOYMENT, EVENT, NODE, POD, SERVICE
from bot.model.words import count, listing

_NEEDED_BY_MOST = (POD.id, EVENT.id, DEPLOYMENT.id, SERVICE.id, NODE.id)


def main_gaps(engine: Engine, trees: Sequence[CauseTree], scope: Scope, of_input: Sequence[str]) -> list[str]:
    lines = [*of_input[:1]]
    if len(of_input) > 1:
        lines[0] = f"{lines[0].rstrip('.')}. The input has {count(len(of_input) - 1, 'more problem')}."
    lines += [f"Playbook {name} is set aside: {reason}" for name, reason in engine.set_aside.items()]
    lines += [
        f"Playbook {name} cannot judge {listing(sorted(failed), 3)}: {failed[min(failed)]}"
        for name, failed in engine.failures().items()
    ]
    unseen: dict[str, list[str]] = {}
    for topic, reason in (*_unseen_kinds(engine, scope), *_unanswered(engine, trees, scope)):
        unseen.setdefault("not allowed" if reason.endswith("(403)") else reason.rstrip("."), []).append(topic)
    if unseen:
        parts = [f"{listing(topics, 4)} ({reason})" for reason, topics in list(unseen.items())[:3]]
        lines.append(f"Cannot see {'; '.join(parts)}. A fault or cause that shows only there is missed.")
    return lines + _coverage(engine, scope)


def unseen_namespaces(engine: Engine, scope: Scope) -> tuple[str, ...]:
    seen = engine.state.tables[POD.id].sight.namespaces
    return () if seen is None else tuple(sorted(scope.homes - seen))


def _unseen_kinds(engine: Engine, scope: Scope) -> list[tuple[str, str]]:
    """Those that most diagnoses need, and those that a live cluster failed to list though it may."""
    state = engine.state
    failing = [
        kind_id
        for kind_id, table in state.tables.items()
        if state.live and table.sight.state == "blind" and table.sight != REFUSED
    ]
    tables = [
        state.tables[each] for each in dict.fromkeys([*_NEEDED_BY_MOST, *failing]) if each in state.tables
    ]
    seen_homes = [home for home in scope.homes if state.tables[POD.id].sight.covers(home)]
    return [
        (table.kind.resource.plural, table.sight.reason or "not in the dump")
        for table in tables
        if table.sight.state == "blind" or not all(map(table.sight.covers, seen_homes))
    ]


def _unanswered(engine: Engine, trees: Sequence[CauseTree], scope: Scope) -> list[tuple[str, str]]:
    """The checks that the findings shown went without. Live, a failed check within the scope may hide one."""
    missed = {topic for tree in trees for s in tree.symptoms for topic in engine.blind_spots(s.origin)}
    is_confined = engine.state.tables[POD.id].sight.namespaces is not None
    every = engine.state.live and (is_confined or not scope.is_narrow)
    return [
        (topic, reason)
        for topic, (reason, _) in engine.unanswered().items()
        if (every or topic in missed) and not reason.startswith(FAILED)
    ]


def _coverage(engine: Engine, scope: Scope) -> list[str]:
    sight = engine.state.tables[POD.id].sight
    if sight.namespaces is None:
        return []
    if missing := unseen_namespaces(engine, scope):
        return [f"Namespace {listing(missing)} cannot be seen, so it is not diagnosed."]
    if engine.state.live:
        return [f"Only {listing(sorted(sight.namespaces))} could be read, so a cause elsewhere is not seen."]
    covered = listing(sorted(sight.namespaces), 3) or "no namespace"
    return [f"The dump covers {covered}; nothing is known about other namespaces."]
