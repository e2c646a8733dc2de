"""Advice does no harm when it is followed, and a high-risk plan says what it destroys."""

from pathlib import Path

import pytest

from bot.diagnosis.cases import cases_under
from bot.diagnosis.offline import diagnose_files
from bot.diagnosis.report import plans_of
from bot.model.tuning import Tuning
from tests.support.diagnosing import diagnose, library
from tests.support.extensions import (
    PROTOBUF,
    all_removed,
    answering,
    api_service,
    backend,
    bystander,
    call_failed,
    converted,
    grant,
    held,
    hook,
    remaining,
    stuck,
    terminating_pod,
    undeletable,
    webhooks,
)
from tests.support.objects import ago, cluster_version, condition, event, make, node, workload

ARGO = "resources-finalizer.argocd.argoproj.io"
PLAYBOOKS = Path(__file__).parents[2] / "playbooks"


def advice_on(finalizer, *objects):
    found = diagnose(stuck("web", *remaining(finalizer)), held(finalizer), *objects, live=True)
    return found.only("namespace-stuck").advice


@pytest.mark.parametrize(
    "controller", [[], [grant(), workload("keeper", "tools", replicas=0)]], ids=["gone", "off"]
)
@pytest.mark.parametrize(
    ("finalizer", "destroyed"),
    [
        (ARGO, "every workload that these Applications deployed"),
        (f"{ARGO}/background", "every workload that these Applications deployed"),
        ("finalizers.fluxcd.io", "everything that these objects deployed"),
        ("finalizer.managedresource.crossplane.io", "what it guards (cloud resources)"),
        ("cluster.cluster.x-k8s.io", "the clusters and machines"),
    ],
)
def test_a_controller_whose_clean_up_destroys_is_not_to_be_brought_back(finalizer, destroyed, controller):
    advice = advice_on(finalizer, controller)
    assert advice.startswith(f"Take care: the clean-up of {finalizer} deletes {destroyed}")
    assert "do not reinstall, start or mend its controller" in advice
    assert "Install" not in advice


def test_any_other_controllers_return_may_delete_things_too():
    advice = advice_on("cache.acme.io/drain")
    assert "may delete whatever these objects manage" in advice
    assert "Install" not in advice


def test_the_warning_is_not_crowded_out_by_other_blockers():
    others = [held(f"{name}.acme.io/drain", name=name) for name in "abcdefg"]
    assert f"the clean-up of {ARGO} deletes" in advice_on(ARGO, others)


def test_the_control_planes_own_finalizers_get_no_warning():
    assert advice_on("kubernetes.io/pvc-protection").startswith("Find out")


def test_a_node_is_not_to_be_deleted_for_a_namespace():
    found = diagnose(stuck("web", all_removed()), terminating_pod(), node("node-a", "Unknown"))
    assert "delete" not in found.only("namespace-stuck").advice


def on_pods(name="check.acme.io", **more):
    return hook(name, resources=["pods"], group="", **more)


def webhook_advice(*objects):
    found = diagnose(*objects, backend("gate", "policy", ready=False), live=True)
    return {finding.advice for finding in found.findings if finding.code == "webhook-unreachable"}


def test_a_webhook_that_covers_its_own_pods_needs_an_exemption_in_every_configuration():
    (advice,) = webhook_advice(
        webhooks(on_pods()),
        webhooks(on_pods("change.acme.io"), name="changes", kind="Mutating"),
        webhooks(hook("jobs.acme.io"), name="jobs"),
    )
    assert advice.startswith(
        "Exempt namespace policy with a namespaceSelector in MutatingWebhookConfiguration changes and "
        "ValidatingWebhookConfiguration gate,"
    )
    assert "do not delete or restart" in advice


def all_but(key, value):
    return {"matchExpressions": [{"key": key, "operator": "NotIn", "values": [value]}]}


@pytest.mark.parametrize(
    "exemption",
    [
        {"namespaceSelector": all_but("kubernetes.io/metadata.name", "policy")},
        {"objectSelector": all_but("app", "gate")},
        {"matchConditions": [{"name": "not-its-own"}]},
        {"failurePolicy": "Ignore"},
    ],
    ids=lambda exemption: next(iter(exemption)),
)
def test_a_webhook_that_lets_its_own_pods_pass_needs_none(exemption):
    (advice,) = webhook_advice(webhooks(on_pods(**exemption)), make("v1", "Namespace", "shop"))
    assert advice.startswith("Find out why the backend has no ready pod")


def test_a_refusal_of_its_own_pods_outweighs_match_conditions():
    refusal = event(workload("gate", "policy")[1], "FailedCreate", call_failed("no endpoints available"))
    (advice,) = webhook_advice(webhooks(on_pods(matchConditions=[{"name": "other"}])), refusal)
    assert advice.startswith("Exempt namespace policy")


def unplaced(clause, *nodes):
    objects = workload("web", "shop", ready=False)
    refusal = condition(
        "PodScheduled", False, "Unschedulable", f"0/1 nodes are available: 1 node(s) {clause}."
    )
    objects[-1]["spec"]["nodeName"] = ""
    objects[-1]["status"] = {"phase": "Pending", "conditions": [refusal]}
    return diagnose(objects, *nodes).only("unschedulable").advice


