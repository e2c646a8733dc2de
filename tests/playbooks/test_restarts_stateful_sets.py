"""A StatefulSet's looping pods are evicted after the patch, since it would not replace them itself."""

import pytest

from tests.playbooks.test_restarts import ended, starved
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, condition
from tests.support.replacing import quota

WELL = {"name": "web", "ready": True, "state": {"running": {"startedAt": ago(hours=9)}}}


def killed(**how):
    return {"name": "web", "ready": how.get("running", False), **ended(137, "OOMKilled", **how)}


def stateful_set(*statuses, **spec):
    objects = starved(kind="StatefulSet", replicas=len(statuses))
    objects[0]["spec"] |= spec
    for pod, status in zip(objects[1:], statuses, strict=True):
        pod["status"] |= {"containerStatuses": [status], "conditions": [condition("Ready", status["ready"])]}
    return objects


def test_only_the_looping_pods_are_evicted_and_the_lowest_first():
    result = diagnose(stateful_set(WELL, WELL, killed(), *[WELL] * 7, killed()), live=True)
    assert result.steps == ["patch StatefulSet/shop/web", "evict Pod/shop/web-2", "evict Pod/shop/web-10"]
    assert result.plans[0].risk == "low"


@pytest.mark.parametrize(
    ("statuses", "policy", "risk"),
    [
        ((killed(), WELL), "Parallel", "high"),
        ((killed(), WELL, WELL), "Parallel", "high"),
        ((killed(), *[WELL] * 4), "Parallel", "low"),
        ((WELL, killed()), "Parallel", "low"),
        ((killed(), WELL), "OrderedReady", "low"),
    ],
)
def test_a_parallel_one_stops_a_working_pod_without_waiting_for_those_that_loop(statuses, policy, risk):
    (plan,) = diagnose(stateful_set(*statuses, podManagementPolicy=policy), live=True).plans
    assert (plan.risk, bool(plan.losses)) == (risk, risk == "high")


def test_a_dump_owes_the_disruption_budget_for_the_evictions():
    assert "disruption budgets" in str(diagnose(stateful_set(killed(), WELL)).plans[0].owed)


def test_a_deployment_replaces_its_own_pods():
    assert diagnose(starved(), live=True).steps == ["patch Deployment/shop/web"]


def test_the_plan_stays_the_same_through_the_turns_of_a_loop():
    turns = [killed(restarts=1), killed(restarts=2, running=True), killed(restarts=2), killed(running=True)]
    assert len({diagnose(stateful_set(killed(), turn), live=True).plans[0].hash for turn in turns}) == 1


def test_a_pod_that_is_unready_for_another_reason_is_neither_evicted_nor_waited_for():
    finding = diagnose(stateful_set(WELL | {"ready": False}, killed()), live=True).only("oom-killed")
    assert (finding.plans, "waits for web-0" in finding.no_fix) == ((), True)


@pytest.mark.parametrize(("rolling", "changes"), [({}, 2), ({"rollingUpdate": {"partition": 0}}, 1)])
def test_the_partition_is_spelt_out_where_evicted_pods_would_keep_the_old_template(rolling, changes):
    objects = stateful_set(killed(), WELL, updateStrategy={"type": "RollingUpdate", **rolling})
    assert len(diagnose(objects, live=True).plans[0].steps[0].changes) == changes


def test_the_evicted_pods_are_judged_by_the_new_template():
    assert diagnose(stateful_set(killed()), quota("256Mi", "512Mi"), live=True).plans[0].risk == "high"
    assert diagnose(stateful_set(killed()), quota("256Mi", "500Mi"), live=True).plans == []


def test_a_pod_that_is_marked_to_stay_withholds_the_patch_too():
    objects = stateful_set(killed())
    objects[1]["metadata"]["annotations"] = {"karpenter.sh/do-not-disrupt": "true"}
    assert "not safe to evict" in diagnose(objects, live=True).only("oom-killed").no_fix
