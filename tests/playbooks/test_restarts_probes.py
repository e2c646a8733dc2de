"""Which probe fix is offered, by what the probe ran into."""

import pytest

from bot.model.tuning import Tuning
from tests.playbooks.test_restarts import HTTP, LIVENESS, changes, ended, web
from tests.playbooks.test_restarts_causes import last_run
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, event

GET = 'Get "http://192.0.2.7:8080/healthz": '
REFUSED = GET + "dial tcp 192.0.2.7:8080: connect: connection refused"
TIMEOUT = GET + "context deadline exceeded (Client.Timeout exceeded while awaiting headers)"
NO_GRPC = 'timeout: failed to connect service "192.0.2.7:9000" within 1s: context deadline exceeded'
GRPC = {"grpc": {"port": 9000}}
EXEC = {"exec": {"command": ["check", "--deep"]}}
OTHER_PATH = {"httpGet": {"path": "/ready", "port": 8080}}
RELAXED = {"livenessProbe/timeoutSeconds": (1, 5), "livenessProbe/failureThreshold": (3, 6)}
READINESS = {"readinessProbe/timeoutSeconds": (1, 5)}
SLOW_CHECKS = [
    (HTTP, TIMEOUT),
    (HTTP, GET + "net/http: request canceled (Client.Timeout exceeded while awaiting headers)"),
    (GRPC, "timeout: health rpc did not complete within 1s"),
    (EXEC, 'command timed out: "check --deep" timed out after 1s'),
    (EXEC, 'command "check --deep || echo refused" timed out'),
]


def probed(container, failures, *, kind="liveness", readiness=None, lasted=30, running=False):
    """Killed at the probe's first chance. Failures map a message to its count, the latest first."""
    objects = web(ended(143, lasted=lasted, running=running), container)
    killing = f"Container web failed {kind} probe, will be restarted"
    events = [event(objects[-1], "Killing", killing, type="Normal", container="web", count=6)]
    for probe, seen in ((kind.capitalize(), failures), ("Readiness", readiness or {})):
        for age, (detail, count) in enumerate(seen.items()):
            message, last = f"{probe} probe failed: {detail}", ago(seconds=120 + age)
            events.append(event(objects[-1], "Unhealthy", message, container="web", count=count, last=last))
    return [*objects, *events]


def fixes(result):
    return [plan.fix for plan in result.plans]


def ports(**named):
    return {"ports": [{"name": name, "containerPort": number} for name, number in named.items()]}


@pytest.mark.parametrize(("handler", "failure"), SLOW_CHECKS)
def test_a_check_that_only_times_out_is_no_slow_start(handler, failure):
    result = diagnose(probed({"livenessProbe": handler}, {failure: 18}))
    assert [changes(plan) for plan in result.plans] == [RELAXED]
    assert "takes longer than the 1 s allowed" in result.text


@pytest.mark.parametrize(
    ("failures", "offered"),
    [
        ({REFUSED: 1, TIMEOUT: 17}, ["bump-probe"]),
        ({TIMEOUT: 1, REFUSED: 17}, ["add-startup-probe"]),
        ({REFUSED: 6, TIMEOUT: 12}, ["bump-probe", "add-startup-probe"]),
    ],
)
def test_the_usual_failure_decides_and_not_the_latest(failures, offered):
    assert fixes(diagnose(probed(LIVENESS, failures))) == offered


@pytest.mark.parametrize(("handler", "failure"), SLOW_CHECKS)
def test_readiness_that_makes_the_same_slow_check_is_relaxed_too(handler, failure):
    (plan,) = diagnose(probed({"livenessProbe": handler, "readinessProbe": handler}, {failure: 18})).plans
    assert changes(plan) == RELAXED | READINESS


@pytest.mark.parametrize(
    ("live", "ready"),
    [
        (HTTP, {"httpGet": {"path": "healthz", "port": "http"}}),
        (GRPC, {"grpc": {"port": 9000, "service": ""}}),
        (EXEC, {"exec": {"command": ["/bin/sh", "-ec", "check  --deep\n"]}}),
    ],
)
def test_the_same_check_is_known_in_another_spelling(live, ready):
    container = {"livenessProbe": live, "readinessProbe": ready, **ports(http=8080, rpc=9000)}
    assert changes(diagnose(probed(container, {TIMEOUT: 18})).plans[0]) == RELAXED | READINESS


