from datetime import timedelta

import pytest

from bot.model.kinds import NODE
from bot.model.tuning import Tuning
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, condition, make, node, workload

CRASHING = {
    "restartCount": 9,
    "state": {"waiting": {"reason": "CrashLoopBackOff"}},
    "lastState": {"terminated": {"exitCode": 1, "finishedAt": ago(minutes=2)}},
}


def complaining(message, name="node-a"):
    ready = condition("Ready", False, "KubeletNotReady", message)
    return make("v1", "Node", name, status={"conditions": [ready]})


def draining(**metadata):
    return {**node("node-a"), "spec": {"unschedulable": True}, "metadata": {"name": "node-a", **metadata}}


def budget(name="web", allowed=0, healthy=2, desired=2, expected=2, **spec):
    status = {
        "disruptionsAllowed": allowed,
        "currentHealthy": healthy,
        "desiredHealthy": desired,
        "expectedPods": expected,
    }
    spec = {"minAvailable": desired, "selector": {"matchLabels": {"app": "web"}}, **spec}
    return make("policy/v1", "PodDisruptionBudget", name, "shop", spec=spec, status=status)


def serving_request(name, node_name, request="", **age):
    spec = {
        "signerName": "kubernetes.io/kubelet-serving",
        "username": f"system:node:{node_name}",
        "request": request,
    }
    metadata = {"creationTimestamp": ago(**age)}
    return make("certificates.k8s.io/v1", "CertificateSigningRequest", name, metadata=metadata, spec=spec)


@pytest.mark.parametrize(
    ("message", "meaning"),
    [
        ("PLEG is not healthy: pleg was last seen active 9m ago; threshold is 3m0s", "too slow"),
        (
            "[container runtime is down, PLEG is not healthy: pleg has yet to be successful]",
            "runtime is down",
        ),
        ("runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady", "network plugin"),
        ("node is shutting down", "shutting down"),
        ("something new", "reports a fault"),
    ],
)
def test_the_kubelets_complaint_is_explained(message, meaning):
    finding = diagnose(complaining(message)).only("node-not-ready")
    assert meaning in finding.summary
    assert message in finding.evidence[0]


def test_a_node_without_conditions_is_not_judged():
    assert diagnose(make("v1", "Node", "node-a")).codes == set()


def test_a_failing_network_plugin_is_named():
    plugin = workload("calico-node", "kube-system", kind="DaemonSet", ready=False, status=CRASHING)
    found = diagnose(complaining("cni plugin not initialized"), plugin)
    assert len(found.alerts) == 1
    assert "calico-node-0" in found.only("node-not-ready").evidence[1]


def test_an_outage_is_one_incident_apart_from_a_node_long_dead():
    outage = [node(f"n{number:03}", "Unknown", ago(minutes=20)) for number in range(200)]
    found = diagnose(outage, node("forgotten", "Unknown", ago(days=3)))
    assert found.alerts == ["node-not-ready Node/n000", "node-not-ready Node/forgotten"]
    assert "200 nodes are not ready" in found.text


def test_a_workload_does_not_alert_before_its_node():
    objects = node("node-a", "Unknown", ago(minutes=1)), workload("web", "shop", ready=False)
    assert diagnose(*objects).alerts == []
    assert diagnose(*objects, tuning=Tuning(hold=timedelta(seconds=1))).alerts == [
        "node-not-ready Node/node-a"
    ]


def test_replaced_pods_are_only_a_note_and_daemons_not_even_that():
    web = workload("web", "shop")
    web[-1]["metadata"]["deletionTimestamp"] = ago(minutes=50)
    found = diagnose(node("node-a", "Unknown"), web, workload("logs", "ops", kind="DaemonSet", ready=False))
    assert found.only("workload-on-lost-node").severity == "info"


def test_a_crash_on_a_healthy_node_is_not_put_down_to_the_dead_one():
    web = workload("web", "shop", replicas=2, ready=False)
    web[-1]["spec"]["nodeName"] = "node-b"
    web[-1]["status"]["containerStatuses"][0].update(CRASHING)
    found = diagnose(node("node-a", "Unknown"), node("node-b"), web)
    assert sorted(found.alerts) == ["crash-loop Deployment/shop/web", "node-not-ready Node/node-a"]


def test_a_spent_budget_is_harmless_without_a_drain():
    assert diagnose(node("node-a"), workload("web", "shop", replicas=2), budget()).codes == set()


def test_a_declared_drain_counts_while_other_pods_remain():
    marked = draining(
        annotations={"machineconfiguration.openshift.io/desiredDrain": "drain-rendered-worker-2b"}
    )
    found = diagnose(marked, workload("web", "shop", replicas=2), workload("other", "shop"), budget())
    assert found.alerts == ["drain-blocked PodDisruptionBudget/shop/web"]


def test_crashing_pods_that_spend_the_budget_are_the_root():
    web = workload("web", "shop", replicas=2, ready=False, status=CRASHING)
    found = diagnose(draining(), web, budget(healthy=0, desired=1))
    assert found.alerts == ["crash-loop Deployment/shop/web"]
    assert "drain-blocked" in found.codes


def test_unready_pods_that_may_always_be_evicted_block_nothing():
    lenient = budget(healthy=0, desired=1, unhealthyPodEvictionPolicy="AlwaysAllow")
    assert "drain-blocked" not in diagnose(draining(), workload("web", "shop", ready=False), lenient).codes


def test_two_budgets_on_one_pod_block_whatever_they_allow():
    found = diagnose(draining(), workload("web", "shop"), budget("a", allowed=1), budget("b", allowed=1))
    assert "a and b select the same pod" in found.only("drain-blocked").summary


def test_the_subject_outlives_each_request():
    first = diagnose(node("node-a"), serving_request("csr-a", "node-a", minutes=40), live=True)
    later = diagnose(node("node-a"), serving_request("csr-b", "node-a", minutes=25), live=True)
    assert first.alerts == later.alerts == ["node-csr-pending CertificateSigningRequest/kubelet-serving"]


def test_a_request_that_a_ready_node_has_stopped_repeating_is_ignored():
    assert diagnose(node("node-a"), serving_request("csr-a", "node-a", hours=3), live=True).codes == set()


def test_nobody_is_called_a_stranger_while_nodes_cannot_be_seen():
    request = serving_request("csr-a", "node-z", minutes=40)
    assert diagnose(request, live=True).codes == {"node-csr-unknown"}
    assert diagnose(request, live=True, blind=[NODE]).codes == {"node-csr-pending"}


@pytest.mark.parametrize("garbled", ["not base64!", "é", "AAAA"])
def test_a_garbled_request_goes_by_its_requester(garbled):
    found = diagnose(node("node-a"), serving_request("csr-a", "node-a", garbled, minutes=40))
    assert found.codes == {"node-csr-pending"}
