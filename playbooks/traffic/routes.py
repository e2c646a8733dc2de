"""Ingresses and routes that point at a Service, or a port of it, that does not exist."""

from collections.abc import Iterator

from bot.playbook import (
    EVENT,
    SERVICE,
    Code,
    Finding,
    Link,
    ManagedObject,
    Need,
    Playbook,
    Ref,
    Trigger,
    View,
    commands,
    listing,
)
from playbooks.traffic.addresses import SERVICES_BY_NAME
from playbooks.traffic.names import is_near
from playbooks.traffic.objects import ROUTE_KINDS, Route
from playbooks.traffic.signs import HOLD, is_leaving, last_warning, quote_event, start_among
from playbooks.traffic.targets import Target, targets_of

BACKEND_MISSING = Code(
    "route-backend-missing",
    about="An Ingress, an OpenShift Route or a Gateway API route points at a Service or port that does not exist.",
    evidence="The host and path, the Service's real ports, and Services of a similar name.",
    hold=HOLD,
    depth=40,
)


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    route = view.resolve(ref)
    if not isinstance(route, ManagedObject):
        return
    broken = [(target, what) for target in targets_of(route) if (what := _missing(view, target))]
    if not broken or is_leaving(view, route):
        return
    target, what = broken[0]
    wanted = target.service
    exists = view.get(SERVICE, wanted.name, wanted.namespace) is not None
    neighbours = [] if exists else [each.name for each in view.list(SERVICE, wanted.namespace)]
    similar = [name for name in neighbours if is_near(wanted.name, name) or wanted.name in name]
    elsewhere = () if exists else view.lookup(SERVICES_BY_NAME, wanted.name)
    warning = last_warning(view, route)
    yield Finding(
        code=BACKEND_MISSING.name,
        subject=ref,
        severity="warning",
        title=f"{ref.kind} {ref.name} points at a {'port' if exists else 'Service'} that does not exist",
        summary=f"{ref} sends {target.url or 'requests'} to {what}.",
        since=start_among(view, route),
        evidence=(
            *dict.fromkeys(f"{each.url or 'A rule'} goes to {why}" for each, why in broken[:4]),
            *([f"Of a similar name: Service {listing(similar, 3)}"] if similar else []),
            *([f"The namespace has Service {listing(neighbours)}"] if neighbours and not similar else []),
            *(f"A Service of that name is in {each.namespace}" for each in elsewhere[:2]),
            *([quote_event(warning)] if warning else []),
        ),
        commands=(
            commands.get(view, ref),
            commands.command(view, "get", "services", namespace=wanted.namespace),
        ),
        advice="Correct the backend's name or port where the route is defined, or bring the Service back. "
        "If the application is retired, retire the rule too.",
        no_fix="Another backend could expose what is meant to stay inside.",
        blames=tuple(filter(None, [route.controller])),
        shares=(Link(Need("backend", wanted.qualified_name), f"It points at {wanted} too."),),
    )


def _missing(view: View, target: Target) -> str:
    wanted = target.service
    service = view.get(SERVICE, wanted.name, wanted.namespace)
    if service is None:
        return f"{wanted}, which does not exist" if view.sees(SERVICE, wanted.namespace) else ""
    ports = service.spec.ports
    if service.spec.type == "ExternalName" or not ports or any(map(target.reaches, ports)):
        return ""
    by_pod_port = isinstance(target.route, Route)
    offered = (
        f"{(by_pod_port and port.target_port) or port.port}" + (f" ({port.name})" if port.name else "")
        for port in ports
    )
    return f"port {target.port} of {wanted}, which has only {'target port ' * by_pod_port}{listing(offered)}"


PLAYBOOK = Playbook(
    "route-backends",
    (BACKEND_MISSING,),
    tuple(Trigger(kind, lambda route: route.ref) for kind in ROUTE_KINDS),
    _diagnose,
    reads=(SERVICE, EVENT),
)
