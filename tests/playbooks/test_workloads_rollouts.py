"""Stuck rollouts, and when a rollback is safe."""

import copy
from datetime import timedelta

import pytest

from bot.model import checks
from bot.model.tuning import Tuning
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, condition, event, make, node, owned_by, workload

OLD = {"name": "web", "image": "registry.example.com/web:1"}
NEW = {"name": "web", "image": "registry.example.com/web:2"}
RUNNING = {"state": {"running": {"startedAt": ago(minutes=29)}}}
ROLLED_BACK = ["patch Deployment/shop/web"]


def waits(reason, message=""):
    return {"state": {"waiting": {"reason": reason, "message": message}}}


NO_TAG = waits("ErrImagePull", "manifest unknown")
CRASHING = {**waits("CrashLoopBackOff"), "restartCount": 6, "lastState": {"terminated": {"exitCode": 1}}}


def template(container, **labels):
    return {"metadata": {"labels": {"app": "web", **labels}}, "spec": {"containers": [container]}}


def revision(deployment, number, container, status, created):
    """A ReplicaSet, with one pod unless `status` is None."""
    hashed, pods = {"pod-template-hash": f"h{number}"}, int(status is not None)
    ready = bool(status and status.get("ready"))
    meta = {"creationTimestamp": created, "labels": {"app": "web", **hashed}}
    numbered = {"annotations": {"deployment.kubernetes.io/revision": str(number)}}
    replica_set = make(
        "apps/v1",
        "ReplicaSet",
        f"web-h{number}",
        "shop",
        metadata={**meta, **numbered, "ownerReferences": owned_by(deployment)},
        spec={"replicas": pods, "template": template(container, **hashed)},
        status={"replicas": pods, "readyReplicas": int(ready)},
    )
    pod = make(
        "v1",
        "Pod",
        f"web-h{number}-a",
        "shop",
        metadata={**meta, "ownerReferences": owned_by(replica_set)},
        spec={"containers": [container], "nodeName": "node-a"},
        status={
            "phase": "Running",
            "conditions": [condition("Ready", ready, since=created)],
            "containerStatuses": [{"name": "web", **(status or {})}],
        },
    )
    return [replica_set, pod][: 1 + pods]


def rollout(status, new=NEW, old=OLD, *, old_status=RUNNING | {"ready": True}, timed_out=True, **meta):
    """The Deployment, the old ReplicaSet and its pod, then the new ones."""
    progress = (False, "ProgressDeadlineExceeded") if timed_out else (True, "ReplicaSetUpdated")
    serving = int(bool(old_status and old_status.get("ready")))
    deployment = make(
        "apps/v1",
        "Deployment",
        "web",
        "shop",
        metadata={"generation": 2, **meta},
        spec={"replicas": 1, "selector": {"matchLabels": {"app": "web"}}, "template": template(new)},
        status={
            "observedGeneration": 2,
            "replicas": 2 if old_status else 1,
            "updatedReplicas": 1,
            "readyReplicas": serving,
            "conditions": [condition("Progressing", *progress, since=ago(minutes=20))],
        },
    )
    before = revision(deployment, 1, old, old_status, ago(days=2))
    return copy.deepcopy([deployment, *before, *revision(deployment, 2, new, status, ago(minutes=30))])


def pod_by_pod(kind, status, began, revision="r2", **spec):
    objects = workload("db", "shop", kind=kind, replicas=2, generation=2)
    objects[0]["spec"] |= spec
    objects[0]["status"] |= {"observedGeneration": 2, **status}
    last = objects[-1]
    last["metadata"]["creationTimestamp"] = began
    last["metadata"]["labels"]["controller-revision-hash"] = revision
    last["status"]["conditions"] = [condition("Ready", False, since=began)]
    last["status"]["containerStatuses"][0]["ready"] = False
    return objects


HALF_WAY = {"currentRevision": "r1", "updateRevision": "r2", "updatedReplicas": 1, "readyReplicas": 1}


