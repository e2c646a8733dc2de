"""Tells what each document is, across API versions, and also when it does not say."""

from collections.abc import Iterable, Iterator
from typing import Any

from bot.model.kinds import KNOWN, Kind
from bot.model.refs import Resource, guess_plural, kind_id, split_api_version

Json = dict[str, Any]

# Groups that served today's kinds in earlier releases, or serve them under a second name.
_FORMER_GROUPS = {"", "extensions", "authorization.openshift.io", "events.k8s.io"}
_EVENT_FIELDS = {
    "regarding": "involvedObject",
    "note": "message",
    "deprecatedCount": "count",
    "deprecatedFirstTimestamp": "firstTimestamp",
    "deprecatedLastTimestamp": "lastTimestamp",
}
# The first entry whose fields are all present names the kind.
_SHAPES = [
    ("Pod", "spec.containers"),
    ("Event", "involvedObject"),
    ("APIService", "spec.groupPriorityMinimum"),
    ("CustomResourceDefinition", "spec.names spec.group"),
    ("ClusterVersion", "status.history status.desired"),
    ("ClusterOperator", "status.relatedObjects"),
    ("ClusterOperator", "status.versions status.conditions"),
    ("Namespace", "spec.finalizers status.phase"),
    ("Node", "status.allocatable"),
    ("Node", "status.nodeInfo"),
    ("CronJob", "spec.jobTemplate"),
    ("Job", "spec.template spec.backoffLimit"),
    ("DaemonSet", "spec.template status.desiredNumberScheduled"),
    ("StatefulSet", "spec.template spec.serviceName"),
    ("Deployment", "spec.template spec.progressDeadlineSeconds"),
    ("ReplicaSet", "spec.template metadata.labels.pod-template-hash"),
    ("Service", "spec.ports spec.type"),
    ("EndpointSlice", "addressType"),
    ("RoleBinding", "roleRef metadata.namespace"),
    ("ClusterRoleBinding", "roleRef"),
    ("Role", "rules metadata.namespace"),
    ("ClusterRole", "rules"),
]


class Identifier:
    def __init__(self, kinds: Iterable[Kind[Any]]) -> None:
        self._by_id = {kind.id: kind.resource for kind in (*KNOWN.values(), *kinds)}
        self._by_name: dict[str, Resource] = {}
        for resource in self._by_id.values():
            for name in (resource.kind, resource.kind.lower(), resource.plural):
                self._by_name.setdefault(name, resource)

    def resource(self, api_version: Any, kind: str) -> Resource:
        group, version = split_api_version(str(api_version or ""))
        if kind == "Project" and group in ("", "project.openshift.io"):
            group, kind = "", "Namespace"
        known = self._by_id.get(kind_id(group, kind))
        if known is None and group in _FORMER_GROUPS:
            known = self._by_name.get(kind)
        return known or Resource(group, version, guess_plural(kind), kind)

    def objects(self, document: Any, hints: list[str]) -> Iterator[tuple[Resource, Json | None]]:
        """Each object with its resource. A typed list also gives `None`, to show that it was collected."""
        if isinstance(document, list):
            for item in document:
                yield from self.objects(item, hints)
        elif isinstance(document, dict):
            kind = str(document.get("kind") or "")
            if "items" in document and (not kind or kind.endswith("List")):
                yield from self._items(document, kind.removesuffix("List"), hints)
            elif isinstance(document.get("metadata"), dict) and document["metadata"].get("name"):
                api_version = document.get("apiVersion")
                resource = self.resource(api_version, kind) if kind else self._guess(document, hints)
                if resource:
                    yield resource, _modernised(resource, document)

    def _items(self, document: Json, kind: str, hints: list[str]) -> Iterator[tuple[Resource, Json | None]]:
        items = document["items"] if isinstance(document["items"], list) else []
        if kind:
            yield self.resource(document.get("apiVersion"), kind), None
            typed = {"apiVersion": document.get("apiVersion"), "kind": kind}
            items = [{**item, **typed} if _is_untyped(item) else item for item in items]
        yield from self.objects(items, hints)

    def _guess(self, document: Json, hints: list[str]) -> Resource | None:
        shape = next((kind for kind, paths in _SHAPES if all(_has(document, p) for p in paths.split())), "")
        link = str(document["metadata"].get("selfLink", "")).split("/")[-2:-1]
        # Insights keeps operators' own resources in folders below `clusteroperator`.
        nested = "clusteroperator" in hints[1:]
        words = [*link, shape, *([] if nested else [hint for hint in hints if hint != "namespaces"])]
        group, _ = split_api_version(str(document.get("apiVersion") or ""))
        guesses = (self._by_name[word] for word in words if word in self._by_name)
        return next((each for each in guesses if group in _FORMER_GROUPS or group == each.group), None)


def _is_untyped(item: Any) -> bool:
    return isinstance(item, dict) and not item.get("kind")


def _has(value: Any, path: str) -> bool:
    for key in path.split("."):
        if not isinstance(value, dict) or key not in value:
            return False
        value = value[key]
    return True


def _modernised(resource: Resource, document: Json) -> Json:
    if resource.kind == "Event" and "regarding" in document:
        document = {_EVENT_FIELDS.get(key, key): value for key, value in document.items()}
    owners = document["metadata"].get("ownerReferences")
    for owner in owners if isinstance(owners, list) else ():
        old = isinstance(owner, dict) and str(owner.get("apiVersion") or "extensions").startswith(
            "extensions"
        )
        if old and f"{owner.get('kind')}.apps" in KNOWN:
            owner["apiVersion"] = "apps/v1"
    return {**document, "apiVersion": resource.api_version, "kind": resource.kind}