def cordoned(role):
    labels = {f"node-role.kubernetes.io/{role}": ""}
    return make("v1", "Node", role, metadata={"labels": labels}, spec={"unschedulable": True})


@pytest.mark.parametrize("role", ["control-plane", "master", "etcd"])
def test_a_cordoned_control_plane_node_is_left_so(role):
    assert "leave them closed to pods" in unplaced("were unschedulable", cordoned(role))
    assert "Find out who cordoned" in unplaced("were unschedulable", cordoned(role), cordoned("worker"))


def test_the_taint_of_a_node_that_is_leaving_is_not_to_be_tolerated():
    assert "do not tolerate" in unplaced("had untolerated taint {ToBeDeletedByClusterAutoscaler: 1}")
    assert "do not tolerate" not in unplaced("had untolerated taint {gpu: true}")


def stale_operator(name, *objects):
    says = condition("Degraded", True, message=f'Deployment "openshift-{name}/server" is not available')
    status = {"conditions": [says], "versions": [{"name": "operator", "version": "4.15.9"}]}
    return diagnose(
        make("config.openshift.io/v1", "ClusterOperator", name, status=status),
        workload("server", f"openshift-{name}"),
        workload(f"{name}-operator", f"openshift-{name}-operator"),
        *objects,
    ).only("operator-status-stale")


@pytest.mark.parametrize(("name", "waiting_on"), [("console", "dns"), ("etcd", "etcd")])
def test_a_restart_that_an_upgrade_rules_out_is_not_advised_either(name, waiting_on):
    upgrade = cluster_version(upgrading_since=ago(hours=2))
    upgrade["status"]["conditions"] = [condition("Progressing", True, message=f"waiting on {waiting_on}")]
    finding = stale_operator(name, upgrade)
    assert (finding.plans, "Restart" in finding.advice) == ((), False)
    assert stale_operator(name).advice.startswith("Restart")


SERVICE_INSTANCE = make(
    "servicecatalog.k8s.io/v1beta1",
    "ServiceInstance",
    "orders",
    "shop",
    status={"conditions": [condition("Ready", False), condition("Failed", True, "UpdateInstanceCallFailed")]},
)
LOST_CLAIM = make(
    "v1", "PersistentVolumeClaim", "data", "shop", spec={"volumeName": "pv"}, status={"phase": "Lost"}
)
LEFT_VERSION = make(
    "operators.coreos.com/v1alpha1",
    "Subscription",
    "kafka",
    "ops",
    status={
        "conditions": [condition("ResolutionFailed", True, message="is not referenced by a subscription")]
    },
)
DOWN_MASTER = node("m1", "Unknown")
DOWN_MASTER["metadata"]["labels"] = {"node-role.kubernetes.io/control-plane": ""}


@pytest.mark.parametrize(
    ("objects", "warning"),
    [
        (SERVICE_INSTANCE, "Deleting it makes the broker destroy"),
        (LOST_CLAIM, "it belongs to another claim now: leave it"),
        (LEFT_VERSION, "Keep its CRDs"),
        (DOWN_MASTER, "reboot or drain no other control plane node"),
        ([answering(500), backend("reports", "audit")], "it wipes whatever the pods keep in an emptyDir"),
        (converted("v1", "v2"), "would also clean up after every object that is being deleted"),
    ],
    ids=["service instance", "lost claim", "operator", "control plane node", "restart", "conversion"],
)
def test_advice_that_could_lose_data_says_so(objects, warning):
    assert warning in diagnose(objects, bystander()).findings[0].advice


def test_clearing_a_namespace_names_what_it_deletes_with_data_first():
    def objects(kind, number, api_version="v1"):
        return [make(api_version, kind, f"x{each}", "web") for each in range(number)]

    (plan,) = diagnose(
        stuck("web", undeletable(PROTOBUF), all_removed()),
        api_service(),
        backend("reports", "audit"),
        objects("AuditPolicy", 2, "audit.acme.io/v1alpha1"),
        objects("ConfigMap", 3),
        objects("LimitRange", 1),
        objects("Secret", 1),
        live=True,
    ).plans
    assert plan.losses == (
        "Deletes 1 Secret, 2 AuditPolicies, 3 ConfigMaps and 1 other object in web.",
        "Removes namespace web for good.",
    )


def test_removing_finalizers_names_the_objects_that_go():
    (plan,) = diagnose(stuck("web", *remaining()), held(), held(name="west"), live=True).plans
    assert plan.losses[0] == "Lets 2 Shards in web go for good, without clean-up."


@pytest.mark.parametrize("family", ["apiservices", "namespaces", "operators", "rbac", "webhooks"])
def test_every_high_risk_plan_names_its_losses_briefly(family):
    reports = (
        diagnose_files([str(case / "dump")], library(), Tuning()) for case in cases_under(PLAYBOOKS / family)
    )
    plans = [plan for report in reports for tree in report.incidents for plan in plans_of(tree)]
    lengths = [len(" ".join(plan.losses)) for plan in plans if plan.risk == "high"]
    assert lengths
    assert all(0 < length <= 200 for length in lengths)