def test_the_rollback_restores_the_old_template_without_its_hash():
    found = diagnose(rollout(NO_TAG))

    (plan,) = found.plans
    (change,) = plan.steps[0].changes
    assert (change.path, change.before, change.after) == ("/spec/template", template(NEW), template(OLD))
    assert (plan.risk, plan.undoable) == ("low", True)
    assert found.alerts == ["image-pull Deployment/shop/web"]


def test_the_plan_is_the_same_before_and_after_the_deadline():
    early = diagnose(rollout(waits("ImagePullBackOff"), timed_out=False), live=True)
    assert early.plans[0].hash == diagnose(rollout(NO_TAG), live=True).plans[0].hash


def test_a_crash_stays_the_root_and_its_rollback_is_high_risk():
    found = diagnose(rollout(CRASHING))

    assert found.alerts == ["crash-loop Deployment/shop/web"]
    assert [plan.risk for plan in found.plans] == ["high"]


def test_a_slow_rollout_is_left_to_its_deadline_whatever_the_hold():
    assert not diagnose(rollout(RUNNING, timed_out=False), tuning=Tuning(hold=timedelta(seconds=1))).codes


def secret(key):
    return {"env": [{"name": "DB", "valueFrom": {"secretKeyRef": {"name": "db", "key": key}}}]}


NO_KEY = waits("CreateContainerConfigError", "couldn't find key url in Secret shop/db")
NO_SECRET = waits("CreateContainerConfigError", 'secret "db" not found')
UNREACHABLE = waits("ErrImagePull", "dial tcp: i/o timeout")


@pytest.mark.parametrize(
    "objects",
    [
        pytest.param(rollout(NO_KEY, NEW | secret("url"), OLD | secret("dsn")), id="a new key"),
        pytest.param(rollout(NO_SECRET, NEW | secret("url")), id="a new Secret"),
        pytest.param(rollout(UNREACHABLE, OLD | {"image": "regstry.example.com/web:1"}), id="a new registry"),
        pytest.param(rollout(RUNNING), id="never ready"),
        pytest.param(rollout(NO_TAG, labels={"app.kubernetes.io/managed-by": "Helm"}), id="Helm"),
    ],
)
def test_a_rollback_is_offered_for(objects):
    assert diagnose(objects).steps == ROLLED_BACK


@pytest.mark.parametrize(
    ("objects", "why"),
    [
        (rollout(UNREACHABLE), "could fail the same way"),
        (rollout(waits("ErrImagePull", "toomanyrequests")), "could fail the same way"),
        (rollout(waits("ErrImagePull", "401 Unauthorized")), "could fail the same way"),
        (rollout(NO_SECRET, NEW | secret("url"), OLD | secret("url")), "could fail the same way"),
        (rollout(CRASHING, OLD), "could fail the same way"),
        (rollout(NO_TAG, old_status=CRASHING), "shown to have been healthy"),
        (rollout(NO_TAG, old_status=None), "shown to have been healthy"),
        (rollout(RUNNING | {"ready": True}), "pods that work"),
        (rollout(NO_TAG, labels={"kustomize.toolkit.fluxcd.io/name": "apps"}), "Flux"),
        (rollout(NO_TAG, annotations={"image.openshift.io/triggers": "[]"}), "image trigger"),
        ([*rollout(RUNNING), node("node-a", "Unknown")], "could fail the same way"),
    ],
)
def test_no_rollback_is_offered_when(objects, why):
    found = diagnose(objects)

    assert not found.steps
    assert why in found.only("rollout-stuck").no_fix


def test_an_old_pod_between_two_crashes_is_not_healthy():
    flapping = {"ready": True, "restartCount": 2, "state": {"running": {"startedAt": ago(minutes=3)}}}
    assert not diagnose(rollout(NO_TAG, old_status=flapping)).steps


