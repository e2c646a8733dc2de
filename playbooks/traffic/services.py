"""Services that are at fault themselves. One whose pods are merely down is left to the findings about those."""

from collections.abc import Iterator, Sequence
from typing import Any

from bot.playbook import (
    ENDPOINT_SLICE,
    JOB,
    POD,
    SERVICE,
    EndpointSlice,
    Finding,
    Index,
    Kind,
    Playbook,
    Ref,
    Service,
    Trigger,
    View,
    Workload,
)
from playbooks.common.backends_absence import POD_SOURCE_KINDS, sees_workloads
from playbooks.traffic import no_pods, ports, scaled_to_zero
from playbooks.traffic.demand import Caller, demand_for
from playbooks.traffic.objects import ROUTE_KINDS
from playbooks.traffic.signs import is_leaving

SERVICE_KINDS: tuple[Kind[Any], ...] = (
    SERVICE,
    ENDPOINT_SLICE,
    *POD_SOURCE_KINDS,
    *ROUTE_KINDS,
    *scaled_to_zero.SCALER_KINDS,
)
"""What a playbook declares under `reads` to call `fault_of`."""

_SLICES = Index(
    ENDPOINT_SLICE, lambda each: [(each.namespace, each.metadata.labels.get("kubernetes.io/service-name"))]
)


def _selects(service: Service) -> bool:
    return bool(service.spec.selector) and service.spec.type != "ExternalName"


def fault_of(view: View, service: Service, caller: Caller | None = None) -> Finding | None:
    if not _selects(service):
        return None
    slices = view.lookup(_SLICES, (service.namespace, service.name), service.namespace)
    if _looks_well(view, service, slices, caller) or is_leaving(view, service):
        return None
    demand, wanted = demand_for(view, service, caller), service.spec.selector.items()
    selected = [pod for pod in view.list(POD, service.namespace) if wanted <= pod.metadata.labels.items()]
    if pods := [pod for pod in selected if not pod.finished and not pod.deleting]:
        return ports.check(view, service, pods, demand)
    if any(each.endpoints for each in slices):
        return None  # its pods are out of sight, or on their way out
    makers = [
        each
        for kind in POD_SOURCE_KINDS
        if kind is not POD
        for each in view.list(kind, service.namespace)
        if wanted <= each.template.metadata.labels.items()
    ]
    workloads = [each for each in makers if isinstance(each, Workload) and not _is_revision(each)]
    if workloads:
        stopped = all(not each.spec.replicas for each in workloads)
        return scaled_to_zero.check(view, workloads, demand) if stopped else None
    if selected or any(not isinstance(each, Workload) or each.desired for each in makers) or _of_job(service):
        return None
    # A dump may hold a Service without what runs behind it.
    whole = view.omits_nothing or bool(slices or view.list(POD, service.namespace))
    return no_pods.check(view, service, demand, whole) if sees_workloads(view, service.namespace) else None


def _looks_well(view: View, service: Service, slices: Sequence[EndpointSlice], caller: Caller | None) -> bool:
    """Judged by one pod, so that a healthy Service does not run again for every pod of its namespace."""
    refs = (end.target_ref for each in slices for end in each.endpoints if end.target_ref)
    # A slice lags behind its pods, so the first that it names may have gone.
    pod = next(filter(None, (view.get(POD, ref.name, service.namespace) for ref in refs)), None)
    if pod is None:
        return False
    missing = ports.undeclared(service, pod)
    if caller or not view.can_check_now or any(isinstance(port.target_port, str) for port in missing):
        return not missing
    # Many pods declare no port at all, and following all their logs would cost too much.
    return not missing or not any(container.ports for container in pod.spec.containers)


def _is_revision(workload: Workload) -> bool:
    """An old ReplicaSet keeps labels that its Deployment no longer gives."""
    return workload.controller is not None and workload.ref.kind == "ReplicaSet"


def _of_job(service: Service) -> bool:
    owned = any(owner.kind.endswith(JOB.resource.kind) for owner in service.metadata.owner_references)
    return owned or any(key.endswith(("job-name", "controller-uid")) for key in service.spec.selector)


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    service = view.get(SERVICE, ref.name, ref.namespace)
    if service and (finding := fault_of(view, service)):
        yield finding


CODES = (no_pods.SELECTOR_MISMATCH, no_pods.WITHOUT_PODS, ports.PORT_MISMATCH, scaled_to_zero.SCALED_TO_ZERO)
PLAYBOOK = Playbook(
    "services",
    CODES,
    (Trigger(SERVICE, lambda service: service.ref if _selects(service) else None),),
    _diagnose,
    reads=SERVICE_KINDS,
    checks=("logs",),
)
