from importlib import import_module

import pytest

from tests.support.diagnosing import diagnose
from tests.support.objects import ago, cluster_version, condition, make, node, workload

OLM = "operators.coreos.com/v1alpha1"
CRASHING = {
    "restartCount": 9,
    "state": {"waiting": {"reason": "CrashLoopBackOff"}},
    "lastState": {"terminated": {"exitCode": 1, "finishedAt": ago(minutes=2)}},
}


def pool(*conditions):
    status = {"conditions": list(conditions)}
    return make("machineconfiguration.openshift.io/v1", "MachineConfigPool", "worker", status=status)


def catalog(state="TRANSIENT_FAILURE"):
    return make(
        OLM, "CatalogSource", "partner", "olm", status={"connectionState": {"lastObservedState": state}}
    )


def subscription(failure):
    return make(OLM, "Subscription", "kafka", "ops", spec={"name": "kafka"}, status={"conditions": [failure]})


def version(phase, reason, minutes=60):
    spec = {"install": {"spec": {"deployments": [{"name": "kafka-operator"}]}}}
    status = {"phase": phase, "reason": reason, "lastTransitionTime": ago(minutes=minutes)}
    return make(OLM, "ClusterServiceVersion", "kafka.v2", "ops", spec=spec, status=status)


def test_a_pool_degraded_by_a_dead_node_joins_it():
    degraded = pool(condition("NodeDegraded", True, message='Node w1 is reporting: "failed to reboot"'))
    found = diagnose(degraded, node("w1", "Unknown"))
    assert found.alerts == ["node-not-ready Node/w1"]
    assert "machine-config-pool-degraded" in found.codes


def test_a_render_failure_points_at_the_machine_config():
    found = diagnose(pool(condition("RenderDegraded", True, message="parsing Ignition config failed")))
    assert "MachineConfig that was changed last" in found.only("machine-config-pool-degraded").advice


@pytest.mark.parametrize(
    "message",
    [
        "error using catalog partner/olm: failed to list bundles",
        "error using catalogsource olm/partner: error encountered while listing bundles",
    ],
)
def test_the_catalog_is_found_in_either_order(message):
    found = diagnose(catalog(), subscription(condition("ResolutionFailed", True, message=message)))
    assert found.alerts == ["olm-catalog-not-ready CatalogSource/olm/partner"]


def test_an_idle_connection_is_healthy():
    assert diagnose(catalog("IDLE")).codes == set()


def test_live_holds_run_from_first_sight_where_olm_records_no_time():
    found = diagnose(catalog(), subscription({"type": "ResolutionFailed", "status": "True"}), live=True)
    assert [finding.since for finding in found.findings] == [None, None]


def test_a_failed_install_plan_is_quoted():
    failure = condition("InstallPlanFailed", True, "InstallComponentFailed", "error validating existing CRs")
    assert (
        "error validating existing CRs"
        in diagnose(subscription(failure)).only("olm-subscription-failed").evidence[0]
    )


@pytest.mark.parametrize(("reason", "alerts"), [("InstallCheckFailed", 1), ("TooManyOperatorGroups", 2)])
def test_the_deployment_is_blamed_only_when_the_install_waits_for_it(reason, alerts):
    crashing = workload("kafka-operator", "ops", ready=False, status=CRASHING)
    assert len(diagnose(version("Failed", reason), crashing).alerts) == alerts


def test_an_install_gets_longer_during_an_upgrade():
    waiting = version("Installing", "InstallWaiting", minutes=20)
    assert len(diagnose(waiting).alerts) == 1
    assert diagnose(waiting, cluster_version(upgrading_since=ago(minutes=25))).alerts == []


def test_olms_kinds_are_still_importable_from_this_family():
    assert import_module("playbooks.openshift.olm").SUBSCRIPTION.resource.kind == "Subscription"
