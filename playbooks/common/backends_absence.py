"""What it takes to say that a workload is gone, and that what it left behind would stay deleted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from bot.playbook import (
    POD,
    WORKLOAD_KINDS,
    Job,
    Kind,
    Pod,
    PodSpec,
    Ref,
    View,
    Workload,
    define,
    top_owner,
)
from bot.playbook import restorer_of as restorer_of  # for playbooks of earlier releases

# All that shows of an OpenShift DeploymentConfig that is scaled to zero.
_REPLICATION_CONTROLLER = define("v1", "ReplicationController", Workload)
POD_SOURCE_KINDS: tuple[Kind[Any], ...] = (*WORKLOAD_KINDS, _REPLICATION_CONTROLLER)

OWED_ABSENCE = "no workload of any kind matches, for the whole hold time"


@dataclass(frozen=True)
class PodSource:
    """Something that runs pods or could: a pod, or a workload even when scaled to zero."""

    owner: Ref
    labels: dict[str, str]
    spec: PodSpec


def pod_spec(obj: Any) -> PodSpec:
    spec: PodSpec = obj.spec if isinstance(obj, Pod) else obj.template.spec
    return spec


def as_pod_sources(view: View, objects: Iterable[Any]) -> Iterator[PodSource]:
    for obj in objects:
        if isinstance(obj, Pod):
            if not obj.finished:
                yield PodSource(top_owner(view, obj.ref), obj.metadata.labels, obj.spec)
        elif not (isinstance(obj, Job) and _ended(obj)):
            labels = obj.metadata.labels | obj.template.metadata.labels
            yield PodSource(top_owner(view, obj.ref), labels, obj.template.spec)


def pod_sources_in(view: View, namespace: str) -> list[PodSource]:
    return [
        source for kind in POD_SOURCE_KINDS for source in as_pod_sources(view, view.list(kind, namespace))
    ]


def sees_workloads(view: View, namespace: str | None) -> bool:
    """Whether finding no workload, in that namespace or in all, means that there is none."""
    if view.omits_nothing:
        return all(view.sees(kind, namespace) for kind in POD_SOURCE_KINDS)
    # A dump seldom has every kind. Its pods speak for it, or else the first kind of which it has any.
    shown = next((kind for kind in (POD, *POD_SOURCE_KINDS) if view.list(kind)), None)
    return shown is not None and view.sees(shown, namespace)


def state_of(view: View, workload: Ref) -> str:
    """`Deployment a/b is scaled to zero`, and the like."""
    found = view.resolve(workload)
    if not isinstance(found, Workload):
        return f"{workload} exists"
    if not found.desired:
        return f"{workload} is scaled to zero"
    return f"{workload} has {found.ready} of {found.desired} pods ready"


def _ended(job: Job) -> bool:
    return job.status.condition("Complete").true or job.status.condition("Failed").true


# For playbooks of earlier releases.
Runner = PodSource
RUNNER_KINDS = POD_SOURCE_KINDS
as_runners = as_pod_sources
runners_in = pod_sources_in
