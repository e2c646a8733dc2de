"""A rollout that finishes and then fails, and when that is not the release's fault."""

import pytest

from tests.support.deploys import HEALTHY, NEW, OLD, crashing, deployed
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, event, make, node, service, workload

DB = {"env": [{"name": "DB_HOST", "value": "db:5432"}]}
RUNNING = {"state": {"running": {"startedAt": ago(minutes=9)}}}
BETWEEN_CRASHES = crashing() | {"ready": True, "state": {"running": {"startedAt": ago(seconds=3)}}}
PANIC = "panic: assignment to entry in nil map"


def live(*objects, log=PANIC):
    return diagnose(*objects, logs={("shop", "web-h2-abcde", "web", True): log}, live=True)


def of_old_pod(reason, message, **more):
    return event(make("v1", "Pod", "web-h1-zzzzz", "shop"), reason, message, last=ago(minutes=11), **more)


def failed(times, first, last, message='secret "tls" not found', reason="FailedMount", volume="tls"):
    """From and until so many seconds before the rollout."""
    span = {"firstTimestamp": ago(seconds=600 + first), "lastTimestamp": ago(seconds=600 + last)}
    return (
        of_old_pod(reason, f'MountVolume.SetUp failed for volume "{volume}" : {message}', count=times) | span
    )


def migration():
    spec = {"template": {"spec": {"containers": [NEW]}}}
    status = {"succeeded": 1, "startTime": ago(minutes=12), "completionTime": ago(minutes=11)}
    return make("batch/v1", "Job", "web-migrate", "shop", spec=spec, status=status)


def managed_by_flux():
    objects = deployed()
    objects[0]["metadata"]["labels"] = {
        "kustomize.toolkit.fluxcd.io/name": "shop",
        "kustomize.toolkit.fluxcd.io/namespace": "flux-system",
    }
    return objects


def test_the_crash_stays_the_root_with_its_diff_and_a_high_risk_rollback():
    found = live(deployed())

    assert found.alerts == ["crash-loop Deployment/shop/web"]
    (plan,) = found.plans
    assert (plan.fix, plan.title, plan.risk) == ("roll-back-deployment", "Roll back to revision 1", "high")
    (change,) = found.only("crash-loop").changes
    assert (change.summary, change.manager, change.revision) == ("image web:1 → web:2", "kubectl-set", 2)


@pytest.mark.parametrize(
    "objects",
    [
        pytest.param(deployed(BETWEEN_CRASHES), id="ready between two crashes"),
        pytest.param(deployed(RUNNING, unready_at=ago(minutes=6)), id="was ready, and is no more"),
        pytest.param(deployed(crashing(40), at=ago(hours=3)), id="has crashed ever since, for hours"),
        pytest.param(deployed(old_at=ago(minutes=15)), id="the old one served for five minutes"),
        pytest.param(
            [deployed(), of_old_pod("Unhealthy", "Readiness probe failed", count=2)],
            id="an ordinary old start",
        ),
    ],
)
def test_a_rollback_is_offered(objects):
    found = live(objects)
    assert (len(found.alerts), found.steps) == (1, ["patch Deployment/shop/web"])


@pytest.mark.parametrize(
    "objects",
    [
        pytest.param(deployed(HEALTHY), id="it works"),
        pytest.param(deployed(RUNNING), id="a pod that is still starting"),
        pytest.param(deployed(crashing(900), at=ago(days=3)), id="deployed days ago"),
        pytest.param(deployed(at=ago(hours=3)), id="it worked for hours first"),
        pytest.param(
            deployed(new=OLD, annotations={"kubectl.kubernetes.io/restartedAt": ago(minutes=10)}),
            id="only restarted",
        ),
        pytest.param(
            [deployed(), of_old_pod("BackOff", "Back-off restarting")], id="the old one crashed too"
        ),
        pytest.param([deployed(), of_old_pod("Unhealthy", "failed", count=40)], id="the old one was unready"),
        pytest.param(deployed(old_at=ago(seconds=620)), id="the old one was replaced at once"),
        pytest.param(deployed(old_at=ago(minutes=5)), id="this is a rollback already"),
        pytest.param([deployed(), migration()], id="a migration ran"),
        pytest.param([deployed(), node("node-a", ready=False)], id="its node is down"),
        pytest.param(managed_by_flux(), id="Flux would revert it"),
    ],
)
def test_no_rollback_is_offered(objects):
    assert "roll-back-deployment" not in [plan.fix for plan in live(objects).plans]


