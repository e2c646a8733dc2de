import pytest

from bot.model.checks import AccessReview, LogTail
from bot.model.tuning import Tuning
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, make, workload

RBAC = "rbac.authorization.k8s.io/v1"
USER = "system:serviceaccount:shop:sync"
GROUP = "parts.example.com"
ALERT = ["rbac-denied Deployment/shop/sync"]
CRASHING = {
    "restartCount": 5,
    "state": {"waiting": {"reason": "CrashLoopBackOff"}},
    "lastState": {"terminated": {"exitCode": 1, "finishedAt": ago(minutes=2)}},
}


def sync(status=None, namespace="shop"):
    objects = workload("sync", namespace, ready=not status, status=status)
    objects[-1]["spec"]["serviceAccountName"] = "sync"
    return objects


def role(*resources, group=GROUP, verbs=("list", "watch"), namespace=None, metadata=None, **more):
    rule = {"apiGroups": group.split(","), "resources": list(resources), "verbs": list(verbs), **more}
    return make(
        RBAC, "Role" if namespace else "ClusterRole", "sync", namespace, metadata=metadata, rules=[rule]
    )


def binding(namespace=None, *, account_in="shop", kind="ClusterRole"):
    subjects = [{"kind": "ServiceAccount", "name": "sync", "namespace": account_in}]
    own_kind = "RoleBinding" if namespace else "ClusterRoleBinding"
    return make(RBAC, own_kind, "sync", namespace, roleRef={"kind": kind, "name": "sync"}, subjects=subjects)


def serves(*plurals, group=GROUP):
    resources = [{"name": plural, "kind": plural.title()[:-1], "namespaced": True} for plural in plurals]
    version = f"{group}/v1".lstrip("/")
    return {"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": version, "resources": resources}


def refusal(resource="spareparts", group=GROUP, *, user=USER, verb="list", namespace=None):
    scope = f'in the namespace "{namespace}"' if namespace else "at the cluster scope"
    return f'forbidden: User "{user}" cannot {verb} resource "{resource}" in API group "{group}" {scope}'


def log(*lines, minutes_ago=1, times=3, previous=False, namespace="shop"):
    text = "\n".join(f"{ago(minutes=minutes_ago)} {line}" for line in lines * times)
    return {(namespace, "sync-5d8f-0", "sync", previous): text}


def renamed(**more):
    return [sync(), role("parts", "parts/status", **more), binding(), serves("spareparts")]


@pytest.mark.parametrize("live", [False, True])
def test_the_old_verbs_are_carried_over_and_the_findings_go_with_the_grant(live):
    result = diagnose(renamed(), logs=log(refusal()), live=live)
    assert result.alerts == ALERT
    assert result.only("rbac-stale-rule").severity == "warning"
    (plan,) = result.plans
    new_role, new_binding = plan.steps
    assert new_role.body["rules"] == [
        {"apiGroups": [GROUP], "resources": ["spareparts", "spareparts/status"], "verbs": ["list", "watch"]}
    ]
    assert new_binding.body["subjects"] == binding()["subjects"]
    assert new_binding.unblocked_earlier
    assert diagnose(renamed(), new_role.body, new_binding.body, logs=log(refusal()), live=live).findings == []


def test_the_log_adds_nothing_to_the_grant():
    greedy = diagnose(renamed(), logs=log(refusal(), refusal(verb="delete"), refusal("secrets", "")))
    assert greedy.plans[0].hash == diagnose(renamed(), logs=log(refusal())).plans[0].hash
    assert "Still denied afterwards" in greedy.plans[0].notes[0]


def test_a_namespaced_grant_keeps_its_scope_and_names():
    objects = [sync(), role("parts", namespace="shop", resourceNames=["a"]), binding("shop", kind="Role")]
    line = f'spareparts "a" is {refusal(namespace="shop")}'
    (plan,) = diagnose(objects, serves("spareparts"), logs=log(line)).plans
    assert [(s.target.kind, s.target.namespace) for s in plan.steps] == [
        ("Role", "shop"),
        ("RoleBinding", "shop"),
    ]
    assert plan.steps[0].body["rules"][0]["resourceNames"] == ["a"]


@pytest.mark.parametrize(
    "rest",
    [
        [role("parts"), serves("spareparts", "bodyparts")],
        [role("parts"), serves("spareparts", "parts")],
        [role("parts", verbs=["*"]), serves("spareparts")],
        [role("spareparts", group="other.example.com"), serves("spareparts")],
        [role("parts")],
    ],
    ids=["two matches", "old name still served", "wildcard", "unknown move", "no discovery"],
)
def test_a_doubtful_grant_is_left_to_a_person(rest):
    result = diagnose(sync(), binding(), rest, logs=log(refusal()))
    assert (result.alerts, result.plans) == (ALERT, [])
    assert '"resources": ["spareparts"]' in result.only("rbac-denied").advice
    assert result.only("rbac-denied").no_fix


def test_settings_extend_the_catalogue():
    objects = [sync(), binding(), role("bits", group="old.example.com"), serves("spareparts")]
    tuning = Tuning(resource_renames={"bits.old.example.com": f"spareparts.{GROUP}"})
    assert len(diagnose(objects, logs=log(refusal()), tuning=tuning).plans) == 1


