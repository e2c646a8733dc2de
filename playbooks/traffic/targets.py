"""Where an Ingress or a route sends requests, in one form for every kind."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.playbook import SERVICE, Index, ManagedObject, Ref, Service, ServicePort, View
from playbooks.traffic.objects import INGRESS, ROUTE_KINDS, GatewayRoute, Ingress, Route

# With these the controller answers by itself, and the backend is only there because the schema wants one.
_ANSWERS_ITSELF = re.compile(r"/(?:permanent-redirect|temporal-redirect|redirect-to|request-redirect)$")
_RETURNS = re.compile(r"(?:^|[;\n])\s*(?:return \d{3}|rewrite .* (?:permanent|redirect);)")
_ALB_ACTION = "use-annotation"


class Target(NamedTuple):
    route: ManagedObject
    service: Ref
    port: int | str  # 0 for any
    url: str

    def reaches(self, port: ServicePort) -> bool:
        if isinstance(self.port, str):
            return self.port == port.name
        if isinstance(self.route, Route):
            # The router goes by the endpoints' port, which a named target port leaves open.
            return isinstance(port.target_port, str) or self.port in (0, port.target_port or port.port)
        return self.port in (0, port.port)

    def __str__(self) -> str:
        return f"{self.route.ref} sends {self.url or 'requests'} to it"


def targets_of(route: ManagedObject) -> list[Target]:
    """Those that get requests: none of weight zero, and none of a route that is being deleted."""
    if route.deleting:
        return []
    if isinstance(route, Ingress):
        return list(_of_ingress(route))
    if isinstance(route, Route):
        spec = route.spec
        return [
            Target(route, SERVICE.ref(to.name, route.namespace), spec.port.target_port, spec.host + spec.path)
            for to in (spec.to, *spec.alternate_backends)
            if to.name and to.weight
        ]
    assert isinstance(route, GatewayRoute)
    return [
        Target(route, service, backend.port, next(iter(route.spec.hostnames), ""))
        for rule in route.spec.rules
        for backend in rule.backend_refs
        if backend.weight and (service := backend.to(SERVICE, route.namespace))
    ]


def _of_ingress(ingress: Ingress) -> Iterator[Target]:
    if _is_idle(ingress):
        return
    spec = ingress.spec
    backends = [(rule.host + path.path, path.backend) for rule in spec.rules for path in rule.http.paths]
    backends += [("", default) for default in (spec.default_backend, spec.backend) if default]
    for url, backend in backends:
        name, port = backend.service_name, backend.service_port
        if service := backend.service:
            name, port = service.name, service.port.number or service.port.name
        if name and port != _ALB_ACTION:
            yield Target(ingress, SERVICE.ref(name, ingress.namespace), port, url)


def _is_idle(ingress: Ingress) -> bool:
    notes = ingress.metadata.annotations
    return is_solver(ingress) or any(
        _ANSWERS_ITSELF.search(key)
        or (key.endswith("-snippet") and _RETURNS.search(value))
        or (key.endswith("/canary") and value == "true" and notes.get(f"{key}-weight", "0") == "0")
        for key, value in notes.items()
    )


def is_solver(obj: ManagedObject) -> bool:
    """cert-manager's own, for one challenge. The Challenge tells when that fails."""
    return obj.name.startswith("cm-acme-http-solver-")


_BY_SERVICE = [
    Index(kind, lambda route: {each.service for each in targets_of(route)}) for kind in ROUTE_KINDS
]
_BY_ADDRESS = Index(INGRESS, lambda ingress: ingress.status.addresses)


def targets_at(view: View, service: Service) -> list[Target]:
    routes = (route for index in _BY_SERVICE for route in view.lookup(index, service.ref))
    return [target for route in routes for target in targets_of(route) if target.service == service.ref]


def published_at(view: View, service: Service) -> list[Ingress]:
    """The Ingresses that have the Service's address, which makes it their controller's."""
    return [ingress for address in service.status.addresses for ingress in view.lookup(_BY_ADDRESS, address)]