def test_after_two_bad_releases_it_goes_back_to_the_one_that_serves():
    objects = rollout(NO_TAG)
    objects[3]["metadata"]["annotations"]["deployment.kubernetes.io/revision"] = "4"
    between = revision(objects[0], 3, OLD | {"image": "registry.example.com/web:typo"}, None, ago(hours=1))

    assert [plan.title for plan in diagnose(objects, between).plans] == ["Roll back to revision 1"]


@pytest.mark.parametrize(("lost", "steps"), [(ago(minutes=30), ROLLED_BACK), (ago(hours=5), [])])
def test_recreate_counts_as_healthy_only_if_it_served_until_the_rollout(lost, steps):
    objects = rollout(NO_TAG, old_status=None)
    objects[0]["status"]["conditions"].append(condition("Available", False, since=lost))

    assert diagnose(objects).steps == steps


@pytest.mark.parametrize(("memory", "steps"), [("500Gi", ROLLED_BACK), ("1Gi", [])])
def test_a_full_cluster_is_the_revisions_fault_only_if_it_asks_for_more(memory, steps):
    def asks(amount):
        return {"resources": {"requests": {"memory": amount}}}

    objects = rollout({}, NEW | asks(memory), OLD | asks("1Gi"))
    full = condition(
        "PodScheduled", False, "Unschedulable", "0/3 nodes are available: 3 Insufficient memory."
    )
    objects[-1]["spec"]["nodeName"] = ""
    objects[-1]["status"] = {"phase": "Pending", "conditions": [full]}

    assert diagnose(objects).steps == steps


def test_nothing_is_offered_without_the_whole_templates():
    def answer(check):
        return checks.Unknown("forbidden") if isinstance(check, checks.Fetch) else None

    assert "cannot read" in diagnose(rollout(NO_TAG), live=True, answer=answer).only("rollout-stuck").no_fix


def test_a_stateful_set_quotes_what_its_pod_waits_for():
    objects = pod_by_pod("StatefulSet", HALF_WAY, ago(hours=1))
    found = diagnose(objects, event(objects[-1], "Unhealthy", "Readiness probe failed: statuscode: 503"))

    assert "statuscode: 503" in found.only("rollout-stuck").evidence[0]


def test_a_stateful_set_that_was_reverted_still_waits_for_its_broken_pod():
    found = diagnose(pod_by_pod("StatefulSet", HALF_WAY | {"updateRevision": "r1"}, ago(hours=1)))
    assert "delete that pod" in found.only("rollout-stuck").advice


@pytest.mark.parametrize("strategy", [{"type": "OnDelete"}, {"rollingUpdate": {"partition": 1}}])
def test_an_update_that_is_held_on_purpose_is_not_stuck(strategy):
    assert (
        "rollout-stuck"
        not in diagnose(
            pod_by_pod("StatefulSet", HALF_WAY, ago(hours=1), "r1", updateStrategy=strategy)
        ).codes
    )


def test_no_rollback_while_the_registry_fails_others():
    objects = rollout(waits("ImagePullBackOff", 'Back-off pulling image "registry.example.com/web:2"'))
    other = workload(
        "cart", "shop", ready=False, status=waits("ErrImagePull", "unexpected status: 502 Bad Gateway")
    )
    assert diagnose(objects).steps == ROLLED_BACK

    found = diagnose(objects, other)
    assert (found.alerts, found.steps) == (["registry-failing External/registry.example.com"], [])


def test_a_probe_that_cannot_pass_need_not_sit_out_the_deadline():
    probed = {**NEW, "readinessProbe": {"httpGet": {"port": 8080}}}
    objects = rollout(RUNNING, probed, timed_out=False)
    answer = "Readiness probe failed: HTTP probe failed with statuscode: {}"

    assert not diagnose(objects, event(objects[-1], "Unhealthy", answer.format(503))).alerts
    stuck = diagnose(objects, event(objects[-1], "Unhealthy", answer.format(404))).only("rollout-stuck")
    assert "cannot pass" in stuck.summary
