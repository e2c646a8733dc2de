"""Lets pods of one template share what they have in common, which is most of a pod."""

import sys

from bot.model.objects.pods import ContainerState, Pod

_NO_STATE = ContainerState()
_TELLING_WHEN_TRUE = ("Ready", "DisruptionTarget")
_REMEMBERED_OWNERS = 4096


class PodSharing:
    def __init__(self) -> None:
        self._last_of_owner: dict[str, Pod] = {}

    def compact(self, pod: Pod, previous: Pod | None) -> None:
        meta, spec, status = pod.metadata, pod.spec, pod.status
        spec.node_name = sys.intern(spec.node_name)
        spec.restart_policy = sys.intern(spec.restart_policy)
        spec.volumes = tuple([volume for volume in spec.volumes if volume.persistent_volume_claim])
        status.phase = sys.intern(status.phase)
        status.conditions = tuple(
            [c for c in status.conditions if c.status != "True" or c.type in _TELLING_WHEN_TRUE]
        )
        for condition in status.conditions:
            condition.type, condition.status = sys.intern(condition.type), sys.intern(condition.status)
        for container in pod.statuses:
            container.name = sys.intern(container.name)
            if container.last_state == _NO_STATE:
                container.last_state = _NO_STATE

        sibling = previous or self._sibling(pod)
        if sibling is None:
            return
        if spec.containers == sibling.spec.containers:
            spec.containers = sibling.spec.containers
        if spec.init_containers == sibling.spec.init_containers:
            spec.init_containers = sibling.spec.init_containers
        if spec.service_account_name == sibling.spec.service_account_name:
            spec.service_account_name = sibling.spec.service_account_name
        if meta.labels == sibling.metadata.labels:
            meta.labels = sibling.metadata.labels
        if meta.owner_references == sibling.metadata.owner_references:
            meta.owner_references = sibling.metadata.owner_references

    def _sibling(self, pod: Pod) -> Pod | None:
        if not pod.metadata.owner_references:
            return None
        if len(self._last_of_owner) > _REMEMBERED_OWNERS:
            self._last_of_owner.clear()
        return self._last_of_owner.setdefault(pod.metadata.owner_references[0].uid, pod)
