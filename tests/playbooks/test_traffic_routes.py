import pytest

from tests.support.diagnosing import diagnose
from tests.support.objects import ago, condition, event, make, workload
from tests.support.traffic import CRASHING, ingress, service

API = "gateway.networking.k8s.io/v1"
WEB = [workload("web", "shop"), service(ports=[{"name": "http", "port": 80, "targetPort": 8080}])]


def ingress_class(name="nginx", controller="k8s.io/ingress-nginx"):
    return make("networking.k8s.io/v1", "IngressClass", name, spec={"controller": controller})


def route(*admitted, **spec):
    said = "a route in another namespace holds host shop.example.com"
    routers = [{"conditions": [condition("Admitted", each, "HostAlreadyClaimed", said)]} for each in admitted]
    spec = {"host": "shop.example.com", "to": {"name": "web"}, **spec}
    return make("route.openshift.io/v1", "Route", "web", "shop", spec=spec, status={"ingress": routers})


def http_route(*conditions, parent="edge", backend=None):
    spec = {
        "parentRefs": [{"name": parent}],
        "rules": [{"backendRefs": [{"name": "web", "port": 80, **(backend or {})}]}],
    }
    parents = [{"parentRef": {"name": "edge"}, "conditions": list(conditions)}] if conditions else []
    return make(
        API, "HTTPRoute", "web", "shop", metadata={"generation": 2}, spec=spec, status={"parents": parents}
    )


def gateway(*conditions, listener=()):
    status = {"conditions": list(conditions), "listeners": [{"name": "https", "conditions": list(listener)}]}
    return make(API, "Gateway", "edge", "shop", spec={"gatewayClassName": "eg"}, status=status)


def gateway_class(name, *conditions):
    return make(API, "GatewayClass", name, status={"conditions": list(conditions)})


@pytest.mark.parametrize(
    ("broken", "said"),
    [
        (ingress(to="web-svc"), "Of a similar name: Service web"),
        (ingress(port=8080), "which has only 80 (http)"),
        (ingress(port="https"), "port https of"),
        (route(True, port={"targetPort": 80}), "only target port 8080"),
        (http_route(backend={"name": "api"}), "Service shop/api, which does not exist"),
    ],
)
def test_a_route_that_points_at_nothing(broken, said):
    found = diagnose(WEB, broken)
    assert found.alerts == [f"route-backend-missing {broken['kind']}/shop/web"]
    assert said in found.text


@pytest.mark.parametrize(
    "fine",
    [
        ingress(port="http"),
        ingress(to="ssl-redirect", port="use-annotation"),
        ingress(
            to="none", annotations={"nginx.ingress.kubernetes.io/permanent-redirect": "https://example.com"}
        ),
        ingress(address=None, ingressClassName="nginx"),
        ingress("cm-acme-http-solver-abcde", to="gone", address=None),
        route(True, port={"targetPort": 8080}),
        route(False, True, alternateBackends=[{"name": "gone", "weight": 0}]),
        http_route(backend={"name": "gone", "weight": 0}),
        http_route(backend={"name": "bucket", "kind": "Backend", "group": "example.com"}),
        http_route({**condition("Accepted", False, "NoMatchingParent"), "observedGeneration": 1}),
        gateway(condition("Accepted", True), condition("Programmed", True)),
        gateway_class("unused", condition("Accepted", False, "InvalidParameters", "bad")),
    ],
)
def test_look_alikes_are_quiet(fine):
    assert diagnose(WEB, ingress_class(), fine).alerts == []


def test_services_out_of_sight_are_not_missing():
    assert diagnose(ingress()).alerts == []


@pytest.mark.parametrize(
    ("spec", "said"), [({"ingressClassName": "ngnix"}, "ngnix"), ({}, "no ingressClassName")]
)
def test_an_ingress_that_no_controller_takes(spec, said):
    found = diagnose(WEB, ingress_class(), ingress(address=None, **spec))
    assert found.alerts == ["ingress-class-missing Ingress/shop/web"]
    assert said in found.text
    assert diagnose(WEB, ingress_class(), ingress(**spec)).alerts == []


def test_some_controllers_need_no_class():
    traefik = ingress_class("traefik", "traefik.io/ingress-controller")
    assert diagnose(WEB, traefik, ingress(address=None)).alerts == []


def test_an_ingress_that_its_controller_refuses():
    said = "Failed build model due to couldn't auto-discover subnets"
    found = diagnose(WEB, ingress(address=None), event(ingress(), "FailedBuildModel", said))
    assert found.alerts == ["ingress-rejected Ingress/shop/web"]
    assert said in found.only("ingress-rejected").summary
    past = event(ingress(), "FailedBuildModel", said, count=9, last=ago(minutes=30))
    assert diagnose(WEB, ingress(), past).alerts == []


def test_a_route_that_every_router_rejects():
    found = diagnose(WEB, route(False))
    assert found.alerts == ["route-rejected Route/shop/web"]
    assert "another namespace holds host" in found.text


def test_a_route_that_its_gateway_refuses_or_that_has_none():
    root = ["gateway-route-rejected HTTPRoute/shop/web"]
    refused = http_route(condition("Accepted", False, "NotAllowedByListeners", "No listener allows it"))
    assert diagnose(WEB, gateway(), refused).alerts == root
    assert diagnose(WEB, gateway(), http_route(parent="egde")).alerts == root
    assert diagnose(WEB, gateway(), http_route(condition("Accepted", True), parent="egde")).alerts == root


def test_a_route_without_ready_pods_is_no_second_incident():
    empty = http_route(condition("ResolvedRefs", False, "EndpointsNotFound", "no ready endpoints"))
    found = diagnose(workload("web", "shop", ready=False, status=CRASHING), service(), gateway(), empty)
    assert found.alerts == ["crash-loop Deployment/shop/web"]


def test_a_broken_listener_explains_its_routes():
    listener = [condition("ResolvedRefs", False, "InvalidCertificateRef", "Secret shop/tls does not exist.")]
    waiting = http_route(condition("Accepted", False, "NoReadyListeners", "There are no ready listeners"))
    found = diagnose(WEB, gateway(listener=listener), waiting)
    assert found.alerts == ["gateway-not-ready Gateway/shop/edge"]
    assert "shop/tls" in found.text


def test_a_gateway_without_a_controller():
    waiting = gateway(
        condition("Accepted", "Unknown", "Pending", "Waiting for controller", "1970-01-01T00:00:00Z")
    )
    assert "GatewayClass eg does not exist" in diagnose(waiting, gateway_class("istio")).text
    refused = gateway_class("eg", condition("Accepted", False, "InvalidParameters", "EnvoyProxy not found"))
    assert diagnose(waiting, refused).alerts == ["gateway-class-rejected GatewayClass/eg"]
    waiting["metadata"]["creationTimestamp"] = ago(minutes=1)
    assert diagnose(waiting).alerts == []
