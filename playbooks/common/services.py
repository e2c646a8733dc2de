"""From a host that a workload calls to what serves it in the cluster, and whether that works."""

import ipaddress
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from bot.playbook import (
    DEPLOYMENT,
    ENDPOINT_SLICE,
    POD,
    SERVICE,
    STATEFUL_SET,
    EndpointSlice,
    Index,
    Kind,
    Need,
    Pod,
    Ref,
    Service,
    View,
    earliest,
    pods_of,
    workload_of,
)
from playbooks.common.failed_calls import Address
from playbooks.common.recovery import works
from playbooks.common.workloads import pods_matching

DEPENDENCY_KINDS: tuple[Kind[Any], ...] = (
    replace(SERVICE, fields=frozenset({("spec", "clusterIPs"), ("spec", "clusterIP")})),
)
"""What a playbook declares under `reads`, with `WORKLOAD_KINDS`, to use `dependency_at`."""

_SERVICE_SUFFIX = re.compile(r"-(?:headless|hl|service|svc)$")
_LONGEST_BACK_OFF = timedelta(minutes=6)


def _cluster_ips(service: Service) -> list[str]:
    return list({service.spec.cluster_ip, *(service.fields or {}).get("spec", {}).get("clusterIPs", ())})


def _has_own_address(pod: Pod) -> bool:
    return bool(pod.status.pod_ip) and not pod.spec.host_network and not pod.finished


_SERVICES_BY_IP = Index(SERVICE, _cluster_ips)
_PODS_BY_IP = Index(POD, lambda pod: [pod.status.pod_ip] if _has_own_address(pod) else [])
_SLICES = Index(ENDPOINT_SLICE, lambda each: [each.metadata.labels.get("kubernetes.io/service-name")])


@dataclass(frozen=True)
class Dependency:
    ref: Ref  # a Service, or the workload that a host is named like
    down: bool
    workloads: tuple[Ref, ...]
    just_up: bool = False  # a caller that is backing off may not have tried since
    up_since: datetime | None = None
    pods: Sequence[Pod] = field(default=(), compare=False)


def dependency_at(view: View, host: str, caller: Ref) -> Dependency | None:
    """None for an outside host, for the caller itself, and where the bot cannot tell."""
    found = served_at(view, host, caller.namespace)
    return found if found and caller not in found.workloads else None


def served_at(view: View, host: str, home: str) -> Dependency | None:
    return next(_candidates(view, host, home), None)


def dependencies_down(view: View, addresses: Iterable[Address], caller: Ref) -> list[Dependency]:
    found = (dependency_at(view, host, caller) for host in dict.fromkeys(each.host for each in addresses))
    return list(dict.fromkeys(each for each in found if each and each.down))


def blame_on(down: Sequence[Dependency]) -> tuple[Ref, ...]:
    return tuple(dict.fromkeys(ref for each in down for ref in each.workloads or (each.ref,)))


def services_named_after(namespace: str, name: str) -> Need:
    """Operators name a resource's Services after it, as in `orders-rw`."""
    return Need("services-of", f"{namespace}/{name}")


def is_ip(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def service_at(view: View, host: str, home: str) -> Service | None:
    if is_ip(host):
        return next(iter(view.lookup(_SERVICES_BY_IP, host)), None)
    labels = _labels(host)
    return _service(view, labels, home) or (_service(view, labels[1:], home) if _of_one_pod(labels) else None)


def slices_of(view: View, service: Service) -> Sequence[EndpointSlice]:
    """The caller declares `ENDPOINT_SLICE`."""
    return view.lookup(_SLICES, service.name, service.namespace)


def behind(view: View, service: Service) -> Dependency | None:
    if not service.spec.selector or service.spec.external_name:
        return None  # it stands for something else
    pods = pods_matching(view, service.namespace, service.spec.selector)
    if not pods and not view.sees(POD, service.namespace):
        return None
    return served_by(view, service.ref, pods)


def served_by(view: View, ref: Ref, pods: Sequence[Pod]) -> Dependency:
    ready_since = [pod.status.condition("Ready").last_transition_time for pod in pods if works(view, pod)]
    return Dependency(
        ref,
        down=not ready_since,
        workloads=tuple(sorted({workload_of(view, pod) for pod in pods})),
        just_up=view.within(earliest(ready_since), _LONGEST_BACK_OFF),
        up_since=earliest(ready_since),
        pods=pods,
    )


def _candidates(view: View, host: str, home: str) -> Iterator[Dependency]:
    service = service_at(view, host, home)
    if service and (alias := service.spec.external_name.rstrip(".")) and ".svc" in alias:
        host, service = alias, service_at(view, alias, home)
    labels = _labels(host)
    if is_ip(host):
        pods = () if service else view.lookup(_PODS_BY_IP, host)
        yield from (served_by(view, workload_of(view, pod), [pod]) for pod in pods)
    elif _of_one_pod(labels) and not _service(view, labels, home):
        if len(labels) <= 3 and (pod := view.get(POD, labels[0], labels[2] if labels[2:] else home)):
            yield served_by(view, workload_of(view, pod), [pod])
        labels = labels[1:]
    if service:
        yield from filter(None, [behind(view, service)])
    elif len(labels) in (1, 2) and not is_ip(host):
        yield from _namesakes(view, labels[0], labels[1] if labels[1:] else home)


def _labels(host: str) -> list[str]:
    labels = host.split(".")
    return labels[: labels.index("svc")] if "svc" in labels else labels


def _of_one_pod(labels: Sequence[str]) -> bool:
    """A StatefulSet's pod, then its Service."""
    return len(labels) > 1 and bool(re.search(r"-\d+$", labels[0]))


def _service(view: View, labels: Sequence[str], home: str) -> Service | None:
    return view.get(SERVICE, labels[0], labels[1] if labels[1:] else home) if len(labels) in (1, 2) else None


def _namesakes(view: View, name: str, namespace: str) -> Iterator[Dependency]:
    """In a dump that lacks the Service, a workload's name is all there is to go by."""
    if view.proves_absence(SERVICE, namespace):
        return
    for spelling in dict.fromkeys((name, _SERVICE_SUFFIX.sub("", name))):
        for kind in (STATEFUL_SET, DEPLOYMENT):
            ref = kind.ref(spelling, namespace)
            if pods := [pod for pod in pods_of(view, ref) if not pod.finished]:
                yield served_by(view, ref, pods)
