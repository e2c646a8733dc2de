import pytest

from bot.cluster.dumps.dump import Dump
from bot.cluster.view import Reading
from bot.diagnosis.evaluating import evaluate
from bot.model.findings import Origin
from bot.playbook import SERVICE, Tuning
from tests.support.diagnosing import AsIfLive, diagnose, library
from tests.support.objects import NOW, ago, condition, event, make, namespace, workload
from tests.support.traffic import CRASHING, ingress, labelled, service

HTTP = {"ports": [{"name": "http", "containerPort": 8080}]}
PROBED = {**HTTP, "readinessProbe": {"httpGet": {"port": "http"}}}
REFUSED = "Error: connect ECONNREFUSED web:80"


def web(**more):
    return workload("web", "shop", **more)


def client(value="http://web:80", name="WEB_URL", failing=True, called="cart"):
    container = {"env": [{"name": name, "value": value}]}
    return workload(
        called, "shop", ready=not failing, container=container, status=CRASHING if failing else None
    )


def log(text, of="cart", previous=True):
    return {("shop", f"{of}-5d8f-0", of, previous): text}


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(
    ("selector", "labels", "said"),
    [
        ({"app": "Web"}, {}, "asks for app=Web, but the pods have app=web"),
        ({"app.kubernetes.io/name": "web"}, {}, "the pods have app=web"),
        ({"app": "web", "version": "v1"}, {"version": "v2"}, "the pods have version=v2"),
        ({"app": "web", "tier": "front"}, {}, "no label tier"),
    ],
)
def test_a_selector_that_just_misses_names_the_label_and_the_workload(selector, labels, said, live):
    found = diagnose(labelled(web(), labels), service(selector=selector), live=live)
    assert found.alerts == ["service-selector-mismatch Service/shop/web"]
    assert said in found.text
    assert "Deployment shop/web" in found.text


@pytest.mark.parametrize(
    "idle",
    [
        service("web-dex", {"app": "web", "component": "dex"}),
        service("web-replicas", {"app": "web", "role": "replica"}),
        service("web-preview", {"app": "web", "colour": "green"}),
        service("web-2", {"app": "web", "statefulset.kubernetes.io/pod-name": "web-2"}),
        service("web-svc", {"name": "web"}),
        service("outside", {}),
        service("mail", {"app": "mail"}),
        service("web-b", {"app": "web-b"}),
    ],
    ids=lambda each: each["metadata"]["name"],
)
def test_an_empty_service_that_nothing_needs_is_quiet(idle):
    assert diagnose(labelled(web(), {"component": "server"}), service(), idle, live=True).alerts == []


def test_a_needed_service_without_any_workload():
    assert diagnose(service(), ingress(), live=True).alerts == ["service-without-pods Service/shop/web"]
    assert diagnose(service(), ingress()).alerts == []
    assert diagnose(service(selector={}), ingress(), live=True).alerts == []


def test_a_missing_leader_is_not_called_a_wrong_selector():
    found = diagnose(web(), service(selector={"app": "web", "role": "master"}), ingress())
    assert "Do not set the label by hand" in found.only("service-without-pods").advice


def test_a_workload_that_is_down_is_the_only_incident():
    found = diagnose(web(ready=False, status=CRASHING), service(), ingress())
    assert found.alerts == ["crash-loop Deployment/shop/web"]


def test_a_new_service_has_time_to_get_its_pods():
    new = service(selector={"app": "Web"}, metadata={"creationTimestamp": ago(minutes=1)})
    assert diagnose(web(), new).alerts == []


def test_a_failing_client_is_an_effect_of_the_service():
    found = diagnose(web(), service(selector={"app": "shop"}), client(), logs=log(REFUSED))
    assert found.alerts == ["service-selector-mismatch Service/shop/web"]


