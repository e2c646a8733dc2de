from datetime import timedelta

import pytest

from bot.model import checks
from bot.model.kinds import ROLE_BINDING
from bot.model.plans import Change
from bot.model.tuning import Tuning
from tests.support.diagnosing import diagnose
from tests.support.extensions import (
    PROTOBUF,
    all_removed,
    api_service,
    backend,
    bystander,
    grant,
    held,
    hook,
    remaining,
    stuck,
    terminating_pod,
    undeletable,
    undiscovered,
    webhooks,
    with_own_finalizers,
)
from tests.support.objects import ago, make, namespace, node, workload

PATCH = ["patch Shard/web/east"]


def held_by(*objects, finalizer="cache.acme.io/drain", live=True, **more):
    return diagnose(stuck("web", *remaining(finalizer)), held(finalizer), *objects, live=live, **more)


def forbidden(*types):
    contents = checks.Contents((), tuple((name, "forbidden") for name in types))
    return lambda check: contents if isinstance(check, checks.ContentsCheck) else None


def unencodable(name="web"):
    return [stuck(name, undeletable(PROTOBUF), all_removed()), api_service(), backend("reports", "audit")]


def test_only_the_dead_finalizer_is_removed():
    both = held("cache.acme.io/drain", "foregroundDeletion")
    (plan,) = diagnose(stuck("web", *remaining()), both, grant(), live=True).plans
    before = ["cache.acme.io/drain", "foregroundDeletion"]
    assert plan.steps[0].changes == (Change("/metadata/finalizers", before, ["foregroundDeletion"]),)
    assert (plan.risk, plan.undoable) == ("high", False)


@pytest.mark.parametrize(
    "trace",
    [
        [grant(), workload("keeper", "tools", replicas=0)],
        [grant(group="*", resource="*", home="acme"), workload("keeper", "acme")],
        workload("cache-operator", "tools"),
        make("coordination.k8s.io/v1", "Lease", "1f3a.acme.io", "tools", spec={"renewTime": ago(seconds=5)}),
    ],
    ids=["granted", "almighty", "named", "lease"],
)
def test_any_trace_of_the_controller_keeps_its_finalizer(trace):
    assert held_by(trace).steps == []


@pytest.mark.parametrize(
    "other",
    [
        workload("cache", "shop", kind="StatefulSet"),
        [grant(group="*", resource="*"), workload("backup", "tools")],
        [grant(), workload("bot", "tools", replicas=0, labels={"app.kubernetes.io/name": "svcat-bot"})[0]],
        make("coordination.k8s.io/v1", "Lease", "1f3a.acme.io", "tools", spec={"renewTime": ago(hours=2)}),
    ],
    ids=["operand", "unrelated-admin", "the-bot", "lapsed-lease"],
)
def test_what_is_no_controller_does_not_keep_it(other):
    assert held_by(other).steps == PATCH


def test_a_field_manager_shows_the_controller_but_a_deployer_does_not():
    def written_by(manager):
        shard = held(managedFields=[{"manager": manager, "operation": "Update"}])
        return diagnose(stuck("web", *remaining()), shard, workload(manager, "tools"), live=True).steps

    assert written_by("keeper-controller") == []
    assert written_by("argocd-controller") == PATCH


def test_unseen_grants_prove_nothing():
    assert held_by(blind=[ROLE_BINDING]).steps == []
    assert held_by(workload("keeper-operator", "tools"), live=False).steps == []
    assert held_by(live=False).steps == []


@pytest.mark.parametrize(
    "finalizer",
    [
        "finalizers.rds.services.k8s.aws/DBInstance",
        "finalizer.managedresource.crossplane.io",
        "cephcluster.ceph.rook.io",
        "kubernetes-incubator/service-catalog",
        "batch.kubernetes.io/job-tracking",
    ],
)
def test_protected_finalizers_stay_even_without_a_controller(finalizer):
    finding = held_by(finalizer=finalizer).only("namespace-stuck")
    assert not finding.plans
    assert finalizer in finding.no_fix


def test_the_settings_extend_the_catalogue():
    assert held_by(tuning=Tuning(protected_finalizers=("cache.acme.io/*",))).steps == []


def test_types_and_finalizers_are_named_where_objects_cannot_be_listed():
    result = diagnose(stuck("web", *remaining()), live=True, answer=forbidden("shards.cache.acme.io"))
    assert "cache.acme.io/drain holds 1 object, among shards.cache.acme.io" in result.text
    assert result.steps == []


def test_a_leftover_webhook_goes_before_the_finalizers_it_would_defend():
    result = held_by(webhooks(hook(group="cache.acme.io", resources=["shards"])))
    assert result.alerts == ["webhook-unreachable ValidatingWebhookConfiguration/gate"]
    assert result.steps == ["delete ValidatingWebhookConfiguration/gate"]


