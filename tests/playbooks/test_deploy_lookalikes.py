"""Failures after a deploy where only a log or another object tells whether to roll back."""

import pytest
import yaml

from bot.cluster.dumps.documents import parse
from tests.support.deploys import NEW, OLD, REVISION, deployed, replica_set, template, wrote
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, make, owned_by

PANIC = "panic: assignment to entry in nil map"
SETTINGS = {"envFrom": [{"configMapRef": {"name": "settings"}}]}


def dumped(*objects, log=PANIC):
    return diagnose(*objects, logs={("shop", "web-h2-abcde", "web", True): log})


def deployed_set(kind, **how):
    deployment, before, after, pod = deployed(**how)
    status = {"observedGeneration": 2, "replicas": 1, "updatedReplicas": 1}
    status |= {"desiredNumberScheduled": 1, "updatedNumberScheduled": 1}
    workload = deployment | {"kind": kind, "status": status}
    workload["metadata"]["annotations"] = {}
    pod["metadata"]["ownerReferences"] = owned_by(workload)

    def revision(number, replica_set):
        made, spec = replica_set["metadata"]["creationTimestamp"], replica_set["spec"]["template"]
        kept = template(spec["spec"]["containers"][0], spec["metadata"].get("annotations"))
        metadata = {"creationTimestamp": made, "ownerReferences": owned_by(workload)}
        data = {"spec": {"template": kept | {"$patch": "replace"}}}
        named = make("apps/v1", "ControllerRevision", f"web-{number}", "shop", metadata=metadata)
        return named | {"revision": number, "data": data}

    return [workload, pod, revision(1, before), revision(2, after)]


@pytest.mark.parametrize(
    ("log", "offered"),
    [
        (f"INFO [alembic.runtime.migration] Running upgrade 3a1 -> 4b2\n{PANIC}", False),
        # Only the first run applied them, and its log is gone.
        (f"Schema public is up to date. No migration necessary.\n{PANIC}", False),
        (f"WARN this option is deprecated, see the migration guide\n{PANIC}", True),
        ("redis.exceptions.ReadOnlyError: You can't write against a read only replica.", False),
        ("ERROR: cannot execute INSERT in a read-only transaction (SQLSTATE 25006)", False),
        ("fatal: open /cache/prices: read-only file system", True),
    ],
)
def test_the_log_decides(log, offered):
    assert bool(dumped(deployed(), log=log).plans) == offered


@pytest.mark.parametrize(("written", "offered"), [(ago(minutes=12), False), (ago(days=2), True)])
def test_a_config_map_in_a_dump_tells_that_it_changed_with_the_release(written, offered):
    writer = wrote("kubectl-edit", written) | {"fieldsV1": {"f:data": {"f:a": {}}}}
    metadata = {"creationTimestamp": ago(days=8), "managedFields": [writer]}
    settings = make("v1", "ConfigMap", "settings", "shop", metadata=metadata) | {"data": {"a": "hunter2"}}

    found = dumped(deployed(new=NEW | SETTINGS, old=OLD | SETTINGS), parse(yaml.safe_dump(settings)))

    assert bool(found.plans) == offered
    assert ("ConfigMap" in [each.subject.kind for each in found.only("crash-loop").changes]) != offered
    assert "hunter2" not in found.text


@pytest.mark.parametrize("kind", ["StatefulSet", "DaemonSet"])
def test_a_set_gets_its_diff_and_the_way_to_ask_for_a_rollback(kind):
    found = dumped(deployed_set(kind))

    crash = found.only("crash-loop")
    assert [(each.summary, each.manager) for each in crash.changes] == [
        ("image web:1 → web:2", "kubectl-set")
    ]
    assert f"/svcat rollback {kind}/shop/web" in crash.no_fix
    assert not found.plans


@pytest.mark.parametrize(
    ("how", "log"),
    [
        ({"at": ago(hours=3), "unready_at": ago(minutes=10)}, PANIC),
        ({"new": OLD, "annotations": {"kubectl.kubernetes.io/restartedAt": ago(minutes=10)}}, PANIC),
        ({}, "dial tcp db:5432: connect: connection refused"),
    ],
)
def test_no_rollback_is_suggested_for_a_set_whose_deploy_is_not_in_question(how, log):
    assert "rollback" not in dumped(deployed_set("StatefulSet", **how), log=log).only("crash-loop").no_fix


def test_a_probes_query_is_in_no_diff():
    probe = {"readinessProbe": {"httpGet": {"path": "/health?key=hunter2", "port": 80}}}

    (change,) = dumped(deployed(new=NEW | probe)).only("crash-loop").changes

    assert "/health?[masked]" in change.diff[1]
    assert "hunter2" not in str(change)


def test_the_reason_for_no_fix_is_that_of_the_withheld_rollback_and_none_is_given_beside_a_fix():
    objects = deployed()
    (offered,) = dumped(objects).report.alerts
    objects[0]["metadata"]["labels"] = {"kustomize.toolkit.fluxcd.io/name": "shop"}
    (withheld,) = dumped(objects).report.alerts

    assert offered.no_fix == ""
    assert "Flux" in withheld.no_fix


def test_the_last_writer_is_not_named_for_the_revision_just_before():
    objects = deployed(old_at=ago(seconds=605))
    first = replica_set(objects[0], 1, OLD | {"image": "registry.example.com/web:0"}, ago(days=8))
    first["metadata"]["name"] = "web-h0"
    for number, each in ((3, objects[0]), (2, objects[1]), (3, objects[2])):
        each["metadata"]["annotations"][REVISION] = str(number)

    changes = dumped(objects, first).only("crash-loop").changes

    assert [(each.revision, each.manager) for each in changes] == [(3, "kubectl-set"), (2, "")]
