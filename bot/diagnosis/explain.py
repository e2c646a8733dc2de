"""Finds what the bot knows about an object now, even if it is not an incident yet."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec.structs import replace

from bot.cluster.view import Reading
from bot.diagnosis.engine import evaluate
from bot.diagnosis.grouping import group
from bot.diagnosis.matching import KIND_ALIASES, pattern_matches
from bot.diagnosis.monitor import Monitor
from bot.diagnosis.report import symptom_at
from bot.model.findings import Finding, Origin
from bot.model.incidents import CauseTree
from bot.model.objects.meta import Object

_MOST_OBJECTS = 20


def explain(monitor: Monitor, pattern: str, now: datetime) -> tuple[list[CauseTree], list[Object]]:
    """The trees that involve what the pattern names, and the cached objects that it names."""
    objects = list(_named(monitor, pattern))[:_MOST_OBJECTS]
    found = monitor.findings()
    for finding, origin in (pair for obj in objects for pair in _unheld(monitor, obj, now)):
        found.setdefault(finding.key, (finding, origin))
    related = {each.ref for obj in objects for each in _with_owners(monitor, obj)}

    def is_meant(finding: Finding) -> bool:
        return finding.subject in related or pattern_matches(pattern, "", finding.code, finding.subject)

    symptoms = [
        monitor.symptoms.current.get(key) or symptom_at(monitor.engine, *pair, now)
        for key, pair in found.items()
    ]
    trees = group(symptoms, monitor.library.depth)
    return [tree for tree in trees if any(is_meant(symptom.finding) for symptom in tree.symptoms)], objects


def _named(monitor: Monitor, pattern: str) -> Iterator[Object]:
    *first, name = pattern.split("/")
    word = first[0] if first else "namespace"
    kinds = {word, KIND_ALIASES.get(word), word.removesuffix("s")}
    tables = [table for table in monitor.state.tables.values() if table.kind.resource.kind.lower() in kinds]
    namespace = first[1] if len(first) > 1 else None if tables else word
    for table in tables or monitor.state.tables.values():
        for each in table.by_namespace if namespace is None else [namespace]:
            if obj := table.get(each, name):
                yield obj


def _with_owners(monitor: Monitor, obj: Object) -> list[Object]:
    chain, view = [obj], monitor.view()
    while len(chain) < 4 and (owner := chain[-1].controller) and (parent := view.resolve(owner)):
        chain.append(parent)
    return chain


def _unheld(monitor: Monitor, obj: Object, now: datetime) -> Iterator[tuple[Finding, Origin]]:
    """Playbooks may say nothing before a hold is over, so they are run here as if it were."""
    at_once = replace(monitor.tuning, hold=timedelta(microseconds=1))
    for playbook in monitor.library.playbooks.values():
        if playbook.name in monitor.engine.set_aside:
            continue
        for trigger in playbook.triggers:
            if trigger.kind.id == obj.ref.kind_id and (ref := trigger.select(obj)):
                origin = Origin(playbook.name, ref)
                for finding in evaluate(monitor.library, origin, monitor.state, at_once, now, Reading()):
                    yield finding, origin
