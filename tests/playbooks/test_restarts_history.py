"""What a crash is called, when it began, and when it is over."""

from datetime import timedelta

import pytest

from tests.playbooks.test_restarts import HTTP, LIVENESS, REFUSED, ended, killed, web
from tests.playbooks.test_restarts_causes import last_run
from tests.playbooks.test_shared_dependencies import server
from tests.support.diagnosing import diagnose
from tests.support.objects import NOW, ago, condition, event, node, workload

TLS = 'Get "https://192.0.2.7:8080/healthz": http: server gave HTTP response to HTTPS client'


@pytest.mark.parametrize(
    ("line", "title"),
    [
        (
            'FATAL:  could not write to file "pg_wal/xlogtemp.20": No space left on device',
            "has no disk space left",
        ),
        (
            "/etc/coredns/Corefile:5 - Error during parsing: Unknown directive 'proxy'",
            "rejects its configuration",
        ),
        ("exec /app/serve: exec format error", "is built for another CPU"),
        ("fatal: DATABASE_URL is not set", "lacks a setting"),
        ("Error: Cannot find module 'left-pad'", "lacks a module or library"),
        ("listen tcp :80: bind: permission denied", "is denied a permission"),
        (
            "fatal: cannot load config: dial tcp vault.example.com:8200: i/o timeout",
            "cannot reach vault.example.com",
        ),
        (
            '{"level":"fatal","ts":"2026-03-10T11:56:58Z","attempt":12,"error":"dial tcp 203.0.113.9:80: i/o timeout"}',
            "cannot reach 203.0.113.9",
        ),
        ('[emerg] host not found in upstream "cart" in /etc/nginx/default.conf:12', "cannot resolve cart"),
        (
            "WARN dial tcp news.example.com:443: i/o timeout\nError: invalid configuration",
            "rejects its configuration",
        ),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "finds nothing on localhost"),
        ("WARN open /tmp/cache: no such file or directory\nbye", "keeps crashing"),
    ],
)
def test_the_title_gives_the_class_of_cause(line, title):
    assert diagnose(web(ended()), logs=last_run(line)).only("crash-loop").title == f"web {title}"


def test_a_failed_hook_is_the_cause():
    objects = web(ended(0, lasted=0))
    hook = event(objects[-1], "FailedPostStartHook", "PostStartHook failed", container="web")
    assert diagnose(objects, hook).only("crash-loop").title == "web fails its postStart hook"


def test_a_pods_own_limit_is_not_its_nodes_fault():
    objects = web(ended(137, "OOMKilled"))
    objects[-1]["spec"]["resources"] = {"limits": {"memory": "256Mi"}}
    found = diagnose(objects).only("oom-killed")
    assert ("256Mi" in found.summary, found.blames, found.plans) == (True, (), ())


def born(objects, **when):
    objects[-1]["status"]["startTime"] = ago(**when)
    return objects


def back(lasted=2, seconds_ago=180, **more):
    return web(ended(lasted=lasted, seconds_ago=seconds_ago, running=True, **more))


@pytest.mark.parametrize(
    ("objects", "log", "alerts"),
    [
        pytest.param(born(back(), minutes=6), "", 0, id="its own start"),
        pytest.param(born(back(lasted=120), minutes=16), "", 1, id="a slow loop from the start"),
        pytest.param(born(back(seconds_ago=3), minutes=6), "", 1, id="between two crashes"),
        pytest.param(born(back(seconds_ago=3, restarts=3), minutes=1), "", 0, id="the third start may work"),
        pytest.param(born(back(code=137, reason="OOMKilled"), minutes=6), "", 1, id="memory"),
        pytest.param([back(), node("node-a", since=ago(minutes=17))], "", 0, id="its node's start"),
        pytest.param(
            [
                back(),
                workload(
                    "cart", "shop", replicas=3, status={"state": {"running": {"startedAt": ago(minutes=9)}}}
                ),
            ],
            "",
            0,
            id="a start that the node does not show",
        ),
        pytest.param(back(), "dial tcp db.example.com:5432: i/o timeout", 0, id="a host that is back"),
        pytest.param(back(lasted=600), "dial tcp db.example.com:5432: i/o timeout", 1, id="a slow loop"),
        pytest.param([back(), workload("cart", "shop", replicas=3)], "", 1, id="no reason"),
    ],
)
def test_a_container_that_is_ready_again_is_quiet_where_its_restarts_are_explained(objects, log, alerts):
    assert len(diagnose(objects, logs=last_run(log)).alerts) == alerts