def test_namespaces_of_one_departed_controller_are_one_incident():
    result = held_by(stuck("shop", *remaining()), held(home="shop"))
    assert len(result.alerts) == 1
    assert sorted(result.steps) == ["patch Shard/shop/east", *PATCH]


def test_namespaces_are_one_incident_even_when_the_dump_lacks_the_api():
    result = diagnose(stuck("a", undiscovered()), stuck("b", undiscovered()))
    assert (result.alerts, result.steps) == (["namespace-stuck Namespace/a"], [])


def test_content_is_deleted_before_the_namespace_is_finalized():
    result = diagnose(unencodable(), make("audit.acme.io/v1alpha1", "Report", "q1", "web"), live=True)
    assert result.alerts == ["apiservice-faulty APIService/v1alpha1.audit.acme.io"]
    assert result.steps == ["delete Report/web/q1", "finalize Namespace/web"]


def test_one_unlistable_type_rules_out_finalizing():
    finding = diagnose(unencodable(), live=True, answer=forbidden("secrets")).only("namespace-stuck")
    assert not finding.plans
    assert "secrets" in finding.no_fix


@pytest.mark.parametrize(
    "blocker",
    [
        api_service("kube-system/coredns", "MissingEndpoints", group="other.acme.io"),
        held("kubernetes-incubator/service-catalog"),
        [terminating_pod(), node("node-a", "Unknown")],
    ],
    ids=["unavailable-api", "finalizer", "pod"],
)
def test_nothing_is_finalized_while_another_blocker_stands(blocker):
    assert diagnose(unencodable(), blocker, bystander()).steps == []


def test_a_mended_api_leaves_the_rest_to_the_namespace_controller():
    assert diagnose(stuck("web", undiscovered()), live=True).steps == []


def test_clean_conditions_are_no_proof_but_a_live_listing_is():
    assert diagnose(stuck("web", all_removed()), bystander()).steps == []
    assert diagnose(stuck("web", all_removed()), live=True).steps == ["finalize Namespace/web"]


def test_a_short_hold_does_not_outrun_the_namespace_controller():
    result = diagnose(
        namespace("web", deleted=ago(seconds=3)), live=True, tuning=Tuning(hold=timedelta(seconds=1))
    )
    assert (result.alerts, result.steps) == ([], [])


def test_a_pod_within_a_long_grace_period_is_no_alert():
    assert diagnose(stuck("web", all_removed()), terminating_pod(ago(hours=-1)), node("node-a")).alerts == []


def test_a_dead_spec_finalizer_takes_proof_of_emptiness():
    target = with_own_finalizers(stuck("web", all_removed()), spec=["acme.io/tenant"])
    assert diagnose(target, live=True).steps == ["finalize Namespace/web"]
    assert diagnose(target, live=True, answer=forbidden("secrets")).steps == []


def test_conditions_that_stood_still_do_not_hide_the_namespaces_own_finalizer():
    target = with_own_finalizers(stuck("web", undiscovered()), metadata=["acme.io/tenant"])
    assert diagnose(target, live=True).steps == ["patch Namespace/web"]
    assert diagnose(target, live=True, answer=forbidden("secrets")).steps == []


def test_content_is_not_listed_before_the_hold_ends():
    asked = []
    diagnose(namespace("web", *remaining(), deleted=ago(minutes=1)), live=True, answer=asked.append)
    assert not [check for check in asked if isinstance(check, checks.ContentsCheck)]


def test_the_node_is_blamed_for_a_pod_that_no_kubelet_ends():
    result = diagnose(stuck("web", all_removed()), terminating_pod(), node("node-a", "Unknown"))
    assert [str(ref) for ref in result.only("namespace-stuck").blames] == ["Node node-a"]


@pytest.mark.parametrize(
    ("finalizer", "name", "home"),
    [
        ("operators.coreos.com/csv-cleanup", "olm-operator", "openshift-operator-lifecycle-manager"),
        ("controller.cattle.io/mgmt-auth-prtb-controller", "rancher", "management"),
        ("finalizers.fluxcd.io", "helm-controller", "flux-system"),
    ],
)
def test_controller_that_may_write_everything_is_found_under_another_name(finalizer, name, home):
    almighty = grant(home, "*", "*")
    assert held_by(almighty, bystander(), finalizer=finalizer).steps == PATCH
    assert held_by(almighty, workload(name, home), finalizer=finalizer).steps == []


@pytest.mark.parametrize(
    "finalizer",
    [
        "template.openshift.io/finalizer",
        "wrangler.cattle.io/on-helm-chart-remove",
        "wrangler.cattle.io/machine-provision-remove",
        "operator.openshift.io/ingress-dns",
    ],
)
def test_finalizers_of_the_control_plane_or_of_cloud_resources_stay(finalizer):
    assert held_by(bystander(), finalizer=finalizer).steps == []
