"""Which denials are a workload's own, and which of those are the cause of its trouble."""

import pytest

from tests.playbooks.test_rbac import ALERT, CRASHING, binding, log, refusal, role, serves, sync
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, node, owned_by, workload


def test_a_refused_event_is_not_the_cause_of_a_crash():
    line = refusal("events", "", verb="create", namespace="shop")
    result = diagnose(sync(CRASHING), logs=log(line, "panic: nil map", previous=True))
    assert result.alerts == ["crash-loop Deployment/shop/sync"]
    assert diagnose(sync(), logs=log(line)).alerts == ALERT


def test_a_denial_is_not_the_cause_of_memory_kills_while_the_pod_is_ready_between_them():
    objects = sync()
    ended = {"terminated": {"exitCode": 137, "reason": "OOMKilled", "finishedAt": ago(minutes=2)}}
    objects[-1]["status"]["containerStatuses"][0] |= {"restartCount": 5, "lastState": ended}
    assert diagnose(objects, logs=log(refusal())).alerts == ["oom-killed Deployment/shop/sync"]


def test_one_failed_reconcile_at_the_end_of_the_log_alerts():
    assert diagnose(sync(), logs=log(f"Reconciler error: {refusal()}", times=1)).alerts == ALERT


@pytest.mark.parametrize(("path", "alerts"), [("/", []), ("/healthz", []), ("/apis", ALERT)])
def test_a_server_turning_away_strangers_is_no_denial_of_its_own(path, alerts):
    line = f'forbidden: User "system:anonymous" cannot get path "{path}"'
    assert diagnose(sync(), logs=log(line)).alerts == alerts


@pytest.mark.parametrize(
    ("name", "static", "user", "alerts"),
    [
        ("kube-proxy", False, "system:kube-proxy", 1),
        ("kube-controller-manager", True, "system:serviceaccount:kube-system:job-controller", 1),
        ("kube-apiserver", True, "system:serviceaccount:kube-system:job-controller", 0),
    ],
)
def test_kubernetes_components_call_under_identities_of_their_own(name, static, user, alerts):
    pod = workload(name, "kube-system", kind="DaemonSet")[-1]
    if static:
        pod["metadata"]["ownerReferences"] = owned_by(node("node-a"))
    logs = {("kube-system", f"{name}-0", name, False): f"{ago(minutes=1)} {refusal(user=user)}\n" * 3}
    assert len(diagnose(pod, logs=logs).alerts) == alerts


def test_a_wildcard_rule_is_left_out_of_the_grant():
    mixed = role("parts")
    mixed["rules"] += role("tools", verbs=["*"])["rules"]
    objects = [sync(), mixed, binding(), serves("spareparts", "sparetools")]
    (plan,) = diagnose(objects, logs=log(refusal())).plans
    assert [rule["resources"] for rule in plan.steps[0].body["rules"]] == [["spareparts"]]
    only_wildcard = diagnose(objects, logs=log(refusal("sparetools"))).only("rbac-denied")
    assert only_wildcard.plans == ()
    assert "wildcards" in only_wildcard.no_fix
