from datetime import timedelta

import pytest

from bot.model import checks
from bot.model.kinds import POD
from bot.model.tuning import Tuning
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, cluster_version, condition, make, node, service, workload

SAYS_503 = 'APIServicesAvailable: "apps.openshift.io.v1" is not ready: 503'
NO_CONSOLE = "DeploymentAvailable: 0 replicas available for console deployment"
ROUTE_FAILS = 'RouteHealthAvailable: Get "https://console.apps.example.com": EOF'
EVICT_CONSOLE_OPERATOR = "evict Pod/openshift-console-operator/console-operator-5d8f-0"


def operator(name, *conditions, version="4.16.3", operand=None, namespaces=()):
    versions = [{"name": "operator", "version": version}]
    if operand is not None:
        versions.append({"name": name, "version": operand})
    related = [{"resource": "namespaces", "name": namespace} for namespace in namespaces]
    status = {"conditions": list(conditions), "versions": versions, "relatedObjects": related}
    return make("config.openshift.io/v1", "ClusterOperator", name, status=status)


def down(message, since=None):
    return condition("Available", False, "Down", message, since)


def degraded(message, since=None):
    return condition("Degraded", True, "Impaired", message, since)


def progressing(message="Working", since=None):
    return condition("Progressing", True, "Working", message, since)


def console(*conditions, ready=True, operator_ready=True, **more):
    return [
        operator("console", *conditions, **more),
        workload("console", "openshift-console", replicas=2, ready=ready),
        workload("console-operator", "openshift-console-operator", ready=operator_ready),
    ]


def api_server():
    spec = {
        "group": "apps.openshift.io",
        "version": "v1",
        "service": {"namespace": "openshift-apiserver", "name": "api"},
    }
    status = {"conditions": [condition("Available", True, "Passed")]}
    return [
        operator("openshift-apiserver", down(SAYS_503)),
        make("apiregistration.k8s.io/v1", "APIService", "v1.apps.openshift.io", spec=spec, status=status),
        service("api", "openshift-apiserver", "apiserver"),
        workload("apiserver", "openshift-apiserver", replicas=3),
        workload("openshift-apiserver-operator", "openshift-apiserver-operator"),
    ]


def answering(status):
    return lambda check: checks.ApiAnswer(status) if isinstance(check, checks.ApiProbe) else None


def upgrade(waiting_on=None, **started):
    version = cluster_version(upgrading_since=ago(**started))
    if waiting_on:
        message = f"Working towards 4.16.3: 700 of 900 done (77% complete), waiting on {waiting_on}"
        version["status"]["conditions"] = [progressing(message)]
    return version


def test_a_503_from_an_api_that_answers_restarts_only_the_operator():
    found = diagnose(api_server(), live=True, answer=answering(200))
    assert found.alerts == ["operator-status-stale ClusterOperator/openshift-apiserver"]
    assert found.steps == ["evict Pod/openshift-apiserver-operator/openshift-apiserver-operator-5d8f-0"]
    assert (found.plans[0].risk, found.plans[0].owed) == ("low", ())


@pytest.mark.parametrize(
    "how",
    [{"live": True, "answer": answering(503)}, {"live": True, "answer": answering(200), "blind": [POD]}, {}],
    ids=["the API fails", "pods are hidden", "the dump has no answer"],
)
def test_an_available_apiservice_alone_does_not_refute_a_503(how):
    found = diagnose(api_server(), **how)
    assert found.only("operator-unavailable").severity == "critical"
    assert "operator-status-stale" not in found.codes
    assert "restart-operator" not in [plan.fix for plan in found.plans]


@pytest.mark.parametrize(
    "conditions",
    [
        [down(f"{NO_CONSOLE}\n{ROUTE_FAILS}")],
        [down(NO_CONSOLE), degraded("SyncDegraded: Unauthorized")],
        [down("")],
    ],
)
def test_one_claim_that_cannot_be_checked_keeps_the_status_standing(conditions):
    found = diagnose(console(*conditions))
    assert found.alerts == ["operator-unavailable ClusterOperator/console"]
    assert found.steps == []


def test_an_operator_gets_time_to_notice_a_recovery():
    objects = console(down(NO_CONSOLE))
    objects[1][-1]["status"]["conditions"] = [condition("Ready", True, since=ago(seconds=30))]
    assert (diagnose(objects).alerts, diagnose(objects).steps) == ([], [])
    assert diagnose(objects, tuning=Tuning(hold=timedelta(seconds=1))).steps == [EVICT_CONSOLE_OPERATOR]


def test_a_pod_that_is_ready_between_crashes_refutes_nothing():
    looping = {"restartCount": 9, "lastState": {"terminated": {"exitCode": 1, "finishedAt": ago(minutes=6)}}}
    found = diagnose(
        operator("console", down(NO_CONSOLE)), workload("console", "openshift-console", status=looping)
    )
    assert found.only("operator-unavailable").blames[0].name == "console"


