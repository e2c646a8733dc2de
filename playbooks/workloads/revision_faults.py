"""Whether what fails in a Deployment's new pods is something that the new revision changed."""

from collections.abc import Iterator
from typing import Any

from bot.playbook import Pod, View, in_bytes
from playbooks.workloads import pull_causes, reporting
from playbooks.workloads.configuration import Missing, obstacles
from playbooks.workloads.image_pull import FailedPull, failed_pulls
from playbooks.workloads.pull_causes import registry_of, repository_of
from playbooks.workloads.registries import failing_at
from playbooks.workloads.revisions import crashing
from playbooks.workloads.unschedulable import Unplaced, unplaced

Spec = dict[str, Any]

_SOURCES = {
    **dict.fromkeys(("configMap", "configMapRef", "configMapKeyRef"), "ConfigMap"),
    **dict.fromkeys(("secret", "secretRef", "secretKeyRef"), "Secret"),
}
_NOT_THE_IMAGE = (pull_causes.RATE_LIMIT, pull_causes.THROTTLED, pull_causes.DISK_FULL, pull_causes.TOO_SLOW)
_PLACEMENT = ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints")


def caused_by_change(view: View, pod: Pod, old: Spec, new: Spec) -> bool:
    """`old` and `new` are the two revisions' pod specs."""
    if pulls := failed_pulls(view, pod):
        vague = (registry_of(pull.image) for pull in pulls if pull.cause in pull_causes.SAYS_NOTHING)
        if any(failing_at(view, registry) for registry in vague):
            return False
        return all(_pull_changed(pull, old, new) for pull in pulls)
    if found := obstacles(view, pod):
        return all(
            _newly_needed(each.missing, old, new) if each.missing else _runs_otherwise(old, new)
            for each in found
        )
    if homeless := unplaced(view, pod):
        return _asks_for_more(homeless, old, new)
    started = bool(pod.status.container_statuses) and all(
        s.state.running for s in pod.status.container_statuses
    )
    return (
        (crashing(view, pod) or started)
        and not reporting.down_nodes(view, [pod])
        and _runs_otherwise(old, new)
    )


def _containers(spec: Spec) -> dict[str, Spec]:
    return {
        each.get("name", ""): each for key in ("initContainers", "containers") for each in spec.get(key) or ()
    }


def _differ(old: Spec, new: Spec, *keys: str) -> bool:
    return any((old.get(key) or None) != (new.get(key) or None) for key in keys)


def _runs_otherwise(old: Spec, new: Spec) -> bool:
    return _differ(old, new, *((old.keys() | new.keys()) - set(_PLACEMENT)))


def _pull_changed(pull: FailedPull, old: Spec, new: Spec) -> bool:
    now = _containers(new).get(pull.container)
    if now is None or pull.cause in _NOT_THE_IMAGE:
        return False
    image, before = now.get("image", ""), [each.get("image", "") for each in _containers(old).values()]
    if pull.cause in (pull_causes.REGISTRY_DOWN, pull_causes.UNTRUSTED):
        return registry_of(image) not in map(registry_of, before)
    if pull.cause in (pull_causes.NO_CREDENTIALS, pull_causes.DENIED_OR_ABSENT):
        other_account = _differ(old, new, "imagePullSecrets", "serviceAccountName")
        return other_account or repository_of(image) not in map(repository_of, before)
    return image not in before


def _newly_needed(missing: Missing, old: Spec, new: Spec) -> bool:
    def needs(spec: Spec) -> bool:
        return any(
            each.kind == missing.kind and missing.name in ("", each.name) and missing.key in ("", each.key)
            for each in references(spec)
        )

    return needs(new) and not needs(old)


def references(value: Any) -> Iterator[Missing]:
    """Every ConfigMap, Secret and key that a pod spec cannot do without."""
    if isinstance(value, list):
        for item in value:
            yield from references(item)
    elif isinstance(value, dict):
        for field, item in value.items():
            if field not in _SOURCES or not isinstance(item, dict):
                yield from references(item)
            elif not item.get("optional"):
                name = item.get("name") or item.get("secretName", "")
                for holder in (item, *(item.get("items") or ())):
                    yield Missing(_SOURCES[field], name, holder.get("key", ""))


def _asks_for_more(homeless: Unplaced, old: Spec, new: Spec) -> bool:
    lead = next(iter(homeless.reasons), None)
    if lead and lead.clause.startswith("Insufficient "):
        resource = lead.clause.split()[1]
        return _requested(new, resource) > _requested(old, resource)
    return lead is not None and lead.topic in ("selector", "taint") and _differ(old, new, *_PLACEMENT)


def _requested(spec: Spec, resource: str) -> float:
    total = 0.0
    for container in spec.get("containers") or ():
        resources = container.get("resources") or {}
        amounts = {**(resources.get("limits") or {}), **(resources.get("requests") or {})}
        total += in_bytes(amounts.get(resource)) or 0
    return total