def test_a_client_is_quiet_as_soon_as_its_service_is_back():
    database = server()
    database[-1]["status"]["conditions"] = [condition("Ready", True, since=ago(seconds=60))]
    log = last_run("connect ECONNREFUSED 192.0.2.9:5432")
    assert diagnose(back(lasted=9000, seconds_ago=70), database, logs=log).alerts == []


@pytest.mark.parametrize(
    ("restarts", "days", "began"),
    [(1569, 6, timedelta(days=6)), (1569, 90, timedelta(days=5)), (4, 90, timedelta(minutes=2))],
)
def test_the_age_is_that_of_the_loop(restarts, days, began):
    objects = born(web(ended(lasted=3, restarts=restarts)), days=days)
    objects[-1]["status"]["conditions"] = [condition("Ready", False, since=ago(minutes=2))]
    assert began <= NOW - diagnose(objects).only("crash-loop").since < 1.2 * began


@pytest.mark.parametrize("reason", ["Error", "StartError"])
def test_a_crash_that_is_older_than_a_lost_node_or_in_its_spec_stays_its_own(reason):
    status = ended(128, reason, lasted=3, seconds_ago=420, restarts=10 if reason == "Error" else 3)
    objects = born(web(status), minutes=34 if reason == "Error" else 8)
    objects[-1]["status"]["conditions"] = [condition("Ready", False, since=ago(minutes=7))]
    lost = node("node-a", "Unknown", since=ago(minutes=6))
    assert "crash-loop Deployment/shop/web" in diagnose(objects, lost).alerts


@pytest.mark.parametrize(
    ("status", "code"),
    [
        (ended(143, lasted=30, restarts=900), "probe-restart-loop"),
        (ended(2, lasted=30, restarts=8), "probe-restart-loop"),
        (ended(1, lasted=30, restarts=900), "crash-loop"),
        (ended(143, lasted=4000, restarts=900), "crash-loop"),
    ],
)
def test_old_kills_count_if_the_runs_still_end_like_them(status, code):
    objects = killed(web(status, LIVENESS), last=ago(hours=3))
    for each in objects[-2:]:
        each["firstTimestamp"] = ago(hours=4)
    assert code in diagnose(objects).codes


@pytest.mark.parametrize(
    ("failure", "ports", "restarts", "alerts"),
    [
        (f"Liveness probe failed: {TLS}", [], 1, 1),
        (REFUSED, [{"containerPort": 3000}], 2, 1),
        (REFUSED, [{"containerPort": 3000}], 1, 0),
        (REFUSED, [], 2, 0),
    ],
)
def test_a_wrong_liveness_probe_is_known_before_the_third_kill(failure, ports, restarts, alerts):
    status = ended(143, lasted=30, seconds_ago=10, restarts=restarts, running=True)
    found = diagnose(killed(web(status, LIVENESS | {"ports": ports}), failure, last=ago(seconds=10)))
    assert (len(found.alerts), found.plans) == (alerts, [])


@pytest.mark.parametrize(
    ("failure", "log", "wrong"),
    [
        (TLS, "", True),
        ("connect: connection refused", "Listening on :3000", True),
        ("connect: connection refused", "Loading the index", False),
        ("HTTP probe failed with statuscode: 404", "", False),
    ],
)
def test_a_wrong_startup_probe_is_known_before_any_kill(failure, log, wrong):
    container = {"startupProbe": HTTP | {"failureThreshold": 360}, "ports": [{"containerPort": 3000}]}
    objects = workload("web", "shop", ready=False, container=container, status={"started": False})
    failing = event(objects[-1], "Unhealthy", f"Startup probe failed: {failure}", container="web", count=20)
    found = diagnose(objects, failing, logs={("shop", "web-5d8f-0", "web", False): log})
    assert ("probe-restart-loop" in found.codes) == wrong