def test_a_stale_status_stays_found_while_its_operator_is_down():
    stale = diagnose(console(down(NO_CONSOLE), operator_ready=False)).only("operator-status-stale")
    assert (stale.plans, stale.blames[0].name) == ((), "console-operator")


@pytest.mark.parametrize(
    ("names", "evicted"),
    [(["widgets-operator"], 1), (["widgets-operator", "cluster-widgets-operator"], 0), (["db-operator"], 0)],
)
def test_an_unlisted_operator_is_restarted_only_when_one_deployment_fits(names, evicted):
    says = down('Deployment "widgets/server" is not available (awaiting 1 nodes)')
    workloads = [workload(name, "widgets") for name in ("server", *names)]
    found = diagnose(operator("widgets", says, namespaces=["widgets"]), workloads)
    assert found.alerts == ["operator-status-stale ClusterOperator/widgets"]
    assert found.steps == ["evict Pod/widgets/widgets-operator-5d8f-0"][:evicted]


def test_an_unmanaged_operator_is_not_restarted():
    found = diagnose(console(condition("Available", "Unknown", "Unmanaged"), degraded(NO_CONSOLE)))
    assert "Unmanaged" in found.only("operator-status-stale").no_fix
    assert found.steps == []


def test_an_operand_named_like_an_operator_is_never_restarted():
    says = degraded('Deployment "openshift-monitoring/prometheus-operator" is not available')
    found = diagnose(operator("monitoring", says), workload("prometheus-operator", "openshift-monitoring"))
    assert "could not be identified" in found.only("operator-status-stale").no_fix


@pytest.mark.parametrize(
    ("name", "message", "kind"),
    [
        ("etcd", "EtcdMembersDegraded: 2 of 3 members are available, node-a is unhealthy", "Node"),
        ("dns", 'DaemonSet "openshift-dns/dns-default" is not available (awaiting 1 nodes)', "Node"),
        ("machine-config", "error required pool master is not ready, retrying", "MachineConfigPool"),
        ("image-registry", "ImagePrunerDegraded: Job has reached the specified backoff limit", "CronJob"),
        ("insights", "Unable to report: the token was refused", None),
    ],
)
def test_blame_follows_the_message(name, message, kind):
    found = diagnose(operator(name, degraded(message)), node("node-a", ready=False))
    assert [ref.kind for ref in found.only("operator-degraded").blames] == ([kind] if kind else [])


def test_a_failing_operand_is_not_blamed_for_something_else():
    found = diagnose(console(degraded("CustomLogoDegraded: the logo file is missing"), ready=False))
    assert found.only("operator-degraded").blames == ()


@pytest.mark.parametrize(("message", "alerts"), [(ROUTE_FAILS, 1), ("ConfigAvailable: bad settings", 2)])
def test_another_operator_is_blamed_only_when_the_message_points_to_it(message, alerts):
    found = diagnose(operator("console", down(message)), operator("ingress", down("No load balancer")))
    assert len(found.alerts) == alerts
    assert "operator-unavailable ClusterOperator/ingress" in found.alerts


def test_container_output_in_a_condition_goes_to_excerpts():
    message = (
        'StaticPodsDegraded: pod/etcd-a container "etcd" is terminated: Error: first words\n'
        "StaticPodsDegraded: last words\nNodeInstallerDegraded: 1 nodes are failing on revision 4"
    )
    finding = diagnose(operator("etcd", degraded(message))).only("operator-degraded")
    assert finding.excerpts[0].lines == ("first words", "last words")
    assert "words" not in f"{finding.summary} {finding.evidence}"
    assert "revision 4" in finding.evidence[1]


@pytest.mark.parametrize(
    ("name", "minutes", "alerts"),
    [("etcd", 28, 0), ("etcd", 35, 1), ("machine-config", 80, 0), ("machine-config", 100, 1)],
)
def test_an_upgrade_gives_each_operator_its_budget(name, minutes, alerts):
    found = diagnose(upgrade(hours=3), operator(name, degraded("Unwell", ago(minutes=minutes))))
    assert len(found.alerts) == alerts


def test_trouble_older_than_the_upgrade_keeps_alerting():
    assert diagnose(
        upgrade(minutes=2), operator("machine-config", degraded("Unwell", ago(minutes=30)))
    ).alerts


def test_a_stale_status_in_an_upgrade_is_restarted_only_if_it_holds_the_upgrade():
    objects = console(down(NO_CONSOLE))
    assert diagnose(upgrade("dns", hours=2), objects).steps == []
    (plan,) = diagnose(upgrade("console", hours=2), objects).plans
    assert (plan.risk, plan.during_upgrade) == ("high", True)


@pytest.mark.parametrize("name", ["etcd", "machine-config"])
def test_etcd_and_machine_config_are_never_restarted_in_an_upgrade(name):
    namespace = f"openshift-{name}-operator"
    late = operator(name, progressing(since=ago(hours=3)), version="4.15.9")
    found = diagnose(upgrade(name, hours=4), late, workload(f"{name}-operator", namespace))
    assert found.alerts == [f"operator-upgrade-stuck ClusterOperator/{name}"]
    assert found.steps == []


