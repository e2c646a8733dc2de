"""The rules that need no cluster to test."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from bot.diagnosis.guards import violation
from bot.diagnosis.interface import CONTENT, Fix, Write
from bot.model import kinds
from bot.model.findings import Origin
from bot.model.offers import Offer, Proposal
from bot.model.plans import Change, Plan, Step, create
from bot.model.refs import Ref
from bot.model.tuning import Tuning
from bot.remediation import policy
from bot.remediation.patches import Diverged, json_patch
from bot.remediation.verdicts import Observation, Times, advance, begin, is_open
from bot.settings.schema import Settings
from tests.support.objects import NOW

IMAGE = "/spec/template/spec/containers/[name=web]/image"
FIX = Fix(
    "mend",
    "",
    (
        Write("patch", kinds.DEPLOYMENT, ("/spec/template/spec/containers/*/image",)),
        Write("patch", CONTENT, ("/metadata/finalizers",)),
        *(Write("delete", kind) for kind in (CONTENT, kinds.CRD, kinds.NODE)),
        *(Write("create", kind) for kind in (kinds.CLUSTER_ROLE, kinds.CLUSTER_ROLE_BINDING)),
    ),
)


def step(verb, kind, path=None, namespace="shop"):
    return Step(
        verb, kind.resource, kind.ref("web", namespace), "1", (Change(path, "a", "b"),) if path else ()
    )


def plan(*steps, **more):
    return Plan("mend", "Mend", kinds.NAMESPACE.ref("shop"), steps, **more)


def grant(**rule):
    rules = [{"apiGroups": ["a.example.com"], "resources": ["things"], "verbs": ["get"], **rule}]
    return create(kinds.CLUSTER_ROLE.resource, {"metadata": {"name": "new"}, "rules": rules})


def binding(role):
    body = {"metadata": {"name": "new"}, "roleRef": {"kind": "ClusterRole", "name": role}}
    return create(kinds.CLUSTER_ROLE_BINDING.resource, body)


def test_declared_writes_pass():
    assert (
        violation(
            plan(
                step("patch", kinds.DEPLOYMENT, IMAGE), step("delete", kinds.SERVICE), grant(), binding("new")
            ),
            FIX,
        )
        is None
    )


@pytest.mark.parametrize(
    "forbidden",
    [
        step("patch", kinds.DEPLOYMENT, "/spec/replicas"),
        step("patch", kinds.DEPLOYMENT, "/spec/template"),
        step("patch", kinds.DAEMON_SET, IMAGE),
        step("evict", kinds.POD),
        step("delete", kinds.SERVICE, namespace="another"),
        step("delete", kinds.CRD),
        step("delete", kinds.NODE),
        step("patch", kinds.SERVICE, "/metadata/finalizers"),  # as low risk
        grant(resources=["*"]),
        grant(apiGroups=[""], resources=["secrets"]),
        grant(apiGroups=[""], resources=["pods/exec"]),
        grant(verbs=["impersonate"]),
        binding("cluster-admin"),
    ],
    ids=str,
)
def test_anything_else_is_a_violation(forbidden):
    assert violation(plan(forbidden), FIX)


def test_a_plans_hash_follows_its_writes_and_not_its_wording():
    patch = step("patch", kinds.DEPLOYMENT, IMAGE)
    assert plan(patch).hash == plan(patch, notes=("later",), settle=timedelta(hours=1)).hash
    assert plan(patch).hash != plan(replace(patch, uid="2")).hash


def test_a_patch_finds_list_items_by_name_makes_parents_and_pins_the_version():
    current = {
        "metadata": {"resourceVersion": "7"},
        "items": [{"name": "a"}, {"name": "b"}, {"name": "c", "n": 1}],
    }
    changes = (
        Change("/items/[name=a]", {"name": "a"}, None),
        Change("/items/[name=c]/n", 1, 2),
        Change("/metadata/annotations/example.com~1key", None, "x"),
    )
    assert json_patch(current, changes) == [
        {"op": "replace", "path": "/metadata/resourceVersion", "value": "7"},
        {"op": "remove", "path": "/items/0"},
        {"op": "replace", "path": "/items/1/n", "value": 2},
        {"op": "add", "path": "/metadata/annotations", "value": {"example.com/key": "x"}},
    ]
    for stale in (Change("/items/[name=c]/n", 5, 2), Change("/items/[name=gone]/n", None, 2)):
        with pytest.raises(Diverged):
            json_patch(current, (stale,))


@pytest.mark.parametrize(
    ("seen", "result", "minute"),
    [
        ("failing calm", "fixed", 9),  # twice the four minutes that it used to survive
        ("calm calm failing calm", "fixed", 11),
        ("calm calm calm failing", "ineffective", 3),  # it was holding
        ("failing", "ineffective", 15),
        ("calm calm relapsed", "ineffective", 2),
        ("calm unknown", "unverified", 15),
        ("calm calm calm other-fault", "unverified", 18),
        ("calm unknown " * 20, "unverified", 15),
    ],
)
def test_fixed_means_that_the_symptom_left_and_stayed_away(seen, result, minute):
    times = Times.of(plan(step("patch", kinds.DEPLOYMENT, IMAGE), settle=timedelta(minutes=8)), FIX, Tuning())
    progress, minutes = begin(times, NOW), -1
    states = iter(seen.split() + seen.split()[-1:] * 30)
    while is_open(progress):
        minutes += 1
        progress = advance(progress, Observation(next(states)), times, NOW + timedelta(minutes=minutes))
    assert (progress.result, minutes) == (result, minute)


def test_approvers_are_narrowed_by_cluster_namespace_and_fix():
    rules = [
        "UANY",
        {"ids": "UEU", "clusters": "*-eu"},
        {"ids": "USHOP", "namespaces": "shop"},
        {"ids": "UEVERYNS", "namespaces": "*"},
        {"ids": "UOTHERFIX", "fixes": "other"},
    ]

    def approvers(cluster, *steps):
        ref = Ref("Any", "", "any")
        proposals = (Proposal(plan(*steps), "broken", ref, Origin("any", ref)),)
        offer = Offer(
            id="1",
            incident="a",
            cluster=cluster,
            fix="mend",
            state="offered",
            proposals=proposals,
            created_at=NOW,
        )
        return policy.for_offer(Settings(slack={"channel": "C1"}, approvers=rules), offer)

    in_shop = step("delete", kinds.SERVICE)
    assert approvers("prod-eu", in_shop) == ["UANY", "UEU", "USHOP", "UEVERYNS"]
    assert approvers("prod-us", in_shop, step("delete", kinds.SERVICE, namespace="pay")) == [
        "UANY",
        "UEVERYNS",
    ]
    assert approvers("prod-us", in_shop, grant()) == ["UANY"]


def test_a_later_false_inside_a_value_is_a_change():
    current = {"metadata": {"resourceVersion": "7"}, "spec": {"image": "a", "privileged": False}}
    with pytest.raises(Diverged):
        json_patch(current, (Change("/spec", {"image": "a"}, {"image": "b"}),))