@pytest.mark.parametrize(
    ("container", "port", "said"),
    [
        (HTTP, {"targetPort": "web"}, "no port named web"),
        (HTTP, {"targetPort": "http", "protocol": "UDP"}, "only over TCP"),
        ({"ports": [{"containerPort": 53, "protocol": "UDP"}]}, {"targetPort": 53}, "only over UDP"),
        (PROBED, {"targetPort": 80}, "answer their probes there"),
    ],
)
def test_a_port_that_the_pods_do_not_have(container, port, said):
    found = diagnose(web(container=container), service(ports=[{"port": 80, **port}]))
    assert found.alerts == ["service-port-mismatch Service/shop/web"]
    assert said in found.text


@pytest.mark.parametrize(
    "container",
    [
        {},
        HTTP,
        {
            "ports": [{"name": "metrics", "containerPort": 9090}],
            "readinessProbe": {"httpGet": {"port": 9090}},
        },
        {**PROBED, "args": ["--public=:80"]},
    ],
)
def test_a_number_that_is_only_undeclared_is_quiet(container):
    assert diagnose(web(container=container), service(), ingress()).alerts == []


@pytest.mark.parametrize(
    ("line", "alerts"),
    [
        ("Listening on :3000", 1),
        ("Tomcat started on port(s): 8080 (http)", 1),
        ("Uvicorn running on http://0.0.0.0:8000", 1),
        ("Listening on :3000\nListening on :80", 0),
        ("serving metrics on :2112", 0),
        ("started at 10:45:01", 0),
        ("starting consumer for kafka:9092", 0),
    ],
)
def test_the_log_tells_where_it_listens(line, alerts):
    assert len(diagnose(web(), service(), ingress(), logs=log(line, "web", False)).alerts) == alerts


def test_a_port_for_a_feature_that_is_off_is_only_a_note():
    ports = [{"port": 80, "targetPort": "http"}, {"name": "metrics", "port": 9090, "targetPort": "metrics"}]
    assert diagnose(web(container=HTTP), service(ports=ports), ingress()).alerts == []


def test_a_needed_workload_that_is_scaled_to_zero():
    root = ["workload-scaled-to-zero Deployment/shop/web"]
    assert diagnose(web(replicas=0), service(), ingress()).alerts == root
    assert diagnose(web(replicas=0), service(), client(), logs=log(REFUSED)).alerts == root
    assert diagnose(web(replicas=0), service()).alerts == []


def test_a_client_that_fails_by_itself_does_not_need_it():
    found = diagnose(web(replicas=0), service(), client(), logs=log("KeyError: 'TOKEN'"))
    assert found.alerts == ["crash-loop Deployment/shop/cart"]


def scaler(api_version, kind, name="web", **spec):
    return make(api_version, kind, name, "shop", spec={"scaleTargetRef": {"name": "web"}, **spec})


@pytest.mark.parametrize(
    ("meta", "other"),
    [
        ({}, scaler("keda.sh/v1alpha1", "ScaledObject")),
        ({}, scaler("autoscaling/v2", "HorizontalPodAutoscaler", "keda-hpa-web", minReplicas=1)),
        ({}, scaler("autoscaling/v2", "HorizontalPodAutoscaler", minReplicas=0)),
        ({}, scaler("kube-green.com/v1alpha1", "SleepInfo")),
        ({"labels": {"serving.knative.dev/revision": "web-1"}}, []),
        ({"annotations": {"idling.alpha.openshift.io/idled-at": ago(hours=1)}}, []),
        ({"annotations": {"downscaler/original-replicas": "2"}}, []),
    ],
)
def test_an_automatic_zero_is_quiet(meta, other):
    assert diagnose(web(replicas=0, **meta), service(), ingress(), other).alerts == []


def balancer(name="web", address=None):
    status = {"loadBalancer": {"ingress": [{"ip": address}]} if address else {}}
    return {**service(name, type="LoadBalancer"), "status": status}


