"""Lets objects share what they have in common: most of a pod is its template, which its owners hold too."""

from operator import attrgetter
from sys import intern
from weakref import ref

from bot.model.objects.apis import EndpointConditions, EndpointSlice, Service
from bot.model.objects.meta import FullMeta, Object
from bot.model.objects.pods import Container, ContainerState, Pod, PodSpec
from bot.model.objects.workloads import Workload

_NO_STATE = ContainerState()
_NO_PAIRS: dict[str, str] = {}
_READY = EndpointConditions(ready=True)
_TELLING_WHEN_TRUE = ("Ready", "DisruptionTarget")
_REMEMBERED = 1024
_claim_of = attrgetter("persistent_volume_claim")


class Sharing:
    def __init__(self) -> None:
        # By image. A WeakValueDictionary is much slower to fill.
        self._containers: dict[str, ref[Container]] = {}
        self._sweep_at = _REMEMBERED
        self._last_of_owner: dict[str, Pod] = {}
        self._maps: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}

    def compact(self, obj: Object, previous: Object | None) -> None:
        if previous is not None:
            obj.metadata.name = previous.metadata.name  # the table holds that copy as its key
        if isinstance(obj, Pod):
            self._compact_pod(obj, previous if isinstance(previous, Pod) else None)
            return
        meta = obj.metadata
        meta.labels = self._shared_map(meta.labels)
        if isinstance(meta, FullMeta):
            meta.annotations = self._shared_map(meta.annotations)
            for manager in meta.managed_fields:
                manager.manager, manager.operation = intern(manager.manager), intern(manager.operation)
        if isinstance(obj, Workload):
            selector, template = obj.spec.selector, obj.template
            self._share_spec(template.spec, None)
            selector.match_labels = self._shared_map(selector.match_labels)
            template.metadata.labels = self._shared_map(template.metadata.labels)
        elif isinstance(obj, Service):
            obj.spec.selector = self._shared_map(obj.spec.selector)
        elif isinstance(obj, EndpointSlice):
            _compact_endpoints(obj)

    def _shared_map(self, pairs: dict[str, str]) -> dict[str, str]:
        """An application's objects are listed at about the same time, and repeat its labels."""
        if not pairs:
            return _NO_PAIRS
        if len(self._maps) > _REMEMBERED:
            self._maps.clear()
        return self._maps.setdefault(tuple(pairs.items()), pairs)

    def _compact_pod(self, pod: Pod, previous: Pod | None) -> None:
        meta, status = pod.metadata, pod.status
        status.phase = intern(status.phase)
        status.conditions = tuple(
            [c for c in status.conditions if c.status != "True" or c.type in _TELLING_WHEN_TRUE]
        )
        for condition in status.conditions:
            condition.type, condition.status = intern(condition.type), intern(condition.status)
        for container in pod.statuses:
            container.name = intern(container.name)
            if container.last_state == _NO_STATE:
                container.last_state = _NO_STATE

        sibling = previous or self._sibling(pod)
        self._share_spec(pod.spec, sibling.spec if sibling else None)
        if sibling and meta.labels == sibling.metadata.labels:
            meta.labels = sibling.metadata.labels
        if sibling and meta.owner_references == sibling.metadata.owner_references:
            meta.owner_references = sibling.metadata.owner_references

    def _share_spec(self, spec: PodSpec, like: PodSpec | None) -> None:
        spec.node_name, spec.restart_policy = intern(spec.node_name), intern(spec.restart_policy)
        spec.service_account_name = intern(spec.service_account_name)
        spec.priority_class_name = intern(spec.priority_class_name)
        spec.scheduler_name = intern(spec.scheduler_name)
        spec.volumes = tuple(filter(_claim_of, spec.volumes))
        if like and (spec.containers, spec.init_containers) == (like.containers, like.init_containers):
            spec.containers, spec.init_containers = like.containers, like.init_containers
        else:
            spec.containers = tuple(map(self._shared, spec.containers))
            spec.init_containers = tuple(map(self._shared, spec.init_containers))

    def _shared(self, container: Container) -> Container:
        held = self._containers.get(container.image)
        if held and (known := held()) == container:
            return known
        self._containers[container.image] = ref(container)
        if len(self._containers) > self._sweep_at:
            self._containers = {image: each for image, each in self._containers.items() if each()}
            self._sweep_at = _REMEMBERED + 2 * len(self._containers)
        return container

    def _sibling(self, pod: Pod) -> Pod | None:
        """Lists come sorted by name, so the pods of one owner arrive together."""
        if not pod.metadata.owner_references:
            return None
        if len(self._last_of_owner) > _REMEMBERED:
            self._last_of_owner.clear()
        first = self._last_of_owner.setdefault(pod.metadata.owner_references[0].uid, pod)
        return None if first is pod else first


def _compact_endpoints(endpoint_slice: EndpointSlice) -> None:
    for endpoint in endpoint_slice.endpoints:
        if endpoint.conditions.ready:
            endpoint.conditions = _READY
        if target := endpoint.target_ref:
            target.kind, target.namespace = intern(target.kind), intern(target.namespace)