def test_a_known_move_is_carried_over_while_the_old_group_is_still_served():
    objects = [sync(), binding(), role("ingresses", group="extensions")]
    objects += [serves("ingresses", group=group) for group in ("extensions", "networking.k8s.io")]
    assert diagnose(objects).findings == []
    (plan,) = diagnose(objects, logs=log(refusal("ingresses", "networking.k8s.io"))).plans
    assert plan.steps[0].body["rules"][0]["apiGroups"] == ["networking.k8s.io"]


@pytest.mark.parametrize(
    "stock",
    [
        role("deployments", "pods", group="extensions,apps,"),
        role("deployments", group="extensions", metadata={"labels": {"kubernetes.io/bootstrapping": "x"}}),
        role("users", "groups", "templates", group=""),
        role("deployments", group="absent.example.com"),
    ],
)
def test_harmless_rules_are_quiet(stock):
    served = [serves("pods", "podtemplates", group=""), serves("deployments", group="apps")]
    assert diagnose(stock, served).findings == []


@pytest.mark.parametrize(
    ("rest", "line", "cause"),
    [
        ([role("spareparts"), binding(account_in="default")], refusal(), "of namespace default, but"),
        ([role("spareparts"), binding("shop")], refusal(), "only in namespace shop"),
        ([role("spareparts"), binding()], refusal(verb="patch"), "allows only list and watch"),
        ([role("spareparts"), binding()], refusal("spareparts/status"), "does not include its status"),
        ([role("jobs", group=""), binding()], refusal("jobs", "batch"), "another name or group"),
        ([binding()], refusal(), "which does not exist"),
        ([], refusal(user="system:anonymous"), "credentials are missing"),
    ],
)
def test_the_closest_grant_explains_a_denial_that_crashes_the_pod(rest, line, cause):
    result = diagnose(sync(CRASHING), rest, logs=log(line, times=1, previous=True), live=True)
    assert (result.alerts, result.plans) == (ALERT, [])
    assert "crash-loop" in result.codes
    assert cause in result.only("rbac-denied").summary


def test_a_passing_denial_is_not_the_cause_of_a_crash():
    logs = log(f"WARN optional feature off: {refusal()}", "fatal: no database", times=1, previous=True)
    assert diagnose(sync(CRASHING), logs=logs).alerts == ["crash-loop Deployment/shop/sync"]


def test_a_log_without_the_kubelets_timestamps_is_dated_by_its_own():
    key = ("shop", "sync-5d8f-0", "sync", False)
    fresh, old = ({key: f"E0310 {time} 1 Failed to list: {refusal()}"} for time in ("11:59:00", "09:00:00"))
    assert diagnose(sync(), logs=fresh).alerts == ALERT
    assert diagnose(sync(), logs=old).findings == []


def test_an_access_review_overrules_the_log():
    def allow(check):
        return True if isinstance(check, AccessReview) else None

    result = diagnose(sync(CRASHING), logs=log(refusal(), previous=True), live=True, answer=allow)
    assert result.codes == {"crash-loop"}


@pytest.mark.parametrize(
    ("namespace", "tuning", "reads"),
    [
        ("shop", Tuning(), set()),
        ("kube-system", Tuning(), {True}),
        ("shop", Tuning(system_namespaces=("shop",)), {True}),
    ],
)
def test_healthy_pods_are_read_only_in_system_namespaces_and_in_the_background(namespace, tuning, reads):
    asked = []
    diagnose(workload("sync", namespace, replicas=3), live=True, answer=asked.append, tuning=tuning)
    tails = [check for check in asked if isinstance(check, LogTail)]
    assert {tail.background for tail in tails} == reads
    assert len({tail.pod for tail in tails}) == len(reads)


def test_the_slow_round_finds_a_denial_in_a_ready_pod():
    logs = log(refusal(user="system:serviceaccount:kube-system:sync"), namespace="kube-system")
    result = diagnose(sync(namespace="kube-system"), logs=logs, live=True)
    assert result.alerts == ["rbac-denied Deployment/kube-system/sync"]


def test_one_denial_that_a_ready_pod_got_past_is_only_a_note():
    text = f"{ago(minutes=2)} Failed to list: {refusal()}\n{ago(minutes=1)} caches are synced"
    result = diagnose(sync(), logs={("shop", "sync-5d8f-0", "sync", False): text})
    assert result.only("rbac-denied").severity == "info"


@pytest.mark.parametrize(
    ("resource", "verb", "warned"),
    [("secrets", "list", True), ("pods", "create", True), ("pods", "list", False)],
)
def test_advice_to_widen_a_grant_is_conditional_and_warns_of_escalation(resource, verb, warned):
    local = [role(resource, group="", verbs=[verb]), binding("shop")]
    found = diagnose(
        sync(CRASHING),
        local,
        logs=log(refusal(resource, "", verb=verb, namespace="vault"), previous=True),
        live=True,
    )
    advice = found.only("rbac-denied").advice
    assert advice.startswith("If it should have this access")
    assert ("lead to other accounts' rights" in advice) == warned
