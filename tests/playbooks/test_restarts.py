from datetime import timedelta

import pytest

from bot.model.kinds import EVENT
from bot.model.tuning import Tuning
from playbooks.restarts.last_words import telling
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, cluster_version, event, make, node, workload

HTTP = {"httpGet": {"path": "/healthz", "port": 8080}}
LIVENESS = {"livenessProbe": HTTP}
KILLING = "Container web failed liveness probe, will be restarted"
REFUSED = "Liveness probe failed: dial tcp 192.0.2.7:8080: connect: connection refused"
TIMEOUT = "Liveness probe failed: context deadline exceeded"
WEB = "/spec/template/spec/containers/[name=web]"


def ended(code=1, reason="Error", *, lasted=600, seconds_ago=120, restarts=6, running=False):
    times = {"startedAt": ago(seconds=seconds_ago + lasted), "finishedAt": ago(seconds=seconds_ago)}
    waiting = {"waiting": {"reason": "CrashLoopBackOff"}}
    return {
        "restartCount": restarts,
        "state": {"running": {"startedAt": times["finishedAt"]}} if running else waiting,
        "lastState": {"terminated": {"exitCode": code, "reason": reason, **times}},
    }


def web(status, container=None, namespace="shop", **more):
    ready = "running" in status["state"]
    return workload("web", namespace, ready=ready, container=container, status=status, **more)


def killed(objects, failure=TIMEOUT, killing=KILLING, container="web", last=None):
    events = [("Unhealthy", failure, "Warning"), ("Killing", killing, "Normal")]
    return [
        *objects,
        *(
            event(objects[-1], reason, message, type=type, container=container, count=6, last=last)
            for reason, message, type in events
            if message
        ),
    ]


def starved(limit="256Mi", **more):
    resources = {"limits": {"memory": limit}, "requests": {"memory": "128Mi"}}
    return web(ended(137, "OOMKilled"), {"resources": resources}, **more)


def changes(plan):
    return {c.path.removeprefix(f"{WEB}/"): (c.before, c.after) for c in plan.steps[0].changes}


@pytest.mark.parametrize("code", [0, 1, 2, 137, 143])
@pytest.mark.parametrize(
    "killing",
    [
        KILLING,
        "Killing container with id docker://web:Container failed liveness probe.. Container will be killed",
    ],
)
def test_a_liveness_kill_is_known_at_any_exit_code(code, killing):
    result = diagnose(killed(web(ended(code), LIVENESS), killing=killing, container=None))
    assert result.alerts == ["probe-restart-loop Deployment/shop/web"]
    (plan,) = result.plans
    assert changes(plan) == {"livenessProbe/timeoutSeconds": (1, 5), "livenessProbe/failureThreshold": (3, 6)}
    assert plan.settle == timedelta(minutes=20)


def test_a_plan_does_not_drift_with_restarts():
    first, later = (
        diagnose(killed(web(status, LIVENESS)), live=True).plans[0].hash
        for status in (ended(143), ended(137, restarts=9, lasted=900, running=True))
    )
    assert first == later


@pytest.mark.parametrize(
    "objects",
    [
        killed(web(ended(1), LIVENESS), REFUSED, killing=None),
        killed(web(ended(1, lasted=1), LIVENESS), last=ago(minutes=40)),
        killed(web(ended(143), LIVENESS), container="proxy"),
        killed(web(ended(143), LIVENESS), "Liveness probe errored: rpc error", killing=None),
        web(ended(137), LIVENESS),
    ],
    ids=["dying by itself", "old kill", "another container", "errored probe", "137 alone"],
)
def test_a_probe_is_not_blamed_without_evidence(objects):
    result = diagnose(objects)
    assert (result.alerts, result.plans) == (["crash-loop Deployment/shop/web"], [])


def test_without_events_timing_points_to_the_probe_but_earns_no_button():
    result = diagnose(web(ended(137, lasted=58), LIVENESS), live=True, blind=[EVENT])
    assert "probably" in result.only("probe-restart-loop").summary
    assert result.plans == []


