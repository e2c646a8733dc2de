"""The safety net: when it speaks, what it says, and whom it leaves alone."""

from datetime import timedelta

import pytest

from bot.model.tuning import Tuning
from tests.support.diagnosing import diagnose
from tests.support.objects import NOW, ago, condition, event, make, namespace, node, service, workload

WEB = "workload-unavailable Deployment/shop/web"
PROBED = {"ports": [{"containerPort": 8080}], "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}}}
HTTP_503 = "Readiness probe failed: HTTP probe failed with statuscode: 503"
REFUSED = 'Readiness probe failed: Get "http://10.1.0.4:9090/ready": dial tcp 10.1.0.4:9090: connect: connection refused'


def lost(name="web", *, since, ready=0, replicas=1, container=PROBED, **more):
    """A workload whose pods served for hours, of which all but `ready` stopped at `since`."""
    objects = workload(name, "shop", replicas=replicas, container=container, **more)
    objects[0]["status"] = {**objects[0]["status"], "readyReplicas": ready, "numberReady": ready}
    for pod in objects[len(objects) - replicas + ready :]:
        pod["status"]["conditions"] = [condition("Ready", False, since=since)]
        pod["status"]["containerStatuses"][0]["ready"] = False
    return objects


def never_ready(name="web", *, since, **more):
    objects = lost(name, since=since, **more)
    for obj in objects:
        obj["metadata"]["creationTimestamp"] = since
        for status in obj["status"].get("containerStatuses", ()):
            status["state"] = {"running": {"startedAt": since}}
    return objects


def log_of(pod, text, container=None):
    return {("shop", pod["metadata"]["name"], container or pod["spec"]["containers"][0]["name"], False): text}


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_the_loss_of_the_last_ready_pod_alerts_after_two_minutes(kind):
    assert diagnose(lost(since=ago(seconds=110), kind=kind)).alerts == []
    assert diagnose(lost(since=ago(seconds=120), kind=kind)).alerts == [
        f"workload-unavailable {kind}/shop/web"
    ]


def test_the_outage_dates_from_the_last_pod_lost():
    objects = lost(since=ago(minutes=9), replicas=2)
    objects[-1]["status"]["conditions"] = [condition("Ready", False, since=ago(minutes=1))]
    assert diagnose(objects).only("workload-unavailable").since == NOW - timedelta(minutes=1)


def test_a_replacement_that_never_gets_ready_is_an_outage_too():
    objects = never_ready(since=ago(seconds=130))
    objects[0]["metadata"]["creationTimestamp"] = ago(days=3)
    objects[0]["status"]["conditions"] = [condition("Progressing", True, "NewReplicaSetAvailable")]
    assert diagnose(objects).alerts == [WEB]

    objects[0]["status"]["conditions"] = [
        condition("Progressing", True, "ReplicaSetUpdated"),
        condition("Available", False, since=ago(seconds=130)),
    ]
    assert diagnose(objects).alerts == []


def test_short_runs_without_a_probe_do_not_restart_the_clock():
    status = {
        "restartCount": 2,
        "state": {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 2m40s restarting failed"}},
        "lastState": {
            "terminated": {"exitCode": 1, "startedAt": ago(seconds=6), "finishedAt": ago(seconds=5)}
        },
    }
    assert diagnose(lost(since=ago(seconds=5), status=status)).alerts == ["crash-loop Deployment/shop/web"]


def test_one_that_never_served_gets_longer():
    assert diagnose(never_ready(since=ago(minutes=9))).alerts == []
    assert diagnose(never_ready(since=ago(minutes=11))).alerts == [WEB]


def test_no_hold_setting_shortens_the_time_that_probes_allow():
    slow = {**PROBED, "startupProbe": {"tcpSocket": {"port": 8080}, "failureThreshold": 180}}
    impatient = Tuning(hold=timedelta(seconds=1))
    assert not diagnose(never_ready(since=ago(minutes=25), container=slow), tuning=impatient).findings
    assert not diagnose(never_ready(since=ago(seconds=40), container={}), tuning=impatient).findings
    assert diagnose(never_ready(since=ago(minutes=35), container=slow)).alerts == [WEB]


def test_some_pods_must_be_lost_for_long():
    assert diagnose(lost(since=ago(minutes=10), replicas=3, ready=2)).alerts == []
    found = diagnose(lost(since=ago(minutes=20), replicas=3, ready=2))
    assert found.alerts == [WEB]
    assert found.findings[0].severity == "warning"


def test_it_quotes_the_probe_and_the_log():
    objects = lost(since=ago(minutes=5))
    log = "".join(f"12:00:{n:02} ERROR licence 7 has expired\n12:00:{n:02} GET /ready\n" for n in range(40))
    finding = diagnose(
        objects, event(objects[-1], "Unhealthy", HTTP_503), logs=log_of(objects[-1], log)
    ).findings[0]

    assert finding.summary.endswith("fails its readiness probe on /ready on port 8080, with HTTP 503.")
    assert HTTP_503 in finding.evidence
    assert finding.excerpts[0].lines == ("12:00:39 ERROR licence 7 has expired", "12:00:39 GET /ready")


def test_a_probe_on_the_wrong_port_is_known_from_its_first_failures():
    wrong = {**PROBED, "readinessProbe": {"httpGet": {"path": "/ready", "port": 9090}}}
    objects = never_ready(since=ago(minutes=3), container=wrong)
    found = diagnose(objects, event(objects[-1], "Unhealthy", REFUSED))
    assert found.alerts == [WEB]
    assert "it calls port 9090, while the container declares 8080" in found.findings[0].summary

    slow = never_ready(since=ago(minutes=3))
    assert diagnose(slow, event(slow[-1], "Unhealthy", REFUSED.replace("9090", "8080"))).alerts == []
    served = lost(since=ago(minutes=3), container=wrong)
    assert "cannot pass" not in diagnose(served, event(served[-1], "Unhealthy", REFUSED)).text


def test_an_init_container_that_waits_for_a_database_is_its_effect():
    web, db = never_ready(since=ago(minutes=30)), lost("db", since=ago(minutes=40), kind="StatefulSet")
    web[-1]["spec"]["initContainers"] = [{"name": "wait"}]
    web[-1]["status"] |= {
        "phase": "Pending",
        "initContainerStatuses": [{"name": "wait", "state": {"running": {"startedAt": ago(minutes=30)}}}],
        "containerStatuses": [{"name": "web", "state": {"waiting": {"reason": "PodInitializing"}}}],
    }
    web[0]["status"]["conditions"] = [condition("Progressing", False, "ProgressDeadlineExceeded")]
    logs = log_of(web[-1], "dial tcp db:5432: connect: connection refused\n", "wait")
    found = diagnose(web, db, service("db", "shop", "db", 5432), logs=logs)

    assert found.alerts == ["workload-unavailable StatefulSet/shop/db"]
    assert "init container wait does not finish" in found.text


def test_a_specific_finding_is_the_root_even_under_its_hold():
    pulling = {"state": {"waiting": {"reason": "ErrImagePull", "message": "manifest unknown"}}}
    assert diagnose(lost(since=ago(minutes=3), status=pulling)).alerts == ["image-pull Deployment/shop/web"]


def test_a_lost_node_takes_its_workloads_but_no_older_fault():
    old = lost("old", since=ago(hours=2))
    daemon = lost("logs", since=ago(minutes=8), kind="DaemonSet")
    found = diagnose(
        node("node-a", "Unknown", ago(minutes=8)),
        lost(since=ago(minutes=8)),
        daemon,
        old,
        event(old[-1], "Unhealthy", HTTP_503),
    )
    assert sorted(found.alerts) == ["node-not-ready Node/node-a", "workload-unavailable Deployment/shop/old"]


def test_bare_pods_count_unless_they_are_meant_to_end():
    pod = lost(since=ago(minutes=20))[-1]
    pod["metadata"] |= {"name": "tool", "ownerReferences": [], "labels": {}}
    assert diagnose(pod).alerts == ["workload-unavailable Pod/shop/tool"]
    pod["spec"]["restartPolicy"] = "Never"
    assert not diagnose(pod).findings


def test_what_need_not_serve_is_quiet():
    assert not diagnose(lost(since=ago(hours=1)), namespace("shop", deleted=ago(minutes=1))).alerts
    assert not diagnose(workload("web", "shop", replicas=0), live=True).findings

    paused = lost(since=ago(hours=1), replicas=2, ready=1)
    paused[0]["spec"]["paused"] = True
    assert not diagnose(paused).findings

    leaving = node("node-a") | {"spec": {"taints": [{"key": "ToBeDeletedByClusterAutoscaler"}]}}
    assert not diagnose(lost(since=ago(hours=1), kind="DaemonSet"), leaving).findings


def test_a_dump_without_pods_proves_nothing_unless_the_workload_says_so():
    deployment = make("apps/v1", "Deployment", "web", "shop", spec={"replicas": 2})
    assert not diagnose(deployment).findings
    assert diagnose(deployment | {"status": {"conditions": [condition("Available", False)]}}).alerts == [WEB]


def standing_by(name="web", kind="StatefulSet", ready=1):
    return never_ready(name, since=ago(days=2), replicas=2, ready=ready, kind=kind)


def test_vaults_standby_is_quiet_unless_it_is_sealed_or_has_no_leader():
    def alerts(answer, ready=1):
        objects = standing_by("vault", ready=ready)
        return diagnose(objects, [event(pod, "Unhealthy", answer) for pod in objects[1 + ready :]]).alerts

    assert not alerts(HTTP_503.replace("503", "429"))
    assert alerts(HTTP_503.replace("503", "429"), ready=0)
    assert alerts("Readiness probe failed: Initialized true\nSealed          true\nHA Mode standby")


def test_a_pod_that_waits_for_the_lease_is_a_standby():
    objects = standing_by(kind="Deployment")
    objects[0]["status"]["conditions"] = [condition("Progressing", False, "ProgressDeadlineExceeded")]
    holder = {"holderIdentity": f"{objects[-2]['metadata']['name']}_4f2c"}
    lease = make("coordination.k8s.io/v1", "Lease", "lock", "shop", spec=holder)
    waits = "I0310 leaderelection.go:250] attempting to acquire leader lease shop/lock...\n"

    assert not diagnose(objects, lease).findings
    assert not diagnose(objects, logs=log_of(objects[-1], waits)).findings
    assert diagnose(objects, lease, logs=log_of(objects[-1], f"{waits}ERROR cannot load config\n")).alerts
    assert diagnose(objects).alerts


def test_a_daemon_that_a_node_under_pressure_turns_away_is_its_effect():
    pressed = node("node-b")
    pressed["status"]["conditions"].append(condition("DiskPressure", True))
    daemon, serving, _ = workload("logs", "shop", kind="DaemonSet", replicas=2)
    daemon["status"] |= {"numberReady": 1, "currentNumberScheduled": 1}
    assert diagnose(pressed, daemon, serving, live=True).alerts == ["node-pressure Node/node-b"]


def test_unready_clients_of_one_outside_host_are_one_incident():
    clients = [lost(name, since=ago(minutes=6)) for name in ("web", "cart")]
    line = "ERROR dial tcp db.example.net:5432: i/o timeout\n"
    found = diagnose(clients, logs={**log_of(clients[0][-1], line), **log_of(clients[1][-1], line)})
    assert len(found.alerts) == 1
    assert "web cannot reach db.example.net" in found.text


def replaced(*, since, **more):
    """An old workload whose only pod was made at `since`."""
    objects = never_ready(since=since, **more)
    objects[0]["metadata"]["creationTimestamp"] = ago(days=3)
    objects[0]["status"]["conditions"] = [condition("Progressing", True, "NewReplicaSetAvailable")]
    return objects


def creating(pod):
    pod["status"]["phase"] = "Pending"
    pod["status"]["containerStatuses"][0]["state"] = {"waiting": {"reason": "ContainerCreating"}}
    return pod


def test_waking_from_zero_is_a_first_start():
    scaler = make("keda.sh/v1alpha1", "ScaledObject", "web", "shop", spec={"scaleTargetRef": {"name": "web"}})
    assert diagnose(replaced(since=ago(minutes=7)), scaler).alerts == []
    assert diagnose(replaced(since=ago(minutes=11)), scaler).alerts == [WEB]
    assert diagnose(lost(since=ago(minutes=3)), scaler).alerts == [WEB]


def test_a_daemon_whose_only_node_is_new_is_at_its_first_start():
    objects, host = replaced(since=ago(minutes=4), kind="DaemonSet"), node("node-a")
    host["metadata"]["creationTimestamp"] = ago(days=3)
    assert diagnose(objects, host).alerts
    host["metadata"]["creationTimestamp"] = ago(minutes=5)
    assert diagnose(objects, host).alerts == []


def test_a_past_wait_for_a_node_is_no_fault_of_a_pod_that_has_one():
    objects = replaced(since=ago(minutes=3))
    waited = event(creating(objects[-1]), "FailedScheduling", "0/3 nodes are available: 3 Insufficient cpu.")
    assert diagnose(objects, waited).alerts == []


def test_a_pod_that_has_been_starting_for_weeks_alerts_unless_its_node_has_since_gone():
    pod = creating(never_ready(since=ago(days=20))[-1])
    assert diagnose(pod).alerts
    assert diagnose(pod, node("node-a")).alerts
    assert diagnose(pod, node("node-b")).alerts == []


def test_a_stuck_rollout_names_its_cause_and_quotes_it_once():
    objects = never_ready(since=ago(minutes=20))
    objects[0]["status"]["conditions"] = [condition("Progressing", False, "ProgressDeadlineExceeded")]
    finding = diagnose(objects, event(objects[-1], "Unhealthy", HTTP_503)).only("rollout-stuck")
    assert finding.title == "web fails its readiness probe, so its rollout is stuck"
    assert sum(HTTP_503 in line for line in finding.evidence) == 1


def without_network(name, since):
    host = node(name)
    host["metadata"]["creationTimestamp"] = since
    message = "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady"
    host["status"]["conditions"] = [condition("Ready", False, "KubeletNotReady", message, since=since)]
    return host


def test_a_new_cluster_has_time_to_get_its_network_plugin_and_then_one_incident():
    def alerts(since):
        pod = workload("coredns", "kube-system")[-1]
        pod["metadata"]["creationTimestamp"], pod["spec"]["nodeName"] = since, ""
        said = "0/2 nodes are available: 2 node(s) had untolerated taint {node.kubernetes.io/not-ready: }."
        unplaced = condition("PodScheduled", False, "Unschedulable", said, since=since)
        pod["status"] = {"phase": "Pending", "conditions": [unplaced]}
        hosts = [without_network(name, since) for name in ("node-a", "node-b")]
        return diagnose(pod, hosts, service("kube-dns", "kube-system", "coredns")).alerts

    assert alerts(ago(seconds=90)) == []
    assert alerts(ago(minutes=30)) == ["node-not-ready Node/node-a"]
