"""What the recordings of a real kubelet do not show of a stand-in pod's life."""

import pytest

from bot.sandbox.stage import container
from tests.support.stand_in_pods import Watched, age_at, lasted

HTTP = {"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}}


def probe(handler=HTTP, **timing):
    defaults = {"periodSeconds": 10, "timeoutSeconds": 1, "successThreshold": 1, "failureThreshold": 3}
    return handler | defaults | timing


def pod(behaviour, *, policy="Always", **spec):
    return Watched(
        {
            "metadata": {"name": "web-1", "namespace": "shop", "uid": "u1"},
            "spec": {
                "containers": [container("web", behaviour=behaviour, **spec)],
                "restartPolicy": policy,
                "terminationGracePeriodSeconds": 30,
            },
        }
    )


def limits(**amounts):
    return {"limits": amounts}


def test_readiness_follows_its_probe_and_restarts_nothing():
    web = pod({"START": 15, "UNREADY": 100}, readinessProbe=probe(successThreshold=2))
    assert [web.at(age).main["ready"] for age in (29, 30, 119, 120, 900)] == [False, True, True, False, False]
    assert (web.main["started"], web.main["restartCount"]) == (True, 0)
    assert age_at(web.condition("Ready")["lastTransitionTime"]) == 120


@pytest.mark.parametrize(("readiness_timeout", "ready"), [(1, False), (5, True)])
def test_a_slow_check_needs_time_from_each_probe(readiness_timeout, ready):
    probes = {
        "livenessProbe": probe(timeoutSeconds=5),
        "readinessProbe": probe(timeoutSeconds=readiness_timeout),
    }
    web = pod({"SLOW": 1.5}, **probes).at(600)
    assert (web.main["ready"], web.main["restartCount"], not web.events("Unhealthy")) == (ready, 0, ready)


def test_a_startup_probe_that_never_passes_kills_when_its_time_is_up():
    web = pod({"PORT": 9090}, startupProbe=probe(failureThreshold=30), livenessProbe=probe())
    assert (web.at(289).main["started"], web.main["restartCount"]) == (False, 0)
    assert (web.at(291).main["started"], web.main["restartCount"]) == (False, 1)
    (killing,) = web.events("Killing")
    assert killing["message"] == "Container web failed startup probe, will be restarted"
    assert killing["involvedObject"]["fieldPath"] == "spec.containers{web}"
    assert killing["lastTimestamp"] == web.last_run["finishedAt"]


@pytest.mark.parametrize(
    ("behaviour", "handler", "words"),
    [
        (
            {"PORT": 9090},
            {"grpc": {"port": 8080}},
            'timeout: failed to connect service "192.0.2.9:8080" within 1s',
        ),
        ({"SLOW": 2}, {"grpc": {"port": 8080}}, "timeout: health rpc did not complete within 1s"),
        (
            {"PORT": 9090},
            {"tcpSocket": {"port": "http"}},
            "dial tcp 192.0.2.9:8080: connect: connection refused",
        ),
        ({"SICK": 0}, HTTP, "HTTP probe failed with statuscode: 503"),
    ],
)
def test_each_kind_of_probe_fails_in_its_own_words(behaviour, handler, words):
    web = pod(behaviour, livenessProbe=probe(handler), ports=[{"name": "http", "containerPort": 8080}]).at(25)
    assert web.events("Unhealthy")[0]["message"].startswith(f"Liveness probe failed: {words}")
    assert web.main["restartCount"] == 1


@pytest.mark.parametrize(
    ("term", "more", "ending"),
    [
        (0, {}, (0, "Completed", 20)),
        (143, {}, (143, "Error", 20)),
        ("ignore", {}, (137, "Error", 50)),
        ("ignore", {"livenessProbe": probe(terminationGracePeriodSeconds=5)}, (137, "Error", 25)),
        (143, {"lifecycle": {"preStop": {"sleep": {"seconds": 7}}}}, (143, "Error", 27)),
        ("ignore", {"lifecycle": {"preStop": {"sleep": {"seconds": 30}}}}, (137, "Error", 52)),
    ],
)
def test_a_probes_kill_ends_as_the_program_takes_sigterm(term, more, ending):
    run = pod({"SICK": 0, "TERM": term}, **{"livenessProbe": probe()} | more).at(ending[2] + 1).last_run
    assert (run["exitCode"], run["reason"], lasted(run)) == ending


def test_a_deleted_pod_has_its_grace_period_and_is_not_restarted():
    web = pod({"TERM": "ignore", "HOOK": "preStop"}, lifecycle={"preStop": {"exec": {"command": ["drain"]}}})
    web.at(100).life.stop(10)
    assert not web.at(109).life.ended
    assert (web.at(110).status["phase"], web.last_run["exitCode"], web.at(200).main["restartCount"]) == (
        "Failed",
        137,
        0,
    )
    told = [each["message"] for each in web.events("Killing", "FailedPreStopHook")]
    assert told == ["Stopping container web", "PreStopHook failed"]


def test_a_container_is_not_running_until_its_post_start_hook_returns():
    web = pod({}, lifecycle={"postStart": {"sleep": {"seconds": 5}}})
    assert (web.at(4).status["phase"], web.main["state"]) == (
        "Pending",
        {"waiting": {"reason": "ContainerCreating"}},
    )
    assert (web.at(5).status["phase"], web.main["ready"]) == ("Running", True)


@pytest.mark.parametrize(("limit", "survives"), [("256Mi", 156), ("0.5Gi", 412)])
def test_a_higher_limit_only_delays_a_leak(limit, survives):
    web = pod({"MEMORY": 100, "LEAK": 1}, resources=limits(memory=limit))
    assert (web.at(survives).main["ready"], web.main["restartCount"]) == (True, 0)
    run = web.at(survives + 1).last_run
    assert (run["exitCode"], run["reason"], lasted(run)) == (137, "OOMKilled", survives)


def test_a_leak_without_a_limit_is_evicted_for_the_nodes_memory():
    status = (web := pod({"LEAK": 1024})).at(300).status
    assert (status["phase"], status["reason"], web.main["restartCount"]) == ("Failed", "Evicted", 0)
    assert status["message"].startswith("The node was low on resource: memory. ")
    assert web.condition("DisruptionTarget")["reason"] == "TerminationByKubelet"


def test_too_small_a_limit_fails_before_any_container_runs():
    web = pod({}, resources=limits(memory="2Mi")).at(60)
    (event,) = web.events()
    assert (event["reason"], event["count"], web.status["phase"]) == ("FailedCreatePodSandBox", 5, "Pending")
    assert "container init was OOM-killed" in event["message"]


def test_events_stall_while_the_kills_go_on():
    web = pod({"SICK": 0}, livenessProbe=probe()).at(1500)
    (killing,) = web.events("Killing")
    assert (killing["count"], web.main["restartCount"]) == (6, 13)
    assert age_at(web.last_run["finishedAt"]) - age_at(killing["lastTimestamp"]) > 15 * 60


def test_a_long_run_is_restarted_without_back_off():
    assert pod({"EXIT": 1, "RUNS": 700}).at(5 * 700 + 2).main["restartCount"] == 5


@pytest.mark.parametrize(
    ("policy", "phase", "restarts"),
    [("Never", "Failed", 0), ("OnFailure", "Running", 2), ("Always", "Running", 2)],
)
def test_the_restart_policy_decides_after_a_failure(policy, phase, restarts):
    web = pod({"EXIT": 1, "FAILS": 2}, policy=policy).at(60)
    assert (web.status["phase"], web.main["restartCount"]) == (phase, restarts)


def test_a_job_that_succeeds_is_not_restarted():
    assert pod({"EXIT": 0}, policy="OnFailure").at(60).status["phase"] == "Succeeded"


@pytest.mark.parametrize("behaviour", [{"START": "soon"}, {"STRAT": 1}, {"STALL": "1/0"}])
def test_a_bad_variable_is_named_in_the_pods_status(behaviour):
    waiting = pod(behaviour).main["state"]["waiting"]
    assert waiting["reason"] == "CreateContainerConfigError"
    assert next(iter(behaviour)) in waiting["message"]
