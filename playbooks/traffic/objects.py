"""Ingresses, OpenShift Routes and the Gateway API."""

from typing import Any

from msgspec import field

from bot.playbook import Condition, Kind, LoadBalancerStatus, ManagedObject, Ref, Shape, Status, define


class BackendPort(Shape):
    name: str = ""
    number: int = 0


class BackendService(Shape):
    name: str = ""
    port: BackendPort = field(default_factory=BackendPort)


class IngressBackend(Shape):
    service: BackendService | None = None
    service_name: str = ""  # these two are v1beta1's, in old dumps
    service_port: int | str = 0


class IngressPath(Shape):
    path: str = ""
    backend: IngressBackend = field(default_factory=IngressBackend)


class IngressPaths(Shape):
    paths: tuple[IngressPath, ...] = ()


class IngressRule(Shape):
    host: str = ""
    http: IngressPaths = field(default_factory=IngressPaths)


class IngressSpec(Shape):
    ingress_class_name: str = ""
    default_backend: IngressBackend | None = None
    backend: IngressBackend | None = None  # v1beta1's default
    rules: tuple[IngressRule, ...] = ()


class Ingress(ManagedObject):
    spec: IngressSpec = field(default_factory=IngressSpec)
    status: LoadBalancerStatus = field(default_factory=LoadBalancerStatus)

    @property
    def class_name(self) -> str:
        return self.spec.ingress_class_name or self.metadata.annotations.get(
            "kubernetes.io/ingress.class", ""
        )


class IngressClassSpec(Shape):
    controller: str = ""


class IngressClass(ManagedObject):
    spec: IngressClassSpec = field(default_factory=IngressClassSpec)


class RouteTarget(Shape):
    name: str = ""
    weight: int = 100


class RoutePort(Shape):
    target_port: int | str = 0


class RouteSpec(Shape):
    host: str = ""
    path: str = ""
    to: RouteTarget = field(default_factory=RouteTarget)
    alternate_backends: tuple[RouteTarget, ...] = ()
    port: RoutePort = field(default_factory=RoutePort)


class Route(ManagedObject):
    spec: RouteSpec = field(default_factory=RouteSpec)


class Reference(Shape):
    """To a parent, a backend or a certificate. What an unset kind means depends on which."""

    group: str = ""
    kind: str = ""
    namespace: str = ""
    name: str = ""
    port: int = 0
    weight: int = 1

    def to(self, kind: Kind[Any], home: str) -> Ref | None:
        resource = kind.resource
        same = self.kind in ("", resource.kind) and self.group in ("", "core", resource.group)
        return kind.ref(self.name, self.namespace or home) if same else None


class ObservedCondition(Condition):
    observed_generation: int = 0


class ParentStatus(Shape):
    parent_ref: Reference = field(default_factory=Reference)
    conditions: tuple[ObservedCondition, ...] = ()


class GatewayRouteRule(Shape):
    backend_refs: tuple[Reference, ...] = ()


class GatewayRouteSpec(Shape):
    parent_refs: tuple[Reference, ...] = ()
    hostnames: tuple[str, ...] = ()
    rules: tuple[GatewayRouteRule, ...] = ()


class GatewayRouteStatus(Shape):
    parents: tuple[ParentStatus, ...] = ()


class GatewayRoute(ManagedObject):
    spec: GatewayRouteSpec = field(default_factory=GatewayRouteSpec)
    status: GatewayRouteStatus = field(default_factory=GatewayRouteStatus)


class ListenerTls(Shape):
    certificate_refs: tuple[Reference, ...] = ()


class Listener(Shape):
    name: str = ""
    tls: ListenerTls = field(default_factory=ListenerTls)


class GatewaySpec(Shape):
    gateway_class_name: str = ""
    listeners: tuple[Listener, ...] = ()


class ListenerStatus(Status):
    name: str = ""


class GatewayStatus(Status):
    listeners: tuple[ListenerStatus, ...] = ()


class Gateway(ManagedObject):
    spec: GatewaySpec = field(default_factory=GatewaySpec)
    status: GatewayStatus = field(default_factory=GatewayStatus)


_GATEWAY_API = "gateway.networking.k8s.io/v1"

INGRESS = define("networking.k8s.io/v1", "Ingress", Ingress)
INGRESS_CLASS = define("networking.k8s.io/v1", "IngressClass", IngressClass, namespaced=False)
ROUTE = define("route.openshift.io/v1", "Route", Route, add_on=True)
GATEWAY = define(_GATEWAY_API, "Gateway", Gateway, add_on=True)
GATEWAY_CLASS = define(_GATEWAY_API, "GatewayClass", ManagedObject, namespaced=False, add_on=True)
GATEWAY_ROUTES = tuple(
    define(_GATEWAY_API, kind, GatewayRoute, add_on=True) for kind in ("HTTPRoute", "GRPCRoute")
)
ROUTE_KINDS: tuple[Kind[Any], ...] = (INGRESS, ROUTE, *GATEWAY_ROUTES)
