"""Pods that do not start, are refused or do not go away, and autoscalers."""

import pytest

from tests.support.diagnosing import diagnose
from tests.support.objects import ago, cluster_version, condition, event, make, namespace, node, workload

IMAGE = "registry.example.com/web:1"
NOT_READY = "0/3 nodes are available: 1 node(s) had untolerated taint {node.kubernetes.io/unreachable: }."
ANTI_AFFINITY = "0/3 nodes are available: 3 node(s) didn't match pod anti-affinity rules."


def waiting(reason, message="", name="web", **more):
    state = {"state": {"waiting": {"reason": reason, "message": message}}}
    objects = workload(name, "shop", ready=False, status=state, **more)
    objects[-1]["status"]["phase"] = "Pending"
    return objects


def pending(message, name="web", where="shop", since=None, reason="Unschedulable", **spec):
    objects = workload(name, where, ready=False)
    pod = objects[-1]
    pod["spec"] |= {"nodeName": "", **spec}
    pod["status"] = {
        "phase": "Pending",
        "conditions": [condition("PodScheduled", False, reason, message, since)],
    }
    return objects


def refused(message, name="web"):
    objects = workload(name, "shop", ready=False)[:2]
    for obj in objects:
        obj["status"] = {"conditions": [condition("ReplicaFailure", True, "FailedCreate", message)]}
    return objects


def terminating(name="db", deleted=None, **meta):
    objects = workload(name, "shop", kind="StatefulSet")
    leaving = {"deletionTimestamp": deleted or ago(hours=1), "deletionGracePeriodSeconds": 30}
    objects[-1]["metadata"] |= {**leaving, **meta}
    return objects


def autoscaler(reason, message, name="web"):
    spec = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}}
    status = {
        "conditions": [condition("AbleToScale", True), condition("ScalingActive", False, reason, message)]
    }
    return make("autoscaling/v2", "HorizontalPodAutoscaler", name, "shop", spec=spec, status=status)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("rpc error: code = NotFound desc = failed to resolve reference: not found", "no such image"),
        ("reading manifest 1 in registry.example.com/web: manifest unknown", "no such image"),
        ("failed to authorize: failed to fetch anonymous token: 401 Unauthorized", "wants credentials"),
        ("pull access denied, repository does not exist or may require authorization", "or it needs"),
        ("429 Too Many Requests - Server message: toomanyrequests", "rate limit"),
        ("failed to authorize: dial tcp: lookup auth.example.com: no such host", "registry is down"),
        ("received unexpected HTTP status: 503 Service Unavailable", "registry is down"),
        ("x509: certificate signed by unknown authority", "does not trust"),
        ("no match for platform in manifest: not found", "platform"),
        ("something new", "the pull fails"),
    ],
)
def test_the_registrys_answer_is_read_from_the_status_or_an_event(answer, words):
    backing_off = waiting("ImagePullBackOff", f'Back-off pulling image "{IMAGE}"')
    told = event(backing_off[-1], "Failed", f'Failed to pull image "{IMAGE}": {answer}')

    assert words in diagnose(backing_off, told).only("image-pull").summary
    assert words in diagnose(waiting("ErrImagePull", answer)).only("image-pull").summary


def test_an_images_name_is_not_taken_for_the_answer():
    found = diagnose(waiting("ImagePullBackOff", 'Back-off pulling image "example.com/access-denied:1"'))
    assert "no record" in found.only("image-pull").summary


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ('secret "db" not found', "Secret db"),
        ('configmaps "flags" not found', "ConfigMap flags"),
        ("couldn't find key password in Secret shop/db", "key password of Secret db"),
    ],
)
def test_what_is_missing_is_named(message, words):
    assert words in diagnose(waiting("CreateContainerConfigError", message)).only("config-missing").title


def test_a_root_image_is_not_missing_configuration():
    found = diagnose(
        waiting("CreateContainerConfigError", "container has runAsNonRoot and image will run as root")
    )
    assert found.alerts == ["container-not-created Deployment/shop/web"]


