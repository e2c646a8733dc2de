"""Nothing is removed as left over while its controller lives, or its installer is at work."""

import msgspec
import pytest

from bot.cluster.decoding import Decoder
from bot.cluster.state import ClusterState
from bot.model.kinds import NODE
from playbooks.common.olm import SERVICE_VERSION
from tests.support.diagnosing import diagnose
from tests.support.extensions import (
    RBAC,
    all_removed,
    api_service,
    grant,
    held,
    hook,
    remaining,
    stuck,
    webhooks,
    with_own_finalizers,
)
from tests.support.objects import ago, event, make, workload

PATCH = ["patch Shard/web/east"]
OLM = "operators.coreos.com/v1alpha1"
SHARDS = "shards.cache.acme.io"


def shard_among(*objects, shard=None):
    return diagnose(stuck("web", *remaining()), shard or held(), *objects, live=True)


def wrote(manager, when, subresource=""):
    return [{"manager": manager, "operation": "Update", "time": when, "subresource": subresource}]


def granted_to(kind, name, role="shard-writer", **rule):
    writes, binding = grant(**rule)
    writes["metadata"]["name"] = binding["roleRef"]["name"] = role
    binding["subjects"] = [{"kind": kind, "name": name}]
    return [writes, binding]


def lease(name, home, holder):
    spec = {"renewTime": ago(seconds=5), "holderIdentity": holder}
    return make("coordination.k8s.io/v1", "Lease", name, home, spec=spec)


def service_version(name, home="operators", phase="Pending", **spec):
    return make(OLM, "ClusterServiceVersion", name, home, spec=spec, status={"phase": phase})


def subscription(package, home="operators", **status):
    return make(OLM, "Subscription", "wanted", home, spec={"name": package}, status=status)


@pytest.mark.parametrize(
    "entries",
    [
        wrote("manager", ago(minutes=1)),
        wrote("OpenAPI-Generator", ago(minutes=59), "status"),
        wrote("kopf", ago(hours=1)),
        wrote("kubectl-patch", ago(minutes=1), "status"),
    ],
    ids=["just now", "once, then retries alike", "in the second of the deletion", "a shell operator"],
)
def test_a_write_since_the_deletion_keeps_the_finalizer(entries):
    result = shard_among(shard=held(managedFields=entries))
    assert result.steps == []
    assert f"{entries[0]['manager']} has written Shard web/east since its deletion" in result.text


@pytest.mark.parametrize(
    "entries",
    [
        wrote("manager", ago(hours=2), "status"),
        wrote("kubectl-annotate", ago(minutes=1)),
        wrote("kube-controller-manager", ago(minutes=1)),
    ],
    ids=["before the deletion", "a person", "the garbage collector"],
)
def test_other_writes_do_not(entries):
    assert shard_among(shard=held(managedFields=entries)).steps == PATCH


def test_a_namespaces_own_finalizer_stays_for_a_writer_but_not_for_its_conditions():
    def steps(entries):
        target = with_own_finalizers(stuck("web", all_removed()), metadata=["acme.io/tenant"])
        target["metadata"]["managedFields"] = entries
        return diagnose(target, live=True).steps

    assert steps(wrote("provisioner", ago(minutes=5))) == []
    assert steps(wrote("any-distribution", ago(minutes=5), "status")) == ["patch Namespace/web"]


@pytest.mark.parametrize("type", ["Warning", "Normal"])
def test_an_event_since_the_deletion_keeps_the_finalizer(type):
    assert shard_among(event(held(), "Draining", "trying again", type=type)).steps == []
    earlier = {**event(held(), "DrainFailed", "timed out", last=ago(hours=2)), "firstTimestamp": ago(hours=3)}
    assert shard_among(earlier).steps == PATCH


def test_a_write_to_an_object_that_stays_is_no_change():
    def decoded(when):
        document = make("v1", "Node", "a", metadata={"managedFields": wrote("kubelet", when, "status")})
        return Decoder(NODE).from_json(msgspec.json.encode(document))

    state, told = ClusterState([NODE]), []
    state.put(NODE.id, decoded(ago(minutes=5)))
    state.changes.add(lambda *change: told.append(change))
    state.put(NODE.id, decoded(ago(minutes=1)))
    assert told == []


@pytest.mark.parametrize(
    ("kind", "name", "resource"),
    [
        ("User", "keeper", "shards"),
        ("Group", "robots", "*"),
        ("Group", "system:fleet:agents", "shards/status"),
    ],
)
def test_a_grant_to_a_user_or_group_keeps_the_finalizer(kind, name, resource):
    result = shard_among(granted_to(kind, name, resource=resource))
    assert result.steps == []
    assert f"{kind} {name} may write {SHARDS}" in result.text


@pytest.mark.parametrize(
    "other",
    [
        granted_to("User", "alice", "cluster-admin", group="*", resource="*"),
        granted_to("Group", "developers", "edit"),
        granted_to("User", "system:kube-controller-manager", "system:kube-controller-manager"),
        granted_to("User", "alice", resource="backups"),
    ],
    ids=["administrator", "aggregated role", "control plane", "another resource"],
)
def test_grants_that_every_cluster_has_do_not(other):
    assert shard_among(other).steps == PATCH