def test_a_slow_start_gets_a_startup_probe_with_the_same_headers():
    handler = {"httpGet": {**HTTP["httpGet"], "httpHeaders": [{"name": "Host", "value": "web"}]}}
    (plan,) = diagnose(killed(web(ended(143, lasted=30), {"livenessProbe": handler}), REFUSED)).plans
    timing = {"timeoutSeconds": 5, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 30}
    assert changes(plan) == {"startupProbe": (None, handler | timing)}


def test_a_startup_probe_that_is_too_short_is_lengthened():
    objects = web(ended(143, lasted=30), {**LIVENESS, "startupProbe": HTTP})
    messages = (
        text.replace("liveness", "startup").replace("Liveness", "Startup") for text in (REFUSED, KILLING)
    )
    (plan,) = diagnose(killed(objects, *messages)).plans
    assert changes(plan)["startupProbe/failureThreshold"] == (3, 30)


@pytest.mark.parametrize(
    ("container", "failure", "why"),
    [
        (LIVENESS, "Liveness probe failed: HTTP probe failed with statuscode: 404", "HTTP 404"),
        ({**LIVENESS, "ports": [{"containerPort": 3000}]}, REFUSED, "declares 3000"),
        ({"livenessProbe": {**HTTP, "failureThreshold": 30}}, TIMEOUT, "already tolerates 300 s"),
    ],
)
def test_a_probe_that_more_time_cannot_help_is_not_relaxed(container, failure, why):
    result = diagnose(killed(web(ended(143), container), failure))
    assert why in result.text
    assert result.plans == []


def test_a_probe_commands_output_stays_out_of_the_evidence():
    objects = web(ended(143), {"livenessProbe": {"exec": {"command": ["check"]}}})
    finding = diagnose(killed(objects, "Liveness probe failed: order 4711")).only("probe-restart-loop")
    assert "4711" in str(finding.excerpts)
    assert "4711" not in str(finding.evidence)


def test_probes_are_split_only_where_the_readiness_path_is_known():
    objects = killed(web(ended(143), {**LIVENESS, "readinessProbe": HTTP}))
    assert [plan.fix for plan in diagnose(objects).plans] == ["bump-probe"]
    _, split = diagnose(objects, tuning=Tuning(readiness_paths={"*/web": "/ready"})).plans
    assert changes(split)["readinessProbe/httpGet/path"] == ("/healthz", "/ready")


@pytest.mark.parametrize(
    ("limit", "raised"),
    [("256Mi", "512Mi"), ("512Mi", "1Gi"), ("3Gi", "4Gi"), ("500M", "953Mi"), ("4Gi", None), ("256m", None)],
)
def test_a_memory_limit_is_doubled_within_the_cap(limit, raised):
    finding = diagnose(starved(limit)).only("oom-killed")
    assert [changes(plan)["resources/limits/memory"][1] for plan in finding.plans] == [raised] * bool(raised)
    assert bool(finding.no_fix) != bool(raised)


def test_a_limit_range_lowers_the_cap():
    limits = make("v1", "LimitRange", "most", "shop", spec={"limits": [{"max": {"memory": "300Mi"}}]})
    (plan,) = diagnose(starved(), limits, live=True).plans
    assert changes(plan) == {"resources/limits/memory": ("256Mi", "300Mi")}


def test_memory_running_out_with_no_limit_blames_the_node():
    finding = diagnose(web(ended(137, "OOMKilled"))).only("oom-killed")
    assert ([ref.name for ref in finding.blames], finding.plans) == (["node-a"], ())


@pytest.mark.parametrize(
    ("kind", "spec", "why"),
    [
        ("Deployment", {"paused": True}, "paused"),
        ("DaemonSet", {"updateStrategy": {"type": "OnDelete"}}, "OnDelete"),
        ("StatefulSet", {"updateStrategy": {"rollingUpdate": {"partition": 2}}}, "partition 2"),
    ],
)
def test_no_patch_where_it_would_not_roll_out(kind, spec, why):
    objects = starved(kind=kind)
    objects[0]["spec"] |= spec
    assert why in diagnose(objects).only("oom-killed").no_fix


