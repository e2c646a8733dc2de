"""The safety net for custom resources, on the shapes of status that operators write."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.playbooks.test_network_policies import policy
from tests.playbooks.test_shared_dependencies import Cluster, server
from tests.support.addons import crashing, not_ready, resource, without_secret
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, condition, event, owned_by, workload

API, WHY = "db.example.com/v1", "the bucket is gone"
READY = condition("Ready", True, since=ago(days=8))
BROKEN = not_ready("ReconcileError", WHY)


def store(*conditions, kind="Store", name="orders", **more):
    return resource(API, kind, name, "shop", *conditions, **more)


FAILING = {
    "not ready": store(BROKEN),
    "unknown, with an error": store(condition("Ready", "Unknown", "TriggerError", WHY)),
    "ready but not synced": store(READY, condition("Synced", False, "ReconcileError", WHY)),
    "ready but a duty fails": store(
        READY, condition("ContinuousArchiving", False, "ContinuousArchivingFailing", WHY)
    ),
    "degraded": store(condition("Degraded", True, "MissingBucket", WHY)),
    "not ready, as a type": store(condition("NotReady", True, "TimeoutException", WHY)),
    "no status in the condition": store({"type": "ReconcileError", "message": WHY}),
    "conditions as a map": store(conditions={"Ready": {"status": "False", "message": WHY}}),
    "creating, with an error": store(
        not_ready("Creating"), condition("Synced", False, "ReconcileError", WHY)
    ),
    "nested": store(members=[{"name": "a", "conditions": [BROKEN]}]),
    "phase": store(phase="Unavailable", message=WHY),
    "serves, but degraded": store(condition("Available", True), phase="Degraded", message=WHY),
    "one feature is off": store(BROKEN, backupStatus="Disabled"),
    "waits for what is missing": store(not_ready("Pending", f"{WHY}: secret not found")),
    "named phase": store(PostgresClusterStatus="CreateFailed", message=WHY),
    "nested health": store(phase="Ready", ceph={"health": "HEALTH_ERR", "details": {"A": {"message": WHY}}}),
    "error field": store(readyToUse=False, error={"message": WHY}),
    "only the condition is current": store(
        {**BROKEN, "observedGeneration": 2}, observedGeneration=1, meta={"generation": 2}
    ),
}
QUIET = {
    "ready": store(
        READY, condition("Degraded", False), condition("Progressing", False), condition("Active", False)
    ),
    "no status": store(),
    "young": store(not_ready("ReconcileError", WHY, since=ago(minutes=3))),
    "young, by phase": store(phase="Failed", meta={"creationTimestamp": ago(minutes=3)}),
    "progressing": store(not_ready("Provisioning", "Waiting for the instance")),
    "progressing, by phase": store(not_ready("ClusterIsNotReady"), phase="Upgrading cluster"),
    "progressing, by condition": store(condition("Available", False), condition("Progressing", True)),
    "suspended": store(BROKEN, spec={"suspend": True}),
    "paused by annotation": store(BROKEN, meta={"annotations": {"crossplane.io/paused": "true"}}),
    "stopped": store(not_ready("VMINotExists"), printableStatus="Stopped"),
    "scaled to zero": store(not_ready("Unavailable"), spec={"replicas": 0}),
    "stale": store(BROKEN, observedGeneration=1, meta={"generation": 2}),
    "stale, as text": store(BROKEN, observedGeneration="1", meta={"generation": 2}),
    "healthy by its phase": store(not_ready("ClusterIsNotReady"), phase="Cluster in healthy state"),
    "deleted": store(BROKEN, meta={"deletionTimestamp": ago(hours=1)}),
    "finished": store(phase="Failed", completionTimestamp=ago(hours=1)),
    "one run": store(phase="Failed", kind="Backup"),
    "optional": store(READY, condition("MeshReady", False, "NotInstalled", "failed to find the CRD")),
    "not set up": store(condition("Unavailable", True, "Unavailable", "backup target URL is empty")),
    "a capability": store(condition("MetricsSupported", False, "NoAdapter", "There is no adapter")),
    "waits for its first user": store(not_ready(""), phase="WaitForFirstConsumer"),
    "not wanted": store(BROKEN, spec={"desiredState": "Inactive"}),
    "cannot move": store(
        condition("LiveMigratable", False, "LocalDisks", "cannot migrate with a local disk")
    ),
    "no errors": store(condition("NoErrors", True), state="NoError", error=""),
    "an old failure": store(condition("Failed", True, "Error", WHY, ago(days=9)), READY),
    "the last try": store(phase="Enabled", lastBackupStatus="Failed", history=[{"conditions": [BROKEN]}]),
    "yellow": store(health="yellow", phase="Ready"),
    "a report": store(BROKEN, kind="PolicyReport"),
    "OpenShift's": resource("operator.openshift.io/v1", "Etcd", "cluster", None, BROKEN),
    "built in": resource("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", "a", None, BROKEN),
}


@pytest.mark.parametrize("shape", FAILING)
def test_the_real_message_is_found_wherever_it_is_kept(shape):
    found = diagnose(FAILING[shape])
    assert found.alerts == ["custom-resource-failing Store/shop/orders"]
    assert WHY in found.only("custom-resource-failing").summary


@pytest.mark.parametrize("shape", QUIET)
def test_what_only_looks_failing_is_quiet(shape):
    assert diagnose(QUIET[shape]).alerts == []


@pytest.mark.parametrize(
    ("obj", "more", "alerts"),
    [
        (store(), {"count": 9}, 1),
        (store(), {"count": 1}, 0),
        (store(), {"count": 9, "last": ago(minutes=25)}, 0),
        (store(spec={"paused": True}), {"count": 9}, 0),
        (store(READY), {"count": 4}, 0),
        (store(READY), {"count": 60}, 1),
    ],
)
def test_warnings_count_when_they_last(obj, more, alerts):
    found = diagnose(obj, event(obj, "SyncFailed", WHY, **more))
    assert (len(found.alerts), WHY in found.text) == (alerts, bool(alerts))


def test_warnings_about_what_is_gone_or_about_conflicts_are_quiet():
    assert not diagnose(store(name="other"), event(store(), "SyncFailed", WHY, count=9)).alerts
    assert not diagnose(
        store(), event(store(), "UpdateFailed", "the object has been modified", count=9)
    ).alerts


def test_its_workload_explains_it():
    obj = store(not_ready("Unavailable"))
    owned = crashing("db", "shop", ownerReferences=owned_by(obj))
    assert diagnose(obj, owned).alerts == ["crash-loop Deployment/shop/db"]
    labelled = crashing("db", "shop")
    assert len(diagnose(obj, labelled).alerts) == 2
    labelled[-1]["metadata"]["labels"]["example.com/cluster"] = "orders"
    assert diagnose(obj, labelled).alerts == ["crash-loop Deployment/shop/db"]


def test_its_children_are_one_incident_with_it():
    parent = store(not_ready("Unavailable"))
    children = [store(not_ready("Error", name), kind="Shard", name=name, owner=parent) for name in "ab"]
    assert diagnose(parent, children).alerts == ["custom-resource-failing Shard/shop/a"]


def test_it_explains_who_waits_for_its_secret():
    sealed = store(
        condition("Synced", False, "", "no key could decrypt secret"), kind="SealedSecret", name="db"
    )
    assert diagnose(sealed, without_secret("cart", "db")).alerts == [
        "custom-resource-failing SealedSecret/shop/db"
    ]


def test_a_kind_that_playbooks_only_look_up_is_judged_too():
    scaled = resource(
        "keda.sh/v1alpha1", "ScaledObject", "cart", "shop", not_ready("ScaledObjectCheckFailed", WHY)
    )
    assert diagnose(scaled).alerts == ["custom-resource-failing ScaledObject/shop/cart"]


KEYS = st.sampled_from(
    ["conditions", "type", "status", "phase", "health", "error", "details", "message", "lastTransitionTime"]
)
LEAVES = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["Ready", "False", "Failed", "0001-01-01T00:00:00Z"])
)


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=12))
def test_no_status_breaks_it(status):
    assert not [gap for gap in diagnose({**store(), "status": status}).gaps if "Cannot read" in gap]


def test_a_duty_that_failed_before_it_turned_ready_still_counts():
    def failed(type, reason):
        return diagnose(store(READY, condition(type, False, reason, WHY, ago(days=9)))).alerts

    assert failed("ContinuousArchiving", "ArchiveError")
    assert not failed("Bootstrapped", "BootstrapError")


def fetching(name, host="orders.shop.svc"):
    said = f'Get "http://{host}:5432/{name}.tgz": dial tcp 192.0.2.9:5432: i/o timeout'
    return store(not_ready("ReconcileError", said), name=name)


def test_those_that_cannot_reach_one_address_are_one_incident():
    assert len(diagnose(fetching("a"), fetching("b")).alerts) == 1
    assert len(diagnose(fetching("a"), fetching("b", "other.example.com")).alerts) == 2


@pytest.mark.parametrize(("rules", "named"), [((), True), (({},), False)])
def test_a_policy_that_blocks_the_operator_is_named(rules, named):
    found = diagnose(fetching("a"), server(), workload("example-operator", "ops"), policy("Ingress", *rules))
    assert ("fence" in found.text) == named


@pytest.mark.parametrize(
    ("kind", "host", "alerts"),
    [("Cluster", "orders-rw", 1), ("Cluster", "stock-rw", 2), ("Dashboard", "orders-rw", 2)],
)
def test_a_client_follows_the_resource_that_should_have_made_its_service(kind, host, alerts):
    cluster = Cluster(store(BROKEN, kind=kind)).client("api", f"Error: getaddrinfo ENOTFOUND {host}")
    assert len(cluster.diagnose().alerts) == alerts