def test_an_operator_with_wildcard_rights_is_ruled_out_only_by_the_controllers_idle_account():
    almighty = [grant("infra", "*", "*"), workload("platform-operator", "infra")]
    assert shard_among(almighty).steps == []
    assert shard_among(almighty, grant("departed")).steps == PATCH


def test_a_workload_with_wildcard_rights_is_tied_by_the_resources_name():
    assert shard_among(grant("infra", "*", "*"), workload("shard-keeper", "infra"), grant("old")).steps == []


def test_wildcard_rights_count_in_a_namespaced_role_too():
    role, binding = grant("infra", "*", "*")
    local = [
        make(RBAC, "Role", "all", "infra", rules=role["rules"]),
        make(
            RBAC,
            "RoleBinding",
            "all",
            "infra",
            roleRef={"kind": "Role", "name": "all"},
            subjects=binding["subjects"],
        ),
    ]
    assert shard_among(local, workload("shard-keeper", "infra")).steps == []


@pytest.mark.parametrize(
    ("name", "home"),
    [("argocd-application-controller", "argocd"), ("cluster-version-operator", "openshift-cluster-version")],
)
def test_deployers_and_the_platforms_operators_with_wildcard_rights_are_no_controller(name, home):
    assert shard_among(grant(home, "*", "*"), workload(name, home)).steps == PATCH


def test_a_lease_beside_the_controllers_account_counts_unless_another_workload_holds_it():
    assert shard_among(grant("ops"), lease("leader", "ops", "laptop_51c2")).steps == []
    other = workload("mailer", "ops")
    for obj in other:
        obj["spec"].get("template", obj)["spec"]["serviceAccountName"] = "mailer"
    assert shard_among(grant("ops"), other, lease("leader", "ops", "mailer-5d8f-0_51c2")).steps == PATCH


def definition(**labels):
    return make("apiextensions.k8s.io/v1", "CustomResourceDefinition", SHARDS, metadata={"labels": labels})


@pytest.mark.parametrize(
    "installer",
    [
        service_version("keeper.v2.0.0", customresourcedefinitions={"owned": [{"name": SHARDS}]}),
        service_version("acme-operator.v2.0.0", phase="Installing"),
        [definition(**{"operators.coreos.com/keeper.operators": ""}), subscription("keeper")],
    ],
    ids=["owns the resource", "by name", "between two versions"],
)
def test_a_finalizer_stays_while_olm_installs_its_operator(installer):
    result = shard_among(installer)
    assert result.steps == []
    assert "may be on its way" in result.text


def test_a_finalizer_goes_once_olm_has_uninstalled_its_operator():
    left = definition(**{"operators.coreos.com/keeper.operators": ""})
    assert shard_among(left, service_version("mailer.v1"), subscription("mailer")).steps == PATCH


def leftover_webhook(**meta):
    return webhooks(hook(target="operators/gate-service"), **meta)


def leftover_api(**meta):
    return api_service("operators/gate-service", "ServiceNotFound", **meta)


def application(phase):
    status = {"operationState": {"phase": phase}}
    return make("argoproj.io/v1alpha1", "Application", "keeper", "argocd", status=status)


def helm_job(active):
    labels = {"helmcharts.helm.cattle.io/chart": "keeper"}
    return make("batch/v1", "Job", "deploy", "ci", metadata={"labels": labels}, status={"active": active})


OF_OLM = {"labels": {"olm.owner": "keeper.v1.0.0"}}
OF_HELM = {"annotations": {"meta.helm.sh/release-name": "keeper"}}
EXTENSION = "olm.operatorframework.io"


@pytest.mark.parametrize("leftover", [leftover_webhook, leftover_api])
@pytest.mark.parametrize(
    ("marks", "at_work", "look_alike"),
    [
        (OF_OLM, service_version("keeper.v1.0.0", phase="Replacing"), service_version("mailer.v1.0.0")),
        (OF_OLM, service_version("keeper.v1.1.0", phase="InstallReady"), []),
        (OF_OLM, subscription("keeper"), subscription("mailer")),
        ({}, service_version("gate-operator.v3"), service_version("gate-operator.v3", "elsewhere")),
        (
            {"labels": {f"{EXTENSION}/owner-name": "keeper"}},
            make(f"{EXTENSION}/v1", "ClusterExtension", "keeper"),
            make(f"{EXTENSION}/v1", "ClusterExtension", "mailer"),
        ),
        (
            {"labels": {"argocd.argoproj.io/instance": "keeper"}},
            application("Running"),
            application("Succeeded"),
        ),
        (OF_HELM, helm_job(1), helm_job(0)),
    ],
    ids=["its version", "the next version", "subscription", "unmarked", "extension", "Argo CD", "Helm"],
)
def test_nothing_is_left_over_while_its_installer_is_at_work(leftover, marks, at_work, look_alike):
    result = diagnose(leftover(**marks), at_work, live=True)
    assert result.steps == []
    assert "Let the install or upgrade finish" in result.text
    assert "Leftover" not in str([finding.title for finding in result.findings])
    (step,) = diagnose(leftover(**marks), look_alike, live=True).steps
    assert step.startswith("delete")


def test_what_olm_installed_stays_while_olm_is_out_of_sight():
    assert diagnose(leftover_webhook(**OF_OLM), live=True, blind=[SERVICE_VERSION]).steps == []
    assert diagnose(leftover_webhook(), live=True, blind=[SERVICE_VERSION]).steps != []
