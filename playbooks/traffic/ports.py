"""A Service that finds its pods, and sends to a port that they do not have."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.playbook import (
    Code,
    Excerpt,
    Finding,
    Pod,
    Service,
    ServicePort,
    View,
    commands,
    listing,
    workload_of,
)
from playbooks.traffic.demand import Demand, is_auxiliary
from playbooks.traffic.listening import announcements, is_configured, is_side_port, probed_ports
from playbooks.traffic.signs import HOLD, start_among

PORT_MISMATCH = Code(
    "service-port-mismatch",
    about="A Service's target port or protocol is not one that its pods have. A number that they merely do not "
    "declare is no fault.",
    evidence="The Service's and the pods' ports; for a number, a probe, log line or failing client that bears it out.",
    hold=HOLD,
    depth=48,
)

_WEB_NAMES = ("http", "https", "web", "grpc")


class Declared(NamedTuple):
    name: str
    number: int
    protocol: str

    def __str__(self) -> str:
        return f"{self.number}/{self.protocol}" + (f" ({self.name})" if self.name else "")


class Miss(NamedTuple):
    port: ServicePort
    why: str
    excerpts: tuple[Excerpt, ...] = ()


def _declared(pod: Pod) -> list[Declared]:
    sidecars = (each for each in pod.spec.init_containers if each.restart_policy == "Always")
    containers = (*pod.spec.containers, *sidecars)
    return [Declared(port.name, port.container_port, port.protocol) for c in containers for port in c.ports]


def _target(port: ServicePort) -> int | str:
    return port.target_port or port.port


def _hits(port: ServicePort, declared: Declared) -> bool:
    return _target(port) in (declared.name, declared.number) and port.protocol == declared.protocol


def undeclared(service: Service, pod: Pod) -> list[ServicePort]:
    declared = _declared(pod)
    return [port for port in service.spec.ports if not any(_hits(port, each) for each in declared)]


def check(view: View, service: Service, pods: Sequence[Pod], demand: Demand) -> Finding | None:
    pod = min(pods, key=lambda each: not each.ready)
    lacking = [undeclared(service, each) for each in pods]
    suspects = [port for port in service.spec.ports if all(port in each for each in lacking)]
    misses = [miss for port in suspects if (miss := _miss(view, service, port, pod, demand))]
    if not misses:
        return None
    miss = min(misses, key=lambda each: not demand.of(each.port))
    port, workload = miss.port, workload_of(view, pod)
    # Charts often list ports for features that are switched off.
    dead = len(misses) == len(service.spec.ports) and (demand.exposed or not is_auxiliary(service))
    needed = demand.of(port)
    return Finding(
        code=PORT_MISMATCH.name,
        subject=service.ref,
        severity="critical" if needed and demand.routed else "warning" if needed or dead else "info",
        title=f"Service {service.name} targets a port that its pods do not have",
        summary=f"{service.ref} sends port {port.port} to targetPort {_target(port)} over {port.protocol}, but the "
        f"pods of {workload} {miss.why}.{demand.consequence if needed else ''}",
        since=start_among(view, service),
        evidence=(
            f"The pods declare {listing(_declared(pod), 8) or 'no ports'}",
            *(
                f"Port {each.port.port} misses too: the pods {each.why}"
                for each in misses
                if each is not miss
            ),
            *(demand.evidence if needed else ()),
        ),
        excerpts=(*miss.excerpts, *(demand.excerpts if needed else ())),
        commands=(commands.describe(view, service.ref), commands.get(view, workload)),
        advice="Check which port and protocol the program serves, and make the Service's targetPort and the "
        "container's port agree where they are defined.",
        no_fix="Either side may be the wrong one, and another port could expose what is meant to stay inside.",
        shares=demand.shares,
    )


def _miss(view: View, service: Service, port: ServicePort, pod: Pod, demand: Demand) -> Miss | None:
    target = _target(port)
    same = next((each for each in _declared(pod) if target in (each.name, each.number)), None)
    if isinstance(target, str):
        return Miss(
            port, f"have that port only over {same.protocol}" if same else f"have no port named {target}"
        )
    if not same:
        return _wrong_number(view, service, port, pod, demand)
    if any(_hits(other, same) for other in service.spec.ports):
        return None  # it offers both protocols
    # TCP is also what a port says when its author left the protocol out.
    meant = same.protocol != "TCP" or same.name in _WEB_NAMES or target in (80, 443, *probed_ports(pod))
    return Miss(port, f"have that port only over {same.protocol}") if meant or demand.of(port) else None


def _wrong_number(view: View, service: Service, port: ServicePort, pod: Pod, demand: Demand) -> Miss | None:
    target, probed = int(_target(port)), probed_ports(pod)
    if not pod.ready or port.protocol != "TCP" or target in probed or is_side_port(port.name, 0):
        return None
    if not demand.of(port) and (len(service.spec.ports) > 1 or is_auxiliary(service)):
        return None
    taken = {_target(each) for each in service.spec.ports}
    spare = [
        each
        for each in _declared(pod)
        if not {each.name, each.number} & taken and not is_side_port(each.name, each.number)
    ]
    if not spare and not demand.of(port):
        return None
    said = announcements(view, pod, target)
    if said is None or is_configured(view, pod, target):
        return None
    side = {each.number for each in _declared(pod) if is_side_port(each.name, each.number)}
    if numbers := sorted(each for each in said.keys() - taken - side if not is_side_port("", each)):
        return Miss(port, f"say that they listen on {listing(numbers)}", (said[numbers[0]],))
    for each in spare:
        if demand.caller and demand.caller.excerpts and demand.of(port):
            return Miss(port, f"declare {each.number}, and calls to them fail")
        main = each.name in (*_WEB_NAMES, port.name or None) or each.number == port.port
        if each.number in probed and (main or (demand.of(port) and len(_declared(pod)) == 1)):
            return Miss(port, f"declare {each.number}, and answer their probes there")
    return None
