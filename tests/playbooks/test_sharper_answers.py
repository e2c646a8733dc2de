"""What really excludes a pod, why no volume fits, which quota refuses, and a registry's outage."""

import pytest

from tests.playbooks.test_workloads import pending, refused, waiting
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, condition, event, make, node

SELECTOR = "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector."
MIXED = "0/2 nodes are available: 1 node(s) didn't match Pod's node affinity/selector, 1 node(s) {}."
TAINTS = "had untolerated taint(s)"


def machine(name, *, pressed=False, spec=None, **labels):
    found = node(name) | {"spec": spec or {}}
    found["metadata"]["labels"] = labels
    if pressed:
        found["status"]["conditions"].append(condition("DiskPressure", True))
        found["spec"] = {"taints": [{"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"}]}
    return found


def test_the_demand_that_no_node_meets_is_named():
    term = {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["c"]}]}
    affinity = {
        "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    }
    pod = pending(SELECTOR, nodeSelector={"disk": "ssd"}, affinity=affinity)
    finding = diagnose(pod, machine("a", disk="ssd", zone="a"), machine("b", zone="b")).only("unschedulable")

    assert finding.summary.endswith("no node matches its node affinity zone=c.")
    assert "The nodes have zone: a and b" in finding.evidence


@pytest.mark.parametrize(
    ("spec", "clause", "state"),
    [
        ({"unschedulable": True}, "were unschedulable", "cordoned"),
        ({"taints": [{"key": "team", "value": "ml", "effect": "NoSchedule"}]}, TAINTS, "tainted team=ml"),
    ],
)
def test_a_selector_that_matches_is_not_the_cause(spec, clause, state):
    pod = pending(MIXED.format(clause), nodeSelector={"disk": "ssd"})
    finding = diagnose(pod, machine("a", spec=spec, disk="ssd"), machine("b")).only("unschedulable")
    assert f"every node that matches its nodeSelector disk=ssd is {state}" in finding.summary


def test_nothing_is_worked_out_from_some_of_the_nodes():
    finding = diagnose(pending(SELECTOR, nodeSelector={"disk": "ssd"}), machine("a")).only("unschedulable")
    assert "no node matches" not in finding.summary


def test_a_node_under_pressure_explains_only_pods_that_could_use_it():
    message = MIXED.format(TAINTS)
    found = diagnose(
        pending(message, nodeSelector={"disk": "ssd"}),
        pending(message, "typo", nodeSelector={"disk": "sdd"}),
        machine("a", pressed=True, disk="ssd"),
        machine("b"),
    )
    assert sorted(found.alerts) == ["node-pressure Node/a", "unschedulable Deployment/shop/typo"]


@pytest.mark.parametrize(
    ("differs", "words"),
    [
        ({"capacity": {"storage": "1Gi"}}, "has a capacity of 1Gi where the claim requests 5Gi"),
        ({"accessModes": ["ReadOnlyMany"]}, "where the claim needs ReadWriteOnce"),
        ({"storageClassName": "manual"}, "has the storage class manual instead of (none)"),
        ({"volumeMode": "Block"}, "has the volumeMode Block"),
        ({"claimRef": {"namespace": "shop", "name": "data", "uid": "earlier"}}, "is Released"),
    ],
)
def test_a_claim_is_compared_with_the_volumes(differs, words):
    modes = {"accessModes": ["ReadWriteOnce"]}
    spec = {**modes, "resources": {"requests": {"storage": "5Gi"}}}
    claim = make("v1", "PersistentVolumeClaim", "data", "shop", spec=spec, status={"phase": "Pending"})
    volume = make("v1", "PersistentVolume", "disk", spec={**modes, "capacity": {"storage": "5Gi"}, **differs})
    assert words in diagnose(claim, volume).only("volume-claim-pending").summary


def over(resource, name):
    key = f"count/{resource}"
    return f'{resource} "{name}" is forbidden: exceeded quota: team, requested: {key}=1, used: {key}=5, limited: {key}=5'


def quota(used):
    status = {"hard": {"count/jobs.batch": "5"}, "used": {"count/jobs.batch": str(used)}}
    return make("v1", "ResourceQuota", "team", "shop", status=status)


def test_a_quota_alerts_only_while_it_refuses():
    cron_job = make("batch/v1", "CronJob", "report", "shop", metadata={"creationTimestamp": ago(hours=1)})
    cron_job["spec"] = {"schedule": "30 11 * * *"}
    refusal = event(
        cron_job, "FailedCreate", f"Error creating job: {over('jobs.batch', 'report-1')}", count=9
    )

    assert diagnose(cron_job, refusal, quota(5)).alerts == ["quota-exceeded CronJob/shop/report"]
    assert not diagnose(cron_job, refusal, quota(4)).alerts
    assert not diagnose(cron_job, quota(5)).alerts


def test_what_one_quota_refuses_is_one_incident():
    database = make("db.example.com/v1", "Database", "orders", "shop")
    refusal = event(database, "ReconcileFailed", over("services", "orders"), count=9)
    found = diagnose(
        refused(over("pods", "web-1")), refused(over("pods", "cart-1"), "cart"), database, refusal
    )
    assert len(found.alerts) == 1
    assert "cannot create services" in found.text


@pytest.mark.parametrize(
    "other", ['Back-off pulling image "x"', "failed to copy: unexpected EOF", "429 Too Many Requests"]
)
def test_a_registrys_victims_need_not_show_the_same_answer(other):
    down = waiting("ErrImagePull", "received unexpected HTTP status: 503 Service Unavailable")
    found = diagnose(down, waiting("ImagePullBackOff", other, "cart"))
    assert found.alerts == ["registry-failing External/registry.example.com"]