@pytest.mark.parametrize(
    ("events", "offered"),
    [
        pytest.param([failed(3, 90, 88)], True, id="a Secret came two seconds late"),
        pytest.param([failed(4, 90, 86, volume=name) for name in "ab"], True, id="two came late"),
        pytest.param([failed(7, 300, 268)], True, id="half a minute late"),
        pytest.param([failed(2, 11, 10)], True, id="an ordinary start just before the rollout"),
        pytest.param([failed(1, 900, 900, "Multi-Attach", "FailedAttachVolume")], True, id="a disk was late"),
        pytest.param([failed(10, 300, 50)], False, id="the Secret never came"),
        pytest.param([failed(9, 240, 112)], False, id="between two slow tries"),
        pytest.param(
            [failed(3, 236, 234, "failed to sync secret cache"), failed(6, 232, 108)],
            False,
            id="between two slow tries, under another message",
        ),
        pytest.param([failed(3, 20, 18)], False, id="no time to serve afterwards"),
        pytest.param([failed(11, 300, -72)], False, id="into the rollout"),
        pytest.param(
            [failed(5, 300, 292, volume=name) for name in "abcde"],
            False,
            id="so many that the kubelet stopped recording",
        ),
        pytest.param([failed(4, 200, 196, "driver name not found")], False, id="a driver's call may hang"),
        pytest.param([failed(2, 300, 170, "DeadlineExceeded")], False, id="two calls that hung"),
        pytest.param(
            [failed(3, 600, 598), failed(11, 600, 228, "no such disk", "FailedAttachVolume")],
            False,
            id="the Secret came, and the disk did not",
        ),
    ],
)
def test_failed_volumes_count_against_the_old_revision_unless_it_got_over_them(events, offered):
    assert live(deployed(), events).steps == ["patch Deployment/shop/web"] * offered


@pytest.mark.parametrize(
    ("changed", "offered"),
    [
        pytest.param({}, True, id="only the image"),
        pytest.param({"volumes": [{"name": "tls", "emptyDir": {}}]}, False, id="the volume"),
        pytest.param({"containers": [NEW]}, False, id="the mount"),
        pytest.param({"serviceAccountName": "vault-reader"}, False, id="the account"),
    ],
)
def test_mount_failures_that_ended_prove_nothing_if_the_release_may_be_what_mended_them(changed, offered):
    mounts = {"volumeMounts": [{"name": "tls", "mountPath": "/tls"}]}
    objects = deployment, before, after, _ = deployed(new=NEW | mounts, old=OLD | mounts)
    for each in (deployment, before, after):
        spec = each["spec"]["template"]["spec"]
        spec["volumes"] = [{"name": "tls", "secret": {"secretName": "tls"}}]
        spec |= {} if each is before else changed

    assert live(objects, failed(7, 600, 568)).steps == ["patch Deployment/shop/web"] * offered


@pytest.mark.parametrize("log", ["dial tcp db:5432: connect: connection refused", "exiting"])
def test_no_rollback_while_its_database_is_down_though_the_deploy_is_told(log):
    database = [workload("db", "shop", kind="StatefulSet", ready=False), service("db", "shop", "db", 5432)]

    found = live(deployed(new=NEW | DB, old=OLD | DB), database, log=log)

    assert not found.plans
    assert [change.summary for change in found.only("crash-loop").changes] == ["image web:1 → web:2"]
