"""A password in a command reaches no finding, whichever of the kubelet's messages quotes it."""

import pytest

from playbooks.common.withholding import without_commands
from tests.playbooks.test_restarts import ended, killed, web
from tests.playbooks.test_workloads_rollouts import NEW, RUNNING, rollout
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, event, workload

SECRET = "Tr0ub4dor"
COMMAND = f"dbcheck -p{SECRET} ping"
PROBE = {"exec": {"command": ["sh", "-c", COMMAND]}}
NOT_FOUND = f'unable to start container process: exec: "{COMMAND}": executable file not found in $PATH'
HOOK = (
    f"Exec lifecycle hook ([sh -c {COMMAND}]) for Container \"web\" failed - error: command 'sh -c {COMMAND}'"
)
MESSAGES = [
    f'failed: command timed out: "sh -c {COMMAND}" timed out after 1s',
    f'failed: command timed out: "sh -c echo \\"a\\"\\n{COMMAND} && ec',
    f'failed: command "sh -c {COMMAND}" timed out',
    f"errored: rpc error: code = DeadlineExceeded desc = command sh -c {COMMAND} timed out",
    f"errored and resulted in unknown state: rpc error: {NOT_FOUND}",
    f"failed: executable file `{COMMAND}` not found in $PATH",
    f"failed: dbcheck: wrong password '{SECRET}'",
    f"failed: + {COMMAND}\nno answer",
]


def said(result):
    return str([(f.title, f.summary, f.evidence, f.excerpts, f.advice, f.no_fix) for f in result.findings])


@pytest.mark.parametrize("message", MESSAGES)
def test_in_a_probe_loop(message):
    result = diagnose(killed(web(ended(143), {"livenessProbe": PROBE}), f"Liveness probe {message}"))
    assert result.codes == {"probe-restart-loop"}
    assert SECRET not in said(result)


@pytest.mark.parametrize("message", [*(f"Readiness probe {each}" for each in MESSAGES), HOOK])
def test_in_a_stuck_rollout(message):
    objects = rollout(RUNNING, NEW | {"readinessProbe": PROBE})
    result = diagnose(objects, event(objects[-1], "Unhealthy", message))
    assert message[:18] in said(result)
    assert SECRET not in said(result)


@pytest.mark.parametrize(
    "message",
    [
        f'command timed out: "dbcheck {SECRET}" timed out after 1s',
        f"+ dbcheck {SECRET}\n++ echo {SECRET}\nno",
    ],
)
def test_where_the_command_takes_it_from_the_environment(message):
    probe = {"livenessProbe": {"exec": {"command": ["dbcheck", "$(PASSWORD)"]}}}
    result = diagnose(killed(web(ended(143), probe), f"Liveness probe failed: {message}"))
    assert result.only("probe-restart-loop").excerpts
    assert SECRET not in said(result)


def test_in_an_http_probes_query():
    probe = {"livenessProbe": {"httpGet": {"path": f"/health?k={SECRET}", "port": 80}}}
    failure = f'Liveness probe failed: Get "http://192.0.2.7:80/health?k={SECRET}": context deadline exceeded'
    result = diagnose(killed(web(ended(143), probe), failure))
    assert "deadline exceeded" in said(result)
    assert SECRET not in said(result)


def test_in_a_container_that_could_not_start():
    status = ended(128, "StartError")
    status["lastState"]["terminated"]["message"] = NOT_FOUND
    result = diagnose(web(status))
    assert "executable file not found" in said(result)
    assert SECRET not in said(result)


def test_in_a_pod_that_does_not_stop():
    objects = workload("web", "shop")
    objects[-1]["metadata"]["deletionTimestamp"] = ago(hours=1)
    result = diagnose(objects, event(objects[-1], "FailedPreStopHook", HOOK))
    assert "lifecycle hook" in said(result)
    assert SECRET not in said(result)


@pytest.mark.parametrize(
    "message",
    [
        'exec: "/bin/serve": stat /bin/serve: no such file or directory',
        "Liveness probe failed: sh: curl: command not found",
        "Error: no command specified",
    ],
)
def test_other_messages_stay_whole(message):
    assert without_commands(message) == message


def test_a_hooks_output_is_given_without_its_arguments():
    objects = web(ended(0))
    output = f' exited with 1: , message: "+ {COMMAND}\\nno table for \\"{SECRET}\\"\\n"'
    result = diagnose(objects, event(objects[-1], "FailedPostStartHook", HOOK + output, container="web"))
    assert "no table for" in said(result)
    assert SECRET not in said(result)
