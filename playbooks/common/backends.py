"""What stands behind the Service that an APIService or a webhook names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from bot.playbook import (
    CLUSTER_VERSION,
    ENDPOINT_SLICE,
    NAMESPACE,
    SERVICE,
    Index,
    Kind,
    Link,
    Need,
    Object,
    Pod,
    Ref,
    Service,
    ServiceReference,
    View,
    count,
    latest,
    listing,
    workload_of,
)
from playbooks.common import backends_names as names
from playbooks.common.backends_absence import POD_SOURCE_KINDS, pod_sources_in, sees_workloads, state_of
from playbooks.common.backends_installers import INSTALLER_KINDS, installer_of
from playbooks.common.workloads import blame_for, pods_matching

BACKEND_KINDS: tuple[Kind[Any], ...] = (SERVICE, ENDPOINT_SLICE, *POD_SOURCE_KINDS, *INSTALLER_KINDS)
"""What a playbook declares under `reads` to use this module."""

State = Literal[
    "serving",
    "down",  # the Service has no ready endpoint, and its workload exists or may
    "wrong-port",
    "no-service",  # the Service is missing, and its workload exists or may
    "gone",  # no workload is left, with or without the Service
    "unknown",
]
Reported = Literal["no-service", "down", ""]

_SERVICES_BY_NAME = Index(SERVICE, lambda service: [service.name])
_SLICES = Index(ENDPOINT_SLICE, lambda each: [(each.namespace, _service_name(each))])
AWAIT_INSTALLER = "Let the install or upgrade finish, or mend what holds it up. Remove nothing meanwhile."
BRING_BACK = (
    "Find out why the backend has no ready pod. If it was scaled to zero, ask why before you undo that."
)
_HOLD_DURING_UPGRADE = timedelta(minutes=30)


@dataclass(frozen=True)
class Backend:
    reference: ServiceReference
    state: State
    service: Service | None = None
    pods: Sequence[Pod] = ()
    workloads: tuple[Ref, ...] = ()  # those that the Service selects
    relatives: tuple[Ref, ...] = ()  # what it does not select, but may be meant to
    blames: tuple[Ref, ...] = ()
    evidence: tuple[str, ...] = ()
    installer: str = ""  # what shows that its workload, though missing, is on its way

    @property
    def ref(self) -> Ref:
        return SERVICE.ref(self.reference.name, self.reference.namespace)

    @property
    def changed(self) -> datetime | None:
        """When a pod last became ready or unready."""
        return latest(
            pod.status.condition("Ready").last_transition_time or pod.metadata.creation_timestamp
            for pod in self.pods
        )

    @property
    def why_not_gone(self) -> str:
        if self.installer:
            return f"Its backend may be on its way: {self.installer}."
        if known := self.workloads or self.relatives:
            return f"Its backend is not gone: the cluster still has {listing(known, 3)}."
        if self.service and not self.service.spec.selector:
            return "Its Service has no selector, so the backend may run outside the cluster."
        return f"Not every workload in {self.reference.namespace} is in sight, so nothing proves it gone."


def backend_of(view: View, reference: ServiceReference, user: Object, reported: Reported = "") -> Backend:
    """`reported` is what the API server says of the Service; it stands in for what a dump lacks."""
    found = _as_it_stands(view, reference, user, reported)
    if found.state != "gone":
        return found

    def fits(namespace: str, name: str) -> bool:
        return namespace == reference.namespace and names.could_back(reference.name, namespace, name, {})

    installer = installer_of(view, [user, found.service] if found.service else [user], fits, [user.name])
    if installer is None:
        return found
    return replace(
        found,
        state="down" if found.service or reported == "down" else "no-service",
        installer=installer.fact,
        blames=(*found.blames, *installer.blames),
        evidence=(*found.evidence, installer.fact),
    )


def uninstalled(view: View, backend: Backend) -> bool:
    """A product's whole namespace is bare, so everything that points into it is left over from one removal."""
    namespace = backend.reference.namespace
    return (
        backend.state == "gone"
        and namespace not in names.SHARED_NAMESPACES
        and not pod_sources_in(view, namespace)
    )


def upgrade_hold(view: View, backend: Backend) -> timedelta | None:
    """OpenShift's own backends come and go while it upgrades."""
    version = view.get(CLUSTER_VERSION, "version")
    upgrading = version is not None and version.update_in_progress is not None
    return _HOLD_DURING_UPGRADE if upgrading and backend.ref.namespace.startswith("openshift-") else None


def _as_it_stands(view: View, reference: ServiceReference, user: Object, reported: Reported) -> Backend:
    service = view.get(SERVICE, reference.name, reference.namespace)
    if service:
        return _behind(view, reference, service, reported)
    if reported == "no-service" or (
        view.sees(SERVICE, reference.namespace) and (view.omits_nothing or not reported)
    ):
        return _without_service(view, reference, user)
    if reported == "down" and _deleted_and_idle(view, reference.namespace):
        return Backend(
            reference,
            "gone",
            evidence=(f"Namespace {reference.namespace} is being deleted, and has no workload left",),
        )
    related = _related_workloads(view, reference, user)
    evidence = tuple(state_of(view, workload) for workload in related[:3])
    return Backend(reference, reported or "unknown", relatives=related, blames=related, evidence=evidence)