def test_a_failed_mount_counts_only_while_the_pod_waits_for_its_volumes():
    message = 'MountVolume.SetUp failed for volume "tls" : secret "web-tls" not found'
    creating, pulling = waiting("ContainerCreating"), waiting("ErrImagePull", "manifest unknown")

    assert diagnose(creating, event(creating[-1], "FailedMount", message)).codes == {"config-missing"}
    assert diagnose(pulling, event(pulling[-1], "FailedMount", message)).codes == {"image-pull"}
    stale = event(creating[-1], "FailedMount", message, last=ago(minutes=45))
    assert diagnose(creating, stale).codes == {"workload-unavailable"}


@pytest.mark.parametrize(
    ("message", "why"),
    [
        (
            "0/5 nodes are available: 2 node(s) had taint {dedicated: gpu}, that the pod didn't tolerate, "
            "3 Insufficient nvidia.com/gpu.",
            "not enough free nvidia.com/gpu and the taint dedicated: gpu is not tolerated",
        ),
        (
            "0/2 nodes are available: 2 Insufficient cpu. no new claims to deallocate, preemption: "
            "0/2 nodes are available: 2 No preemption victims found for incoming pod.",
            "not enough free cpu",
        ),
        (
            "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims. preemption: 0/3 nodes",
            "a volume claim is not bound",
        ),
        ("0/1 nodes are available: 1 node(s) were unschedulable.", "cordoned"),
        ("no nodes available to schedule pods", "the cluster has no nodes"),
        ("0/1 nodes are available: 1 gang is not complete.", "gang is not complete"),
    ],
)
def test_the_schedulers_reasons_in_plain_words(message, why):
    assert diagnose(pending(message)).only("unschedulable").summary.endswith(f": {why}.")


def test_nodes_and_claims_are_blamed_only_where_the_message_says_so():
    def blamed(message):
        objects = pending(message, volumes=[{"persistentVolumeClaim": {"claimName": "data"}}])
        found = diagnose(objects, node("node-a"), node("node-b", "Unknown"))
        return [ref.slashed for ref in found.only("unschedulable").blames]

    assert blamed(NOT_READY) == ["Node/node-b"]
    assert blamed("0/3 nodes are available: 1 node(s) had untolerated taint(s).") == ["Node/node-b"]
    assert blamed("pod has unbound immediate PersistentVolumeClaims") == ["PersistentVolumeClaim/shop/data"]
    assert blamed("0/3 nodes are available: 3 Insufficient memory.") == []


def test_pods_that_are_meant_to_wait_do_not_alert():
    assert not diagnose(pending("blocked by scheduling gates", reason="SchedulingGated")).codes
    assert not diagnose(pending("0/3 nodes are available: 3 Insufficient cpu.", priority=-10)).alerts


def test_a_pod_may_wait_out_its_predecessors_grace_period():
    old = workload("web", "shop")[-1]
    old["metadata"] |= {"name": "web-5d8f-old", "deletionTimestamp": ago(minutes=-20)}

    assert not diagnose(pending(ANTI_AFFINITY), old).alerts
    assert diagnose(pending(ANTI_AFFINITY)).alerts == ["unschedulable Deployment/shop/web"]


def test_openshifts_own_pods_get_longer_during_an_upgrade():
    objects = pending(ANTI_AFFINITY, where="openshift-console", since=ago(minutes=20))

    assert diagnose(objects, cluster_version()).alerts
    assert not diagnose(objects, cluster_version(upgrading_since=ago(minutes=40))).alerts


def test_the_scc_that_matters_is_not_buried():
    unusable = ", ".join(
        f'provider "scc-{n}": Forbidden: not usable by user or serviceaccount' for n in range(12)
    )
    message = (
        f"unable to validate against any security context constraint: [{unusable}, runAsUser: Invalid: 0]"
    )
    assert "[runAsUser: Invalid: 0]" in diagnose(refused(message)).only("pods-refused").evidence[0]


def test_a_refusal_in_an_event_stands_only_while_pods_are_lacking():
    whole = workload("db", "shop", kind="StatefulSet")
    told = event(
        whole[0], "FailedCreate", "create Pod db-0 failed error: exceeded quota: compute, requested: cpu=1"
    )
    short = {**whole[0], "status": {"replicas": 0}}

    assert not diagnose(whole, told).codes
    assert diagnose(short, told).alerts == ["pods-refused StatefulSet/shop/db"]


