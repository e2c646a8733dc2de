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


@pytest.mark.parametrize("log", ["dial tcp db:5432: connect: connection refused", "exiting"])
def test_no_rollback_while_its_database_is_down_though_the_deploy_is_told(log):
    database = [workload("db", "shop", kind="StatefulSet", ready=False), service("db", "shop", "db", 5432)]

    found = live(deployed(new=NEW | DB, old=OLD | DB), database, log=log)

    assert not found.plans
    assert [change.summary for change in found.only("crash-loop").changes] == ["image web:1 → web:2"]