def test_no_patch_once_the_template_has_changed():
    assert diagnose(starved("1Gi")[0], starved()[1:]).only("oom-killed").plans == ()


def test_a_patch_is_temporary_under_helm_and_withheld_under_flux():
    (plan,) = diagnose(starved(labels={"app.kubernetes.io/managed-by": "Helm"})).plans
    assert "Temporary" in str(plan.notes)
    assert (
        "Flux"
        in diagnose(starved(labels={"kustomize.toolkit.fluxcd.io/name": "apps"})).only("oom-killed").no_fix
    )


def test_a_sidecar_is_patched_among_the_init_containers():
    objects = starved(kind="StatefulSet")
    for spec in (objects[0]["spec"]["template"]["spec"], objects[1]["spec"]):
        spec["initContainers"] = [{**spec["containers"][0], "restartPolicy": "Always"}]
        spec["containers"] = [{"name": "main"}]
    objects[1]["status"]["initContainerStatuses"] = objects[1]["status"].pop("containerStatuses")
    finding = diagnose(objects).only("oom-killed")
    assert finding.summary.startswith("Sidecar web")
    assert "/initContainers/[name=web]/" in finding.plans[0].steps[0].changes[0].path


@pytest.mark.parametrize(
    ("status", "alerts"),
    [
        (ended(restarts=2), 0),
        (ended(restarts=3), 1),
        (ended(running=True, seconds_ago=14 * 60), 1),
        (ended(running=True, seconds_ago=16 * 60), 0),
        (ended(255, "Unknown", running=True), 0),
        (ended(running=True, lasted=5 * 86400), 0),
    ],
)
def test_only_a_present_loop_alerts(status, alerts):
    found = [s for tree in diagnose(web(status)).report.alerts for s in tree.symptoms if s.served]
    assert sum(each.finding.code == "crash-loop" for each in found) == alerts


def test_a_clean_stop_for_a_reboot_is_no_loop():
    objects = web(ended(0, "Completed", running=True, lasted=7200))
    assert diagnose(objects, node("node-a", since=ago(minutes=2))).alerts == []
    assert diagnose(objects, node("node-a", since=ago(days=2))).alerts == ["crash-loop Deployment/shop/web"]


def test_openshifts_own_containers_may_restart_during_an_upgrade_if_they_come_back():
    upgrade = cluster_version(upgrading_since=ago(minutes=10))
    assert diagnose(web(ended(running=True), namespace="openshift-dns"), upgrade).alerts == []
    assert len(diagnose(web(ended(), namespace="openshift-dns"), upgrade).alerts) == 1


def test_log_lines_go_only_into_excerpts():
    logs = {("shop", "web-5d8f-0", "web", True): "starting\nError: unknown flag: --colour"}
    finding = diagnose(web(ended()), logs=logs).only("crash-loop")
    assert finding.excerpts[0].lines == ("Error: unknown flag: --colour",)
    assert "command line" in finding.advice
    assert "--colour" not in str((finding.summary, finding.evidence, finding.advice))


def test_a_panic_is_picked_out_of_its_stack_trace():
    frames = ["goroutine 1 [running]:", *["main.run(0xc000)", "\t/src/errors.go:12 +0x1d"] * 40]
    assert telling(["listening", "panic: nil map", *frames]) == ("panic: nil map",)


def test_a_probe_that_fails_for_a_denied_call_is_not_relaxed():
    line = 'User "system:serviceaccount:shop:default" cannot list nodes at the cluster scope'
    result = diagnose(killed(web(ended(143), LIVENESS)), logs={("shop", "web-5d8f-0", "web", True): line})
    assert (result.alerts, result.plans) == (["rbac-denied Deployment/shop/web"], [])