def _deleted_and_idle(view: View, name: str) -> bool:
    namespace = view.get(NAMESPACE, name)
    return (
        bool(namespace and namespace.deleting)
        and sees_workloads(view, name)
        and not pod_sources_in(view, name)
    )


def _behind(view: View, reference: ServiceReference, service: Service, reported: Reported) -> Backend:
    if service.spec.type == "ExternalName":
        return Backend(reference, "unknown", service, evidence=(f"{service.ref} is an external name",))
    selector = service.spec.selector
    pods = pods_matching(view, service.namespace, selector)
    workloads = tuple(dict.fromkeys(workload_of(view, pod) for pod in pods))
    found = Backend(
        reference, "serving", service, pods, workloads, blames=(*blame_for(view, pods), *workloads)
    )
    ports = [port.port for port in service.spec.ports]
    ready = _ready_endpoints(view, service, pods)
    if not ready and (reported or ready is not None):
        found = _without_endpoints(view, found, service)
    elif ready is None:
        found = replace(found, state="unknown")
    else:
        found = replace(found, evidence=(f"{service.ref} has {count(ready, 'ready backend')}",))
    if ports and reference.port not in ports and found.state != "gone":
        mismatch = f"{service.ref} has port {listing(ports)}, not {reference.port}"
        return replace(found, state="wrong-port", evidence=(mismatch, *found.evidence))
    return found


def _ready_endpoints(view: View, service: Service, pods: Sequence[Pod]) -> int | None:
    slices = view.lookup(_SLICES, (service.namespace, service.name), service.namespace)
    if slices or (view.proves_absence(ENDPOINT_SLICE, service.namespace)):
        return sum(endpoint.conditions.ready is not False for each in slices for endpoint in each.endpoints)
    if pods:
        return sum(pod.ready for pod in pods)
    if not service.spec.selector or not sees_workloads(view, service.namespace):
        return None
    # A dump may hold a workload without its pods.
    selected = (view.resolve(ref) for ref in _selected(view, service))
    return sum(getattr(workload, "ready", 0) for workload in selected)


def _without_endpoints(view: View, found: Backend, service: Service) -> Backend:
    found = replace(found, state="down", evidence=(f"{service.ref} has no ready endpoint",))
    if not service.spec.selector:
        return found
    if workloads := _selected(view, service):
        states = (state_of(view, workload) for workload in workloads[:3])
        blames = (*found.blames, *workloads)
        return replace(found, workloads=workloads, blames=blames, evidence=(*found.evidence, *states))
    selector = ",".join(f"{key}={value}" for key, value in sorted(service.spec.selector.items()))
    if related := _related_workloads(view, found.reference, service):
        lines = (
            f"Its selector {selector} matches no workload",
            *(state_of(view, ref) for ref in related[:3]),
        )
        return replace(found, relatives=related, evidence=(*found.evidence, *lines))
    if not sees_workloads(view, service.namespace):
        return found
    nothing = f"No workload in {service.namespace} matches {selector}, not even one scaled to zero"
    return replace(found, state="gone", evidence=(*found.evidence, nothing))


def _without_service(view: View, reference: ServiceReference, user: Object) -> Backend:
    name, namespace = reference.name, reference.namespace
    found = Backend(reference, "no-service")
    evidence = [f"{found.ref} does not exist"]
    similar = [each.ref for each in view.list(SERVICE, namespace) if names.nearly_same(name, each.name)]
    if names.product_words(name):
        similar += [each.ref for each in view.lookup(_SERVICES_BY_NAME, name)]
    related = _related_workloads(view, reference, user)
    evidence += [f"{ref} has a similar name" for ref in similar[:3]]
    evidence += [state_of(view, workload) for workload in related[:3]]
    if similar or related or not sees_workloads(view, namespace):
        return replace(found, relatives=(*related, *similar), evidence=tuple(evidence))
    if view.proves_missing(NAMESPACE, namespace):
        evidence.append(f"Namespace {namespace} does not exist")
    else:
        evidence.append(f"No workload in {namespace} matches its name or labels, not even one scaled to zero")
    return replace(found, state="gone", evidence=tuple(evidence))


def _selected(view: View, service: Service) -> tuple[Ref, ...]:
    wanted = service.spec.selector.items()
    return tuple(
        sorted({r.owner for r in pod_sources_in(view, service.namespace) if wanted <= r.labels.items()})
    )


def _related_workloads(view: View, reference: ServiceReference, marked: Object) -> tuple[Ref, ...]:
    related = {
        source.owner
        for source in pod_sources_in(view, reference.namespace)
        if names.could_back(reference.name, reference.namespace, source.owner.name, source.labels)
        or names.same_identity(marked.metadata.labels, source.labels)
    }
    return tuple(sorted(related, key=lambda ref: (not names.nearly_same(reference.name, ref.name), ref)))


def _service_name(endpoint_slice: Object) -> str:
    return endpoint_slice.metadata.labels.get("kubernetes.io/service-name", "")


def same_backend(view: View, backend: Backend, rank: float = 0) -> Link:
    """One backend often stands behind several webhooks and APIs. Their findings make one incident."""
    namespace = backend.ref.namespace
    if uninstalled(view, backend):
        return Link(
            Need("backend", namespace), f"Its backend was in {namespace} too, where nothing is left.", rank
        )
    return Link(Need("backend", backend.ref.qualified_name), f"It is served by {backend.ref} too.", rank)
