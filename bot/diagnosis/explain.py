"""Finds what the bot knows about an object now, even if it is not an incident yet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from bot.cluster.view import Reading
from bot.diagnosis.evaluating import evaluate
from bot.diagnosis.failures import failure
from bot.diagnosis.grouping import group
from bot.diagnosis.matching import pattern_matches
from bot.diagnosis.monitor import Monitor
from bot.diagnosis.relatives import cached, pods_behind, with_owners
from bot.diagnosis.report import symptom_at
from bot.model.findings import SEVERITY_ORDER, Finding, FindingKey, Origin
from bot.model.incidents import CauseTree
from bot.model.kinds import NAMESPACE
from bot.model.objects.meta import Object

_MOST_EVALUATED = 20


def trees_about(monitor: Monitor, objects: Sequence[Object], now: datetime) -> list[CauseTree]:
    """Those that involve the objects, their owners or what is behind them, worst first."""
    pods = [pod for obj in objects if obj.namespace for pod in pods_behind(monitor.state, obj.ref)]
    related = {each.ref: each for obj in (*objects, *pods) for each in with_owners(monitor.state, obj)}
    namespaces = {obj.name for obj in objects if obj.ref.kind_id == NAMESPACE.id}
    found = monitor.findings()
    for obj in list(related.values())[:_MOST_EVALUATED]:
        for finding, origin in _unheld(monitor, obj, now):
            found.setdefault(finding.key, (finding, origin))
    return _trees(
        monitor, found, now, lambda each: each.subject in related or each.subject.home in namespaces
    )


def trees_matching(monitor: Monitor, pattern: str, now: datetime) -> list[CauseTree]:
    """For what is no object: a code, an outside host, a name with wildcards."""
    return _trees(monitor, monitor.findings(), now, lambda f: pattern_matches(pattern, "", f.code, f.subject))


def _trees(
    monitor: Monitor,
    found: Mapping[FindingKey, tuple[Finding, Origin]],
    now: datetime,
    is_meant: Callable[[Finding], bool],
) -> list[CauseTree]:
    if not any(is_meant(finding) for finding, _ in found.values()):
        return []
    symptoms = [
        monitor.symptoms.current.get(key) or symptom_at(monitor.engine, *pair, now)
        for key, pair in found.items()
    ]
    trees = group(symptoms, monitor.library.depth)
    meant = (tree for tree in trees if any(is_meant(symptom.finding) for symptom in tree.symptoms))
    return sorted(meant, key=lambda tree: SEVERITY_ORDER[tree.severity])


def _unheld(monitor: Monitor, obj: Object, now: datetime) -> Iterator[tuple[Finding, Origin]]:
    """Playbooks may say nothing before a hold is over, so they are run here as if it were."""
    if cached(monitor.state, obj.ref) is not obj:  # read live, so not in the shape that triggers expect
        return
    at_once = replace(monitor.tuning, hold=timedelta(microseconds=1))
    for playbook in monitor.library.playbooks.values():
        if playbook.name in monitor.engine.set_aside:
            continue
        for trigger in playbook.triggers:
            try:
                if trigger.kind.id == obj.ref.kind_id and (ref := trigger.select(obj)):
                    origin = Origin(playbook.name, ref)
                    for finding in evaluate(monitor.library, origin, monitor.state, at_once, now, Reading()):
                        yield finding, origin
            except Exception as error:
                failure(playbook.name, obj.ref, error)  # the engine meets it too, and names the gap