def test_an_operator_waiting_for_its_turn_holds_nothing_up():
    operators = [operator(name, progressing(), version="4.15.9") for name in ("kube-apiserver", "dns")]
    assert diagnose(upgrade(hours=2), operators).alerts == [
        "operator-upgrade-stuck ClusterOperator/kube-apiserver"
    ]


def test_the_budget_starts_when_the_operator_is_replaced():
    objects = console(progressing(), version="4.15.9")
    objects[2][1]["metadata"]["creationTimestamp"] = ago(minutes=5)
    assert diagnose(upgrade("console", hours=2), objects).alerts == []


def api_server_upgrade(minutes, *pods, own_started=None):
    name = "kube-apiserver"
    own = workload(f"{name}-operator", f"openshift-{name}-operator")
    own[-1]["metadata"]["creationTimestamp"] = own_started or ago(hours=10)
    late = operator(name, progressing(since=ago(minutes=minutes)), version="4.15.9")
    return diagnose(upgrade(name, hours=3), late, own, *pods)


def managed_pod(created=None, phase="Running", ready_since=None, **container):
    status = {
        "phase": phase,
        "conditions": [condition("Ready", phase == "Running", since=ready_since or ago(hours=2))],
        "containerStatuses": [{"name": "main", **container}],
    }
    created = {"creationTimestamp": created or ago(hours=2)}
    return make("v1", "Pod", "member-a", "openshift-kube-apiserver", metadata=created, status=status)


def test_an_operator_within_its_budget_is_left_alone():
    assert api_server_upgrade(22).findings == []


@pytest.mark.parametrize(
    "pod",
    [
        managed_pod(ago(minutes=4)),
        managed_pod(ready_since=ago(minutes=9)),
        managed_pod(phase="Succeeded", state={"terminated": {"finishedAt": ago(minutes=3)}}),
    ],
    ids=["replaced", "became ready", "an installer finished"],
)
def test_an_operator_past_its_budget_is_left_alone_while_it_makes_progress(pod):
    found = api_server_upgrade(70, pod)
    assert (found.alerts, found.steps) == ([], [])


@pytest.mark.parametrize(
    ("pod", "own_started"),
    [
        (managed_pod(ready_since=ago(minutes=40)), None),
        (managed_pod(ready_since=ago(minutes=1), restartCount=7), None),
        (managed_pod(ago(minutes=2), "Failed"), None),
        (managed_pod(), ago(minutes=1)),
    ],
    ids=["standstill", "a restart loop", "a failing installer", "its own restart"],
)
def test_an_operator_past_its_budget_that_makes_no_progress_is_restarted(pod, own_started):
    (plan,) = api_server_upgrade(70, pod, own_started=own_started).only("operator-upgrade-stuck").plans
    assert plan.risk == "high"
    assert plan.losses[0] == "Interrupts the kube-apiserver operator in the middle of the upgrade."


def test_an_operator_whose_status_has_just_changed_is_not_restarted():
    recovered = condition("Degraded", False, since=ago(minutes=3))
    found = diagnose(upgrade("console", hours=2), console(progressing(), recovered, version="4.15.9"))
    assert "still at work" in found.only("operator-upgrade-stuck").no_fix
    assert diagnose(upgrade("console", hours=2), console(progressing(), version="4.15.9")).steps != []


def test_a_stale_status_is_not_restarted_while_the_upgrade_moves():
    objects = console(down(NO_CONSOLE))
    objects[1][-1]["status"]["conditions"] = [condition("Ready", True, since=ago(minutes=8))]
    assert diagnose(upgrade("console", hours=2), objects).steps == []


def test_an_upgrade_held_by_a_failing_operand_gets_no_restart():
    found = diagnose(
        upgrade("console", hours=2), console(progressing(NO_CONSOLE), ready=False, version="4.15.9")
    )
    stuck = found.only("operator-upgrade-stuck")
    assert (stuck.plans, stuck.blames[0].name) == ((), "console")


@pytest.mark.parametrize(
    "operand", ["", "0.0.1-snapshot", "0.0.0-4f2a9c1", "4.16.3_openshift", "quay.io/a@sha256:1"]
)
def test_odd_operand_versions_of_working_operators_are_no_finding(operand):
    assert diagnose(cluster_version(), operator("dns", operand=operand)).findings == []


def test_a_placeholder_in_an_operand_alone_is_info():
    found = diagnose(cluster_version(), operator("dns", operand="0.0.0_version_coredns"))
    assert found.only("operator-version-invalid").severity == "info"


def test_an_add_on_may_have_versions_of_its_own():
    assert diagnose(cluster_version(), operator("aro", version="v20260101.00")).findings == []


def test_an_override_of_the_operators_deployment_is_info():
    version = cluster_version()
    override = {"kind": "Deployment", "namespace": "openshift-console-operator", "name": "console-operator"}
    version["spec"] = {"overrides": [{**override, "unmanaged": True}]}
    assert diagnose(version, console()).only("operator-unmanaged").severity == "info"