def test_load_balancers_that_fail_alike_are_one_incident():
    pending = [balancer("a"), balancer("b")]
    said = 'Failed to allocate IP for "shop/{}": no available IPs'
    events = [event(each, "AllocationFailed", said.format(each["metadata"]["name"])) for each in pending]
    found = diagnose(web(), pending, events)
    assert found.alerts == ["load-balancer-pending Service/shop/a"]
    assert "no available IPs" in found.text


def test_a_pending_load_balancer_alerts_only_where_something_provides_them():
    assert diagnose(web(), balancer()).alerts == []
    assert len(diagnose(web(), balancer(), balancer("other", "192.0.2.1")).alerts) == 1
    down = workload("controller", "metallb-system", ready=False, status=CRASHING)
    assert diagnose(web(), balancer(), down).alerts == ["crash-loop Deployment/metallb-system/controller"]


def orders():
    return [namespace("shop"), workload("orders", "shop"), service("orders", {"app": "orders"})]


@pytest.mark.parametrize("failing", [True, False])
@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("API", "https://me:hunter2@ordrs/v1?key=hunter2", "there is Service shop/orders"),
        ("ORDERS_HOST", "orders-svc.shop.svc.cluster.local", "there is Service shop/orders"),
        ("ORDERS_ADDR", "orders:8080", "it has 80"),
    ],
)
def test_an_address_that_just_misses(name, value, said, failing):
    found = diagnose(orders(), client(value, name, failing))
    assert found.alerts == ["address-wrong Deployment/shop/cart"]
    assert said in found.text
    assert "hunter2" not in found.text


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("API", "http://orders.shop:80"),
        ("API", "https://ordrs.example.com"),
        ("API", "http://orders2"),
        ("CACHE_HOST", "memcached"),
        ("RELATED_IMAGE", "orders:15"),
        ("BUCKET_URL", "s3://order"),
        ("OTEL_ENDPOINT", "http://orders:4317"),
        ("API", "http://order:12/3@example.com"),
    ],
)
def test_other_addresses_of_a_ready_workload_are_quiet(name, value):
    assert diagnose(orders(), client(value, name, failing=False)).alerts == []


def test_a_name_of_no_service_is_the_cause_only_if_the_log_says_so():
    objects = orders(), client("billing", "BILLING_HOST")
    assert diagnose(*objects).alerts == ["crash-loop Deployment/shop/cart"]
    said = log("dial tcp: lookup billing on 10.96.0.10:53: no such host")
    assert diagnose(*objects, logs=said, live=True).alerts == ["address-wrong Deployment/shop/cart"]


def test_services_that_one_change_of_labels_broke_are_one_incident():
    parts = [labelled(workload(name, "shop"), {"app.kubernetes.io/tier": name}) for name in ("api", "web")]
    broken = [service(name, {"app": name, "tier": name}) for name in ("api", "web")]
    assert diagnose(parts, broken, ingress()).alerts == ["service-selector-mismatch Service/shop/web"]


def test_peers_that_cannot_find_each_other_are_an_effect_of_their_service():
    peers = workload("web", "shop", kind="StatefulSet", ready=False, status=CRASHING)
    headless = service("web-headless", {"app.kubernetes.io/name": "web"}, clusterIP="None")
    said = {("shop", "web-0", "web", True): "lookup web-1.web-headless.shop.svc.cluster.local: no such host"}
    assert diagnose(peers, headless, logs=said).alerts == [
        "service-selector-mismatch Service/shop/web-headless"
    ]


def test_a_headless_service_that_nothing_needs_is_only_a_note():
    found = diagnose(web(), service(selector={"k8s-app": "web"}, clusterIP="None"))
    assert found.only("service-selector-mismatch").severity == "info"


def test_every_client_of_a_stopped_workload_is_in_its_incident():
    found = diagnose(web(replicas=0), service(), client(), client(called="mail"))
    assert found.alerts == ["workload-scaled-to-zero Deployment/shop/web"]


