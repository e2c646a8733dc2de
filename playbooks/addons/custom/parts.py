"""What a custom resource is made of, and what it makes for others."""

from collections.abc import Iterator
from typing import Any

from bot.playbook import (
    DAEMON_SET,
    DEPLOYMENT,
    JOB,
    POD,
    STATEFUL_SET,
    Index,
    Kind,
    Link,
    ManagedObject,
    Object,
    Pod,
    Ref,
    View,
    define,
    is_custom_group,
    working,
    workload_of,
)
from playbooks.addons.custom.resource import CustomResource
from playbooks.addons.custom.signs import text
from playbooks.addons.custom.words import SERVER
from playbooks.addons.reporting import makes_secret
from playbooks.common.services import services_named_after

PART_KINDS: tuple[Kind[Any], ...] = (
    define("v1", "PersistentVolumeClaim", ManagedObject),
    STATEFUL_SET,
    DEPLOYMENT,
    DAEMON_SET,
    JOB,
    POD,
)
AUTOSCALER = define("autoscaling/v2", "HorizontalPodAutoscaler", ManagedObject)
_MOST_PARTS = 20


def _domain(group: str) -> str:
    return ".".join(group.split(".")[-2:])


def _wholes(obj: Object) -> list[tuple[str, str]]:
    """By owner. Operators that own their pods through another resource label them under their own domain."""
    owners = (each.ref("") for each in obj.metadata.owner_references)
    keys = [(each.kind_id, each.name) for each in owners if is_custom_group(each.group)]
    if isinstance(obj, Pod) and not obj.ready and not obj.finished:
        labels = ((key.partition("/"), value) for key, value in obj.metadata.labels.items())
        keys += [(_domain(prefix), value) for (prefix, slash, _), value in labels if slash]
    return keys


_BY_WHOLE = [Index(kind, _wholes) for kind in PART_KINDS]
_AUTOSCALERS = Index(AUTOSCALER, _wholes)


def parts_of(view: View, obj: CustomResource) -> Iterator[Ref]:
    for key in ((obj.ref.kind_id, obj.name), (_domain(obj.ref.group), obj.name)):
        for index in _BY_WHOLE:
            for part in view.lookup(index, key, obj.namespace or None)[:_MOST_PARTS]:
                yield workload_of(view, part) if isinstance(part, Pod) else part.ref
    if isinstance(named := obj.spec.resource_ref, dict):
        group = text(named.get("apiVersion")).rpartition("/")[0]
        yield Ref(text(named.get("kind")), text(named.get("namespace")), text(named.get("name")), group)


def autoscalers_of(view: View, obj: CustomResource) -> Iterator[Link]:
    """Unlike its other parts, an autoscaler gets its metrics from its owner."""
    for each in view.lookup(_AUTOSCALERS, (obj.ref.kind_id, obj.name), obj.namespace or None):
        yield Link(working(each.ref), f"It belongs to {obj.ref}, which is failing.")


def secrets_of(obj: CustomResource) -> tuple[Link, ...]:
    spec = obj.spec
    names = [_name_in(spec.write_connection_secret_to_ref)]
    # In other kinds, `secretName` is what they read.
    if obj.ref.kind.endswith(("Secret", "Certificate")):
        names.append(text(spec.secret_name) or _name_in(spec.destination) or obj.name)
    return tuple(link for name in names for link in makes_secret(obj, name))


def services_of(obj: CustomResource) -> tuple[Link, ...]:
    if obj.verdict.well or not SERVER.search(obj.ref.kind):
        return ()
    return (Link(services_named_after(obj.namespace, obj.name), f"It calls a Service of {obj.ref}."),)


def _name_in(reference: Any) -> str:
    return text(reference.get("name")) if isinstance(reference, dict) else ""