@pytest.mark.parametrize(
    ("ready", "seen", "more"),
    [
        (OTHER_PATH, {TIMEOUT: 9}, READINESS),
        (OTHER_PATH, {TIMEOUT: 1, REFUSED: 4}, {}),
        (OTHER_PATH, {}, {}),
        ({**HTTP, "timeoutSeconds": 10}, {}, {}),
    ],
)
def test_other_readiness_is_relaxed_only_if_it_times_out_itself(ready, seen, more):
    (plan,) = diagnose(probed({**LIVENESS, "readinessProbe": ready}, {TIMEOUT: 18}, readiness=seen)).plans
    assert changes(plan) == RELAXED | more


def test_the_plan_for_shared_probes_is_the_same_whether_the_pod_is_ready_or_not():
    shared = {**LIVENESS, "readinessProbe": HTTP}
    down, up = (diagnose(probed(shared, {TIMEOUT: 18}, running=each)).plans for each in (False, True))
    assert [plan.hash for plan in down] == [plan.hash for plan in up]


def test_split_probes_leave_readiness_time_to_answer():
    objects = probed({**LIVENESS, "readinessProbe": HTTP}, {TIMEOUT: 18})
    _, split = diagnose(objects, tuning=Tuning(readiness_paths={"*/web": "/ready"})).plans
    assert changes(split).items() >= READINESS.items()


@pytest.mark.parametrize(
    ("failures", "more"),
    [({REFUSED: 12, TIMEOUT: 6}, {"livenessProbe/timeoutSeconds", *READINESS}), ({REFUSED: 18}, set())],
)
def test_a_startup_probe_does_not_hand_over_to_probes_that_time_out(failures, more):
    plan = diagnose(probed({**LIVENESS, "readinessProbe": HTTP}, failures)).plans[0]
    assert set(changes(plan)) == {"startupProbe", *more}


def test_a_slow_startup_check_relaxes_the_probes_that_follow_it():
    container = {"startupProbe": HTTP, **LIVENESS, "readinessProbe": HTTP}
    (plan,) = diagnose(probed(container, {TIMEOUT: 18}, kind="startup")).plans
    assert {changes(plan)[f"{key}/timeoutSeconds"] for key in container} == {(1, 5)}


@pytest.mark.parametrize(
    ("handler", "failure", "why"),
    [
        (HTTP, GET + r'transport connection broken: malformed HTTP response "\x00\x00\x06\x04"', "gRPC"),
        (HTTP, GET + 'transport connection broken: malformed HTTP status code "unknown"', "another protocol"),
        (HTTP, "HTTP probe failed with statuscode: 415", "HTTP 415"),
        (HTTP, GET + "EOF", "hangs up"),
        (HTTP, GET + "read tcp 192.0.2.1:4->192.0.2.7:8080: read: connection reset by peer", "hangs up"),
        (HTTP, GET + "tls: first record does not look like a TLS handshake", "uses TLS"),
        (HTTP, GET + "remote error: tls: certificate required", "handshake is rejected"),
        (HTTP, GET + "stopped after 10 redirects", "redirected"),
        (HTTP, GET + "dial tcp 192.0.2.7:8080: connect: no route to host", "no route"),
        (GRPC, "error: this server does not implement the grpc health protocol", "no gRPC health service"),
        (GRPC, "error: health rpc probe failed: rpc error: code = NotFound desc = unknown service", "name"),
        (GRPC, 'service unhealthy (responded with "SERVICE_UNKNOWN")', "service name"),
        (GRPC, "error: health rpc probe failed: rpc error: code = Unauthenticated desc = no", "credentials"),
        (EXEC, "curl: (22) The requested URL returned error: 404", "HTTP 404"),
        (EXEC, "bash: /health/live.sh: No such file or directory", "cannot be run"),
        (EXEC, "NOAUTH Authentication required.", "credentials"),
    ],
)
def test_a_check_that_is_rejected_gets_no_more_time(handler, failure, why):
    result = diagnose(probed({"livenessProbe": handler}, {REFUSED: 6, failure: 12}))
    assert result.plans == []
    assert why in result.only("probe-restart-loop").summary


@pytest.mark.parametrize(
    ("handler", "failure"),
    [
        (HTTP, "HTTP probe failed with statuscode: 503"),
        (GRPC, 'service unhealthy (responded with "NOT_SERVING")'),
        (EXEC, "cat: can't open '/tmp/started': No such file or directory"),
        (EXEC, "curl: (7) Failed to connect to localhost port 8080 after 0 ms"),
    ],
)
def test_an_answer_of_not_yet_is_a_slow_start(handler, failure):
    assert fixes(diagnose(probed({"livenessProbe": handler}, {failure: 18})))[0] == "add-startup-probe"


