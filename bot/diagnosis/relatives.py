"""The cached objects behind one that a person asks about. It scans a namespace, so it is not for playbooks."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from bot.cluster.state import ClusterState
from bot.model.kinds import (
    CRON_JOB,
    DAEMON_SET,
    DEPLOYMENT,
    JOB,
    NAMESPACE,
    POD,
    REPLICA_SET,
    SERVICE,
    STATEFUL_SET,
)
from bot.model.objects.apis import APIService, Service, ServiceReference, WebhookConfiguration
from bot.model.objects.core import Event
from bot.model.objects.meta import Object
from bot.model.objects.pods import Pod
from bot.model.refs import Ref

_OWNERS_FIRST = (
    DEPLOYMENT.id,
    CRON_JOB.id,
    STATEFUL_SET.id,
    DAEMON_SET.id,
    REPLICA_SET.id,
    "ReplicationController",
    JOB.id,
    POD.id,
)
_MOST_OWNERS = 4
# What a controller adds to its own name: an ordinal or a time, five random characters, or a template's hash.
_RANDOM = "[bcdfghjklmnpqrstvwxz2456789]"
_CHILD_NAMES = {
    (REPLICA_SET.id, "Pod"): re.compile(f"{_RANDOM}{{5}}"),
    (DAEMON_SET.id, "Pod"): re.compile(f"{_RANDOM}{{5}}"),
    (JOB.id, "Pod"): re.compile(f"{_RANDOM}{{5}}"),
    (STATEFUL_SET.id, "Pod"): re.compile(r"\d+"),
    (CRON_JOB.id, "Job"): re.compile(r"\d{8,}"),
    (DEPLOYMENT.id, "ReplicaSet"): re.compile(f"{_RANDOM}{{6,10}}"),
}


def cached(state: ClusterState, ref: Ref) -> Object | None:
    table = state.tables.get(ref.kind_id)
    return table.get(ref.namespace, ref.name) if table is not None else None


def in_namespace(state: ClusterState, kind_id: str, namespace: str) -> Collection[Any]:
    table = state.tables.get(kind_id)
    return table.by_namespace.get(namespace, {}).values() if table is not None else ()


def with_owners(state: ClusterState, obj: Object) -> list[Object]:
    chain = [obj]
    while len(chain) < _MOST_OWNERS and (owner := chain[-1].controller) and (parent := cached(state, owner)):
        chain.append(parent)
    return chain


def descendants(state: ClusterState, ref: Ref) -> list[Object]:
    """The workloads and pods that it controls, directly or through others."""
    owners, found = {ref}, []
    for kind_id in _OWNERS_FIRST:
        children = [obj for obj in in_namespace(state, kind_id, ref.namespace) if obj.controller in owners]
        owners.update(child.ref for child in children)
        found += children
    return found


def pods_behind(state: ClusterState, ref: Ref) -> list[Pod]:
    """Those that it is, holds, controls, or sends requests to."""
    if ref.kind_id == NAMESPACE.id:
        return list(in_namespace(state, POD.id, ref.name))
    match obj := cached(state, ref):
        case Pod():
            return [obj]
        case Service():
            wanted = obj.spec.selector.items()
            pods = in_namespace(state, POD.id, ref.namespace) if wanted else ()
            return [pod for pod in pods if wanted <= pod.metadata.labels.items()]
        case APIService():
            return _behind_services(state, [obj.spec.service])
        case WebhookConfiguration():
            return _behind_services(state, (hook.client_config.service for hook in obj.webhooks))
    return [child for child in descendants(state, ref) if isinstance(child, Pod)]


def _behind_services(state: ClusterState, services: Iterable[ServiceReference | None]) -> list[Pod]:
    refs = dict.fromkeys(SERVICE.ref(each.name, each.namespace) for each in services if each)
    return [pod for ref in refs for pod in pods_behind(state, ref)]


class Family:
    """An object with what is behind it, for telling which events concern it."""

    def __init__(self, state: ClusterState, ref: Ref) -> None:
        self._state = state
        self.whole_namespace = ref.name if ref.kind_id == NAMESPACE.id else ""
        behind = [] if self.whole_namespace else [*descendants(state, ref), *pods_behind(state, ref)]
        self.members = list(dict.fromkeys([ref, *(obj.ref for obj in behind)]))
        self._named = {(each.kind, each.namespace, each.name) for each in self.members}
        self._kinds_by_name: dict[tuple[str, str], set[str]] = {}
        for each in self.members:
            self._kinds_by_name.setdefault((each.namespace, each.name), set()).add(each.kind_id)

    @property
    def namespaces(self) -> list[str]:
        return sorted({each.home for each in self.members} - {""})

    def is_subject_of(self, event: Event) -> bool:
        about = event.involved_object
        if (about.kind, about.namespace, about.name) in self._named:
            return True
        if self.whole_namespace:
            return about.namespace == self.whole_namespace
        return self._was_child(about.kind, about.namespace, about.name)

    def _was_child(self, kind: str, namespace: str, name: str) -> bool:
        """Events outlive a pod that has been replaced, and then only its name tells whose it was."""
        parent, _, suffix = name.rpartition("-")
        patterns = (
            _CHILD_NAMES.get((each, kind)) for each in self._kinds_by_name.get((namespace, parent), ())
        )
        if not any(pattern and pattern.fullmatch(suffix) for pattern in patterns):
            return False
        group = {"Job": "batch", "ReplicaSet": "apps"}.get(kind, "")
        return cached(self._state, Ref(kind, namespace, name, group)) is None
