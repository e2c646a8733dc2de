"""Services of type LoadBalancer that get no address."""

import re
from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import (
    EVENT,
    POD,
    SERVICE,
    WORKLOAD_KINDS,
    Code,
    Finding,
    Index,
    Link,
    Need,
    Playbook,
    Pod,
    Ref,
    Service,
    Trigger,
    View,
    commands,
    shorten,
)
from playbooks.common.quoting import one_line, quote
from playbooks.common.workloads import blame_for
from playbooks.traffic.signs import is_leaving, last_warning, quote_event, start_among

PENDING = Code(
    "load-balancer-pending",
    about="A Service of type LoadBalancer gets no address. Only info where nothing in the cluster makes load balancers.",
    evidence="The warning of the cloud controller or MetalLB, and that controller's pods.",
    hold=timedelta(minutes=10),
    depth=50,
)

_CONTROLLER = re.compile(r"metallb|cloud-controller|load-?balancer-controller|kube-vip|purelb|openelb")
_K3S_OWNER = "svccontroller.k3s.cattle.io/svcname"
_NOT_ABOUT_ADDRESS = re.compile(r"Endpoint|Topology|ClusterIP|PortNotAllocated")
_IDENTIFIERS = re.compile(r'"[^"]*"|[\w./-]*[\d/][\w./-]*')


def _pending(service: Service) -> bool:
    spec, status = service.spec, service.status
    return spec.type == "LoadBalancer" and not (status.addresses or spec.external_ips or service.deleting)


def _implements(pod: Pod) -> list[str]:
    """The Service that the pod is the load balancer of, or "" for a controller of all."""
    if owner := pod.metadata.labels.get(_K3S_OWNER):
        return [owner]
    named = f"{pod.namespace}/{pod.name}"
    return [""] if _CONTROLLER.search(named) and not re.search("speaker|frr|operator", pod.name) else []


_WITH_ADDRESS = Index(SERVICE, lambda service: [True] if service.status.addresses else [])
_IMPLEMENTATIONS = Index(POD, _implements)


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    service = view.get(SERVICE, ref.name, ref.namespace)
    if not service or not _pending(service) or is_leaving(view, service):
        return
    reasons = tuple(
        each.reason for each in view.events(service) if not _NOT_ABOUT_ADDRESS.search(each.reason)
    )
    warning = last_warning(view, service, reasons) if reasons else None
    refusal = next((each for each in service.status.conditions if each.false and each.message), None)
    if not warning and service.status.load_balancer is None and not view.omits_nothing:
        return
    pods = [
        pod for key in (service.name, "") for pod in view.lookup(_IMPLEMENTATIONS, key) if not pod.finished
    ]
    said = warning.message if warning else refusal.message if refusal else ""
    taken = any(
        re.search("load-?balancer|service.k8s.aws|networking.gke", f) for f in service.metadata.finalizers
    )
    expected = bool(said or pods or taken or view.lookup(_WITH_ADDRESS, True))
    why, advice = _cause(service, said, expected)
    down = [pod for pod in pods if not pod.ready]
    yield Finding(
        code=PENDING.name,
        subject=ref,
        severity="warning" if expected else "info",
        title=f"Load balancer of {service.name} stays pending",
        summary=f"{ref} has no external address: {why}.",
        since=start_among(view, service) or (warning.first_seen if warning else None),
        evidence=(
            *([quote_event(warning)] if warning else []),
            *([quote(refusal)] if refusal else []),
            "Its type is LoadBalancer, and its external address is pending",
            *(f"{pod.ref}, which provides load balancers, is not ready" for pod in down[:2]),
        ),
        commands=(commands.describe(view, ref),),
        advice=advice,
        no_fix="Addresses, quotas and subnets are set outside the Service, and may cost money.",
        blames=() if warning else blame_for(view, down),
        shares=(
            Link(
                Need("load-balancer", _IDENTIFIERS.sub("", said or why)), "It is pending for the same reason."
            ),
        ),
        shared_title="Load balancers stay pending",
    )


def _cause(service: Service, said: str, expected: bool) -> tuple[str, str]:
    if said:
        return (
            shorten(one_line(said), 240).rstrip("."),
            "Mend what the message names; the controller tries again. Do not recreate Services that have an "
            "address, since they may not get it back.",
        )
    if name := service.spec.load_balancer_class:
        return (
            f"no controller has provided for its loadBalancerClass {name}",
            "Check that a controller for that class is installed and running, and read its log.",
        )
    if expected:
        return (
            "the cluster's load-balancer controller has given it none, and has left no warning",
            "Read that controller's log. MetalLB, for one, says nothing while it has no address pool.",
        )
    return (
        "nothing in the cluster is seen to provide load balancers",
        "It still answers on its cluster IP and node ports. For an address, install a provider such as MetalLB.",
    )


PLAYBOOK = Playbook(
    "load-balancers",
    (PENDING,),
    (Trigger(SERVICE, lambda service: service.ref if _pending(service) else None),),
    _diagnose,
    reads=(EVENT, *WORKLOAD_KINDS),
)