def test_an_ingress_controller_is_needed_by_the_ingresses_at_its_address():
    edge = {
        **balancer("edge", "192.0.2.1"),
        "spec": service(selector={"app": "edge"}, type="LoadBalancer")["spec"],
    }
    found = diagnose(workload("edge", "shop", replicas=0), edge, web(), service(), ingress())
    assert found.alerts == ["workload-scaled-to-zero Deployment/shop/edge"]


@pytest.mark.parametrize(
    "objects",
    [
        [web(replicas=0), service()],
        [web(), service(selector={"app": "Web"})],
        [web(container=HTTP), service(ports=[{"port": 443, "targetPort": "https"}])],
    ],
)
def test_a_webhook_and_its_service_are_one_incident(objects):
    reference = {"namespace": "shop", "name": "web", "port": objects[1]["spec"]["ports"][0]["port"]}
    hook = {
        "name": "a.example.com",
        "clientConfig": {"service": reference},
        "rules": [{"resources": ["pods"]}],
    }
    hooks = make("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "web", webhooks=[hook])
    assert len(diagnose(objects, hooks, live=True).alerts) == 1


def test_a_workload_is_recognised_by_the_name_in_its_labels_or_in_the_selector():
    second = labelled(workload("web-v2", "shop"), {"app": "web", "version": "v2"})
    assert len(diagnose(second, service(selector={"app": "web", "version": "v1"})).alerts) == 1
    assert len(diagnose(labelled(web(), {"app": "storefront"}), service("shop")).alerts) == 1


def test_a_wrong_port_is_not_the_cause_while_the_pods_behind_it_are_down():
    down = web(ready=False, status=CRASHING)
    found = diagnose(down, service(), client("http://web:8080"), logs=log("connect ECONNREFUSED web:8080"))
    assert found.alerts == ["crash-loop Deployment/shop/web"]


def test_a_service_with_endpoints_is_judged_by_one_of_its_pods():
    labels = {"labels": {"kubernetes.io/service-name": "web"}}
    endpoints = [{"targetRef": {"kind": "Pod", "name": "web-5d8f-0"}}]
    slices = make(
        "discovery.k8s.io/v1", "EndpointSlice", "web-x", "shop", metadata=labels, endpoints=endpoints
    )
    for target, alerts in (("http", 0), ("web", 1)):
        objects = web(container=HTTP), service(ports=[{"port": 80, "targetPort": target}]), slices
        assert len(diagnose(*objects, live=True).alerts) == alerts
    assert diagnose(service(), slices, ingress(), workload("other", "shop")).alerts == []


def test_a_slice_that_lags_does_not_make_a_service_follow_its_whole_namespace():
    labels = {"labels": {"kubernetes.io/service-name": "web"}}
    endpoints = [{"targetRef": {"kind": "Pod", "name": name}} for name in ("gone", "web-5d8f-0")]
    slices = make(
        "discovery.k8s.io/v1", "EndpointSlice", "web-x", "shop", metadata=labels, endpoints=endpoints
    )
    dump = Dump(library().kinds.values())
    dump.add([web(container=HTTP), service(ports=[{"port": 80, "targetPort": "http"}]), slices])
    origin, reading = Origin("services", SERVICE.ref("web", "shop")), Reading()
    assert not evaluate(library(), origin, AsIfLive(dump, (), None), Tuning(), NOW, reading)
    assert ("Pod", "shop", "web-5d8f-0") in reading.keys and ("Pod", "shop") not in reading.keys


def test_reading_a_scaler_does_not_hide_its_own_failure():
    failing = scaler("keda.sh/v1alpha1", "ScaledObject")
    failing["status"] = {
        "conditions": [condition("Ready", False, "ScaledObjectCheckFailed", "error parsing")]
    }
    found = diagnose(web(replicas=0), service(), ingress(), failing)
    assert [alert.split()[1] for alert in found.alerts] == ["ScaledObject/shop/web"]