def test_a_webhook_that_blocks_its_own_pods_stays_the_root():
    hook = {"name": "check.example.com", "clientConfig": {"service": {"namespace": "shop", "name": "web"}}}
    found = diagnose(
        refused('failed calling webhook "check.example.com": no endpoints available for service "web"'),
        make("v1", "Service", "web", "shop", spec={"selector": {"app": "web"}, "ports": [{"port": 443}]}),
        make("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "check", webhooks=[hook]),
        live=True,
    )
    assert found.alerts == ["webhook-unreachable ValidatingWebhookConfiguration/check"]
    assert "pods-refused" in found.codes


def test_a_terminating_pod_blames_its_dead_node_and_is_never_deleted():
    found = diagnose(terminating(), node("node-a", "Unknown"))

    assert [ref.slashed for ref in found.only("pod-stuck-terminating").blames] == ["Node/node-a"]
    assert not found.steps


def test_a_stuck_namespace_speaks_for_its_own_pods():
    found = diagnose(terminating(), node("node-a"), namespace("shop", deleted=ago(hours=1)))
    assert found.alerts == ["namespace-stuck Namespace/shop"]


@pytest.mark.parametrize(
    ("reason", "message", "blamed"),
    [
        ("FailedGetResourceMetric", "unable to handle the request", ["v1beta1.metrics.k8s.io"]),
        ("FailedGetExternalMetric", "unable to fetch metrics", ["v1beta1.external.metrics.k8s.io"]),
        ("FailedGetPodsMetric", "", ["v1beta1.custom.metrics.k8s.io", "v1beta2.custom.metrics.k8s.io"]),
        (
            "FailedGetResourceMetric",
            "did not receive metrics for any ready pods",
            ["v1beta1.metrics.k8s.io", "web"],
        ),
        ("FailedGetResourceMetric", "missing request for cpu", []),
    ],
)
def test_an_autoscaler_blames_the_api_that_serves_its_metric(reason, message, blamed):
    finding = diagnose(autoscaler(reason, message)).only("autoscaler-without-metrics")
    assert {ref.name for ref in finding.blames} == set(blamed)


def test_a_registry_that_fails_several_workloads_is_their_root():
    down = 'failed to resolve reference "x": unexpected status: 502 Bad Gateway'
    victims = [waiting("ErrImagePull", down, name) for name in ("web", "cart")]
    typo = waiting("ErrImagePull", "manifest unknown", "mail")

    found = diagnose(victims, typo)

    assert sorted(found.alerts) == [
        "image-pull Deployment/shop/mail",
        "registry-failing External/registry.example.com",
    ]
    [incident] = (each for each in found.report.as_json()["incidents"] if each["code"] != "image-pull")
    assert incident["subject"] == {"kind": "External", "namespace": None, "name": "registry.example.com"}
    assert [effect["link"] for effect in incident["effects"] if effect["code"] == "image-pull"] == [
        "It pulls from registry.example.com, and gets the same answer."
    ] * 2
    assert diagnose(victims[0]).alerts == ["image-pull Deployment/shop/web"]


def test_a_pod_that_waits_for_room_is_not_the_cause_of_its_siblings_crash():
    backing_off = {"restartCount": 9, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    objects = workload("web", "shop", ready=False, status=backing_off)
    sibling = pending("0/3 nodes are available: 3 Insufficient cpu.")[-1]
    sibling["metadata"] |= {"name": "web-5d8f-1", "uid": "sibling"}

    assert sorted(diagnose(objects, sibling).alerts) == [
        "crash-loop Deployment/shop/web",
        "unschedulable Deployment/shop/web",
    ]


def test_pods_that_one_kubelet_fails_to_stop_with_one_error_are_one_incident():
    said = 'error killing pod: failed to destroy network for sandbox "{}": failed to find plugin "bridge"'
    first, second = terminating("db"), terminating("cache")
    failed = event(first[-1], "FailedKillPod", said.format("04fa4089ee5661c8"))
    alike = event(second[-1], "FailedKillPod", said.format("b6dc06b3b4d2e60c"))
    other = event(second[-1], "FailedKillPod", "error killing pod: context deadline exceeded")

    found = diagnose(first, second, failed, alike)
    assert len(found.alerts) == 1
    assert "the network plugin fails to take down its network" in found.text
    assert len(diagnose(first, second, failed, other).alerts) == 2
