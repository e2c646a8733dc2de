"""What it takes to say that a workload is gone, and that what it left behind would stay deleted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from bot.playbook import (
    DEPLOYMENT,
    POD,
    STATEFUL_SET,
    WORKLOAD_KINDS,
    Index,
    Job,
    Kind,
    ManagedObject,
    Manager,
    Pod,
    PodSpec,
    Ref,
    View,
    Workload,
    define,
    manager_of,
    top_owner,
)

# All that shows of an OpenShift DeploymentConfig that is scaled to zero.
_REPLICATION_CONTROLLER = define("v1", "ReplicationController", Workload)
RUNNER_KINDS: tuple[Kind[Any], ...] = (*WORKLOAD_KINDS, _REPLICATION_CONTROLLER)

OWED_ABSENCE = "no workload of any kind matches, for the whole hold time"

_MANAGED_BY = "app.kubernetes.io/managed-by"
_OPERATORS: tuple[Index[Workload], ...] = tuple(
    Index(kind, lambda workload: ["operator"] if "operator" in workload.name else [])
    for kind in (DEPLOYMENT, STATEFUL_SET)
)


@dataclass(frozen=True)
class Runner:
    """Something that runs pods or could: a pod, or a workload even when scaled to zero."""

    owner: Ref
    labels: dict[str, str]
    spec: PodSpec


def pod_spec(obj: Any) -> PodSpec:
    spec: PodSpec = obj.spec if isinstance(obj, Pod) else obj.template.spec
    return spec


def as_runners(view: View, objects: Iterable[Any]) -> Iterator[Runner]:
    for obj in objects:
        if isinstance(obj, Pod):
            if not obj.finished:
                yield Runner(top_owner(view, obj.ref), obj.metadata.labels, obj.spec)
        elif not (isinstance(obj, Job) and _ended(obj)):
            labels = obj.metadata.labels | obj.template.metadata.labels
            yield Runner(top_owner(view, obj.ref), labels, obj.template.spec)


def runners_in(view: View, namespace: str) -> list[Runner]:
    return [runner for kind in RUNNER_KINDS for runner in as_runners(view, view.list(kind, namespace))]


def sees_workloads(view: View, namespace: str | None) -> bool:
    """Whether finding no workload, in that namespace or in all, means that there is none."""
    if view.omits_nothing:
        return all(view.sees(kind, namespace) for kind in RUNNER_KINDS)
    # A dump seldom has every kind. Its pods speak for it, or else the first kind of which it has any.
    shown = next((kind for kind in (POD, *RUNNER_KINDS) if view.list(kind)), None)
    return shown is not None and view.sees(shown, namespace)


def state_of(view: View, workload: Ref) -> str:
    """`Deployment a/b is scaled to zero`, and the like."""
    found = view.resolve(workload)
    if not isinstance(found, Workload):
        return f"{workload} exists"
    if not found.desired:
        return f"{workload} is scaled to zero"
    return f"{workload} has {found.ready} of {found.desired} pods ready"


def restorer_of(view: View, leftover: ManagedObject) -> Manager | None:
    """Who would put a leftover back. An operator's marks outlive the operator, so they count only if it exists."""
    meta = leftover.metadata
    operators = [each.name for index in _OPERATORS for each in view.lookup(index, "operator")]

    def departed(name: str) -> bool:
        gone = "operator" in name and not any(name in each or each in name for each in operators)
        return gone and name != "cluster-version-operator"

    # A backend counts as gone only once OLM no longer wants it, so OLM's label on a leftover is stale.
    stale = {"olm.owner", *([_MANAGED_BY] if departed(meta.labels.get(_MANAGED_BY, "")) else [])}
    current = replace(
        meta,
        labels={key: value for key, value in meta.labels.items() if key not in stale},
        managed_fields=tuple(entry for entry in meta.managed_fields if not departed(entry.manager)),
    )
    return manager_of(view, replace(leftover, metadata=current))


def _ended(job: Job) -> bool:
    return job.status.condition("Complete").true or job.status.condition("Failed").true
