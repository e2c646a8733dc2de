"""A plan that interrupts service or loses data is high risk, and says what is lost."""

import pytest

from bot.diagnosis.interface import Write
from bot.model.kinds import POD
from bot.model.plans import Change, evict
from tests.support.objects import condition
from tests.support.proposing import propose
from tests.support.replacing import NEW_IMAGE, RECREATE, assert_judged, evicted, patched, rolling, web


def assert_loses(finding, words):
    (plan,) = finding.plans
    if words:
        assert (plan.risk, [words in loss for loss in plan.losses]) == ("high", [True])
        assert plan.losses[0] in plan.notes
    else:
        assert (plan.risk, plan.losses) == ("low", ())


def updating(**settings):
    return {"updateStrategy": {"rollingUpdate": settings}}


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        (web(), None),
        (web(RECREATE), "Interrupts Deployment shop/web. Its only pod"),
        (web(RECREATE, replicas=3), "All its pods"),
        (web(rolling(maxUnavailable=1)), "only pod"),
        (web(rolling(maxSurge=0)), "only pod"),
        (web(rolling(maxUnavailable="100%"), replicas=5), "All its pods"),
        (web(rolling(maxUnavailable="99%"), replicas=5), None),
        (web(kind="StatefulSet"), "only pod"),
        (web(kind="StatefulSet", replicas=2), None),
        (web(updating(maxUnavailable=2), kind="StatefulSet", replicas=2), "All its pods"),
        (web({"updateStrategy": {"type": "OnDelete"}}, kind="StatefulSet"), None),
        (web(kind="DaemonSet"), "only pod"),
        (web(kind="DaemonSet", replicas=3), None),
        (web(updating(maxSurge=1, maxUnavailable=0), kind="DaemonSet"), None),
    ],
)
def test_a_rollout_interrupts_only_if_it_stops_every_pod_first(objects, words):
    assert_loses(patched(objects), words)


def test_evicting_a_workloads_only_pod_interrupts_it():
    assert_loses(evicted(web()), "Interrupts Deployment shop/web")
    assert_loses(evicted(web(replicas=2)), None)
    assert_loses(evicted(web()[-1], live=False), "only pod")


@pytest.mark.parametrize(("name", "words"), [("web-5d8f-0", "too few other pods"), ("web-5d8f-1", None)])
def test_evicting_the_only_ready_pod_may_interrupt(name, words):
    objects = web(replicas=2, ready=False)
    objects[2]["status"]["conditions"] = [condition("Ready", True)]
    finding = propose(lambda view: [evict(view.get(POD, name, "shop"))], [Write("evict", POD)], objects)
    assert_loses(finding, words)


@pytest.mark.parametrize(("replicas", "words"), [(0, "Stops every pod"), (1, None)])
def test_scaling_to_zero_interrupts(replicas, words):
    assert_loses(patched(web(replicas=2), changes=[Change("/spec/replicas", 2, replicas)]), words)


def test_the_risk_does_not_follow_readiness():
    backing_off = {"restartCount": 4, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    up, down = patched(web(RECREATE)), patched(web(RECREATE, ready=False, status=backing_off))
    assert up.plans[0].hash == down.plans[0].hash


def mounting(name, path, *, source=None, read_only=False, container=None, replicas=2, **more):
    mount = {"name": name, "mountPath": path, "readOnly": read_only}
    return web(
        pod={"volumes": [{"name": name, **(source or {"emptyDir": {}})}]},
        container={"volumeMounts": [mount], **(container or {})},
        replicas=replicas,
        **more,
    )


DISPOSABLE = {"annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes": "a,work"}}


@pytest.mark.parametrize("plan", [patched, evicted])
@pytest.mark.parametrize(
    ("objects", "lost"),
    [
        (mounting("etcd", "/var/run/etcd"), "etcd"),
        (mounting("work", "/srv/app"), "work"),
        (mounting("cache", "/data"), "cache"),
        (mounting("inbox", "/inbox", source={"emptyDir": {"medium": "Memory"}}), "inbox"),
        (mounting("index", "/index", source={"ephemeral": {"volumeClaimTemplate": {}}}), "index"),
        (mounting("tmp", "/tmp", container={"args": ["--data-dir", "/tmp/kv"]}), "tmp"),
        (
            mounting("tmp", "/tmp", container={"env": [{"name": "DB_URL", "value": "sqlite:////tmp/a"}]}),
            "tmp",
        ),
        (mounting("tmp-dir", "/tmp", container={"args": ["--cert-dir=/tmp", "--data-dir=/tmp2"]}), None),
        (mounting("kafka-logs", "/tmp/logs"), "kafka-logs"),
        (mounting("redis-conf", "/data"), "redis-conf"),
        (mounting("redis-conf", "/etc/redis"), None),
        (mounting("mongodb-socket", "/var/run/mongodb"), None),
        (mounting("temp-vol", "/tmp"), None),
        (mounting("volume-serving-cert", "/var/run/serving-cert"), None),
        (mounting("empty-dir", "/var/cache/nginx"), None),
        (mounting("dshm", "/dev/shm"), None),
        (mounting("istio-data", "/var/lib/istio/data"), None),
        (mounting("model-data", "/data", read_only=True), None),
        (mounting("work", "/srv/app", marks=DISPOSABLE), None),
        (mounting("data", "/data", source={"persistentVolumeClaim": {"claimName": "data"}}), None),
    ],
)
def test_a_short_lived_volume_holds_state_unless_shown_to_be_scratch(plan, objects, lost):
    assert_loses(plan(objects), lost and f"volume {lost} of Deployment shop/web is lost")


def test_pods_that_never_started_have_nothing_to_lose():
    pulling = {"state": {"waiting": {"reason": "ImagePullBackOff"}}}
    objects = mounting("data", "/data", spec=RECREATE, ready=False, status=pulling)
    assert_loses(patched(objects, changes=[NEW_IMAGE]), None)


@pytest.mark.parametrize(
    ("where", "key", "value", "stays"),
    [
        ("annotations", "cluster-autoscaler.kubernetes.io/safe-to-evict", "false", True),
        ("annotations", "cluster-autoscaler.kubernetes.io/safe-to-evict", "true", False),
        ("annotations", "cluster-autoscaler.kubernetes.io/safe-to-evict", "on-completion", True),
        ("annotations", "karpenter.sh/do-not-disrupt", "true", True),
        ("annotations", "karpenter.sh/do-not-disrupt", "false", False),
        ("annotations", "karpenter.sh/do-not-evict", "true", True),
        ("annotations", "descheduler.alpha.kubernetes.io/prefer-no-eviction", "", True),
        ("annotations", "descheduler.alpha.kubernetes.io/evict", "true", False),
        ("labels", "spotinst.io/restrict-scale-down", "true", True),
    ],
)
def test_a_pod_that_is_marked_to_stay_is_not_evicted(where, key, value, stays):
    objects = web(replicas=2)
    objects[-1]["metadata"].setdefault(where, {})[key] = value
    assert_judged(evicted(objects), stays and f"web-5d8f-1 is marked as not safe to evict ({key})")


def test_rolling_pods_that_are_marked_to_stay_is_high_risk():
    marks = {"annotations": {"karpenter.sh/do-not-disrupt": "true"}}
    assert_loses(patched(web(marks=marks)), "not safe to evict")
