from tests.support.diagnosing import diagnose
from tests.support.objects import ago, condition, make, namespace, service, workload

API = "servicecatalog.k8s.io/v1beta1"
FINALIZER = "kubernetes-incubator/service-catalog"
BROKER_IS_ROOT = ["catalog-broker-not-ready ClusterServiceBroker/queues"]


def broker(ready, name="queues"):
    spec = {"url": f"https://{name}.brokers.svc.cluster.local"}
    return make(
        API, "ClusterServiceBroker", name, spec=spec, status={"conditions": [condition("Ready", ready)]}
    )


def instance(*conditions, **metadata):
    spec, status = {"clusterServiceClassExternalName": "queue"}, {"conditions": list(conditions)}
    return make(API, "ServiceInstance", "jobs", "shop", metadata=metadata, spec=spec, status=status)


def test_the_brokers_crashing_pod_is_the_root():
    crashing = {
        "restartCount": 9,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": {"exitCode": 1, "finishedAt": ago(minutes=2)}},
    }
    backend = (
        workload("queues", "brokers", ready=False, status=crashing),
        service("queues", "brokers", "queues"),
    )
    assert diagnose(broker(False), *backend).alerts == ["crash-loop Deployment/brokers/queues"]


def test_without_classes_only_a_lone_broker_is_blamed():
    orphan = instance(condition("Ready", False, "ReferencesNonexistentServiceClass"))
    assert diagnose(broker(False), orphan).alerts == BROKER_IS_ROOT
    assert len(diagnose(broker(False), broker(True, "other"), orphan).alerts) == 2


def test_the_message_can_name_the_broker():
    message = 'Error provisioning ServiceInstance at ClusterServiceBroker "queues": timeout'
    failing = instance(condition("Ready", False, "ErrorCallingProvision", message))
    assert diagnose(broker(False), broker(True, "other"), failing).alerts == BROKER_IS_ROOT


def test_a_refused_request_is_not_the_brokers_outage():
    refused = instance(condition("Failed", True, "ClusterServiceBrokerReturnedFailure", "Status: 400"))
    assert len(diagnose(broker(False), refused).alerts) == 2


def test_a_broker_that_answers_with_a_network_error_of_its_own_is_reachable():
    message = "Status: 500; Description: dial tcp 192.0.2.9:5432: connection refused"
    found = diagnose(broker(True), instance(condition("Ready", False, "ProvisionCallFailed", message)))
    assert found.codes == {"catalog-instance-not-ready"}


def test_an_operation_that_never_ends_alerts():
    stalled = instance(condition("Ready", False, "Provisioning", since=ago(hours=5)))
    assert diagnose(broker(True), stalled).alerts == ["catalog-instance-not-ready ServiceInstance/shop/jobs"]


def test_a_namespace_held_by_an_instance_joins_the_broker():
    remaining = f"Some content in the namespace has finalizers remaining: {FINALIZER} in 1 resource instances"
    held = condition("NamespaceFinalizersRemaining", True, "SomeFinalizersRemain", remaining)
    failing = condition("Ready", "Unknown", "DeprovisionCallFailed", "connection refused")
    leaving = instance(failing, deletionTimestamp=ago(hours=1), finalizers=[FINALIZER])
    found = diagnose(broker(False), leaving, namespace("shop", held, deleted=ago(hours=1)))
    assert found.alerts == BROKER_IS_ROOT
    assert "namespace-stuck" in found.codes


def test_an_unavailable_api_is_a_gap_and_not_a_recovery():
    spec = {
        "group": "servicecatalog.k8s.io",
        "version": "v1beta1",
        "service": {"namespace": "c", "name": "api"},
    }
    status = {"conditions": [condition("Available", False, "MissingEndpoints", since=ago(seconds=10))]}
    api = make(
        "apiregistration.k8s.io/v1", "APIService", "v1beta1.servicecatalog.k8s.io", spec=spec, status=status
    )
    found = diagnose(api, broker(False), live=True)
    assert found.alerts == []
    assert any("its API is unavailable" in gap for gap in found.gaps)