@pytest.mark.parametrize(
    ("container", "running", "log", "why"),
    [
        (ports(grpc=50051), False, "", "declares 50051"),
        (ports(http=9000, grpc=50051), False, "", "the gRPC port is 50051"),
        ({"readinessProbe": {"grpc": {"port": 50051}}}, True, "", "passes on port 50051"),
        ({"readinessProbe": {"tcpSocket": {"port": 9000}}}, True, "", "does not answer gRPC"),
        ({}, False, "2026/03/10 11:57:31 main.go:61: server listening at [::]:50051", "listens on 50051"),
        (ports(rpc=9000), False, "gRPC Server started, listening on port 50051", "listens on 50051"),
        (ports(grpc=9000), False, "", None),
        ({}, False, "serving metrics on :9090\nloading the model", None),
        ({}, False, '{"msg":"starting listener","time":"2026-03-10T11:57:31Z"}', None),
    ],
)
def test_a_grpc_probe_that_cannot_connect_is_wrong_or_early(container, running, log, why):
    objects = probed({"livenessProbe": GRPC, **container}, {NO_GRPC: 18}, running=running)
    result = diagnose(objects, logs=last_run(log))
    assert fixes(result) == ([] if why else ["add-startup-probe"])
    assert (why or "finished starting") in result.only("probe-restart-loop").summary


@pytest.mark.parametrize(("lasted", "offered"), [(30, []), (4000, ["bump-probe"])])
def test_an_http_probe_on_a_grpc_port_is_wrong_unless_it_used_to_pass(lasted, offered):
    objects = probed({**LIVENESS, **ports(grpc=8080)}, {TIMEOUT: 18}, lasted=lasted)
    assert fixes(diagnose(objects)) == offered


@pytest.mark.parametrize(("hang_ups", "offered"), [(6, []), (1, ["add-startup-probe"])])
def test_hanging_up_counts_even_where_most_of_a_run_goes_on_starting(hang_ups, offered):
    assert fixes(diagnose(probed(LIVENESS, {REFUSED: 12, GET + "EOF": hang_ups}))) == offered


def test_readiness_speaks_for_a_shared_check_whose_own_events_were_dropped():
    (plan,) = diagnose(probed({**LIVENESS, "readinessProbe": HTTP}, {}, readiness={TIMEOUT: 20})).plans
    assert changes(plan) == RELAXED | READINESS


def test_a_wrong_port_is_known_from_the_kill_alone():
    assert diagnose(probed({"livenessProbe": GRPC, **ports(grpc=50051)}, {})).plans == []


LOADING = "\nloading a segment" * 5


@pytest.mark.parametrize(
    ("declared", "log", "wrong"),
    [
        (ports(web=8080), "Now listening on: http://[::]:5000" + LOADING, True),
        (ports(web=8080), "Server listening on port 5000\nSIGTERM received", True),
        (ports(web=8080), "cluster member listening on port 5000\nupdating the schema", False),
        (ports(web=8080, api=5000), "Now listening on: http://[::]:5000", False),
        (ports(web=8080), "metrics listening on http://[::]:5000", False),
    ],
    ids=["HTTP elsewhere", "its last word", "still starting", "both declared", "a side port"],
)
def test_a_declared_port_can_be_as_stale_as_the_probe(declared, log, wrong):
    result = diagnose(probed(LIVENESS | declared, {REFUSED: 18}), logs=last_run(log))
    assert fixes(result) == ([] if wrong else ["add-startup-probe"])
    assert ("listens on 5000" in result.text) == wrong


@pytest.mark.parametrize("other", ["http server started", "grpc-gateway listening"])
def test_a_grpc_probe_is_wrong_on_an_open_port_if_the_log_gives_grpc_another(other):
    log = f'{{"msg":"grpc server started","addr":":50051"}}\n{{"msg":"{other}","addr":":9000"}}'
    objects = probed({"livenessProbe": GRPC, **ports(a=9000, b=50051)}, {NO_GRPC: 18})
    result = diagnose(objects, logs=last_run(log))
    assert result.plans == []
    assert "listens on 50051" in result.text


def test_a_grpc_probe_on_an_http_port_is_wrong_even_if_a_busy_kubelet_kills_late():
    container = {"livenessProbe": GRPC, "readinessProbe": {"httpGet": {"path": "/ready", "port": 9000}}}
    result = diagnose(probed(container, {NO_GRPC: 18}, lasted=45, running=True))
    assert fixes(result) == []
    assert "does not answer gRPC" in result.only("probe-restart-loop").summary
