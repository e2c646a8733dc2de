"""Gives a finding the changes to its subject, and to what that uses, from shortly before the trouble."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from bot.cluster.changes.documents import Json, template_in
from bot.cluster.state import ClusterState, near_changes_key
from bot.cluster.view import Reading, View
from bot.diagnosis.workloads import WORKLOAD_KINDS, pods_of
from bot.model.changes import Change, concerns_others, newest_first
from bot.model.findings import Finding
from bot.model.links import Need, working
from bot.model.objects.pods import Pod
from bot.model.refs import Ref
from bot.model.tuning import Tuning

_SHORTLY = timedelta(minutes=30)
_ONSET = timedelta(minutes=1)  # a finding's start is often an estimate
_MOST_BEFORE, _MOST_AFTER = 4, 2
_CONFIG_MAP_SOURCES = ("configMap", "configMapRef", "configMapKeyRef")


def with_changes(finding: Finding, state: ClusterState, now: datetime, reading: Reading) -> Finding:
    if finding.severity == "info" and not finding.plans:
        return finding
    subject, since = finding.subject, finding.since or now
    named = {subject, *_objects_linked(finding)}
    namespaces = {"", *(ref.namespace for ref in named)}
    workloads = [ref for ref in sorted(named) if not concerns_others(ref)]
    reading.keys.update(map(near_changes_key, namespaces), map(near_changes_key, workloads))
    state.follower.recover(subject)
    uses = _Uses(subject, state, now, {*map(working, finding.blames), *(link.need for link in finding.lacks)})
    found = newest_first(
        replace(change, selectors=())
        for change in _near(state, namespaces, workloads)
        if change.at >= since - _SHORTLY and uses.concern(change)
    )
    before = [each for each in found if each.at <= since + _ONSET]
    # An autoscaler answers trouble with one change after another, and none of them tells anything.
    scaled = [each for each in before if each.aspect == "replicas"][:1]
    before = [each for each in before if each.aspect != "replicas"][:_MOST_BEFORE]
    later = [each for each in found if each.at > since + _ONSET and each.aspect != "replicas"]
    after = [replace(each, later=True) for each in later[:_MOST_AFTER]]
    return replace(finding, changes=tuple(newest_first([*after, *before, *scaled]))) if found else finding


def changes_around(subject: Ref, state: ClusterState, now: datetime) -> list[Change]:
    """All that are kept of the object and of what it uses, newest first."""
    uses = _Uses(subject, state, now, set())
    workloads = [] if concerns_others(subject) else [subject]
    return newest_first(filter(uses.concern, _near(state, {"", subject.namespace}, workloads)))


def _near(state: ClusterState, namespaces: Iterable[str], workloads: Iterable[Ref]) -> Iterator[Change]:
    for workload in workloads:
        yield from state.history.of(workload)
    for namespace in namespaces:
        yield from state.history.shared_within(namespace)


def _objects_linked(finding: Finding) -> Iterator[Ref]:
    yield from finding.blames
    for link in finding.lacks:
        if link.need.kind == "working" and link.need.name.count("/") == 2:
            kind_id, namespace, name = link.need.name.split("/")
            kind, _, group = kind_id.partition(".")
            yield Ref(kind, namespace, name, group)


class _Uses:
    """Worked out only when there is a change to hold against it. What it reads re-runs nothing."""

    def __init__(self, subject: Ref, state: ClusterState, now: datetime, needs: set[Need]) -> None:
        self._subject = subject
        self._state = state
        self._view = View(state, frozenset(state.tables), Tuning(), now, Reading())
        self._needs = needs

    def concern(self, change: Change) -> bool:
        other = change.subject
        if other == self._subject or working(other) in self._needs:
            return True
        if other.kind == "Node":
            # A pod that has no node could have had any.
            return any(pod.spec.node_name in ("", other.name) for pod in self._pods)
        if other.namespace != self._subject.namespace:
            return False
        if other.kind == "ConfigMap":
            return other.name in self._config_maps
        return any(selector.matches(labels) for selector in change.selectors for labels in self._labels)

    @cached_property
    def _template(self) -> Json:
        return template_in(self._state.follower.spec_of(self._subject))

    @cached_property
    def _config_maps(self) -> set[str]:
        return set(_config_maps_in(self._template))

    @cached_property
    def _pods(self) -> Sequence[Pod]:
        kinds = {kind.id for kind in WORKLOAD_KINDS}
        if self._subject.kind_id not in kinds or not kinds <= self._state.tables.keys():
            return ()
        return [pod for pod in pods_of(self._view, self._subject) if not pod.finished]

    @cached_property
    def _labels(self) -> list[dict[str, str]]:
        own = self._template["metadata"]["labels"]
        return [*([own] if own else []), *(pod.metadata.labels for pod in self._pods[:1])]


def _config_maps_in(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _config_maps_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in _CONFIG_MAP_SOURCES and isinstance(item, dict):
                yield str(item.get("name"))
            else:
                yield from _config_maps_in(item)
