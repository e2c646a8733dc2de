"""Restarts whose cause, or cure, lies outside the container's own template."""

import pytest

from tests.playbooks.test_restarts import LIVENESS, REFUSED, ended, killed, starved, web
from tests.support.diagnosing import diagnose
from tests.support.objects import event, workload

PROBE_LOOP = ["probe-restart-loop Deployment/shop/web"]


def last_run(*lines):
    return {("shop", "web-5d8f-0", "web", True): "\n".join(lines)}


def database(down=True):
    return workload("db", "shop", kind="StatefulSet", ready=not down, status=ended() if down else None)


def killed_while_starting(container=LIVENESS):
    return killed(web(ended(143, lasted=30), container), REFUSED)


@pytest.mark.parametrize("victim", [web(ended()), killed(web(ended(143), LIVENESS))], ids=["crash", "probe"])
@pytest.mark.parametrize(
    "line",
    [
        "PSQLException: Connection to db.shop.svc.cluster.local:5432 refused.",
        "Error: getaddrinfo ENOTFOUND db-0.db-headless",
        "dial tcp: lookup db-headless.shop on 192.0.2.10:53: no such host",
        'connection to server at "db" (192.0.2.4), port 5432 failed: Connection refused',
    ],
)
def test_a_dependency_that_is_down_is_the_root(victim, line):
    result = diagnose(victim, database(), logs=last_run(line))
    assert (result.alerts, result.plans) == (["crash-loop StatefulSet/shop/db"], [])


@pytest.mark.parametrize(
    "line",
    ["dial tcp db.example.com:5432: i/o timeout", "db.other:5432: connection refused", "using db:5432"],
)
def test_another_host_or_a_mere_mention_links_nothing(line):
    assert len(diagnose(web(ended()), database(), logs=last_run(line)).alerts) == 2


def test_a_working_dependency_is_not_blamed():
    result = diagnose(web(ended()), database(down=False), logs=last_run("db:5432: connection refused"))
    assert result.only("crash-loop").blames == ()


@pytest.mark.parametrize(
    ("lines", "offered"),
    [
        (["Listening at: http://127.0.0.1:8080"], False),
        (["dial tcp 192.0.2.4:5432: i/o timeout"], False),
        (["Running on http://127.0.0.1:8080", "Running on http://192.0.2.7:8080"], True),
        (["Listening at: http://127.0.0.1:9090"], True),
        (["dial tcp 192.0.2.4:5432: i/o timeout", "Connected, migrating"], True),
    ],
)
def test_more_time_is_offered_only_where_the_log_shows_no_obstacle(lines, offered):
    result = diagnose(killed_while_starting(), logs=last_run(*lines))
    assert (result.alerts, bool(result.plans)) == (PROBE_LOOP, offered)


def test_an_undeclared_port_is_right_if_the_probe_passed_for_long():
    container = {**LIVENESS, "ports": [{"containerPort": 53}]}
    result = diagnose(killed(web(ended(0, lasted=4000), container), REFUSED))
    assert [plan.fix for plan in result.plans] == ["bump-probe"]


def test_a_controllers_health_port_need_not_be_declared():
    container = {
        "livenessProbe": {"httpGet": {"path": "/healthz", "port": 8081}},
        "readinessProbe": {"httpGet": {"path": "/readyz", "port": 8081}},
        "ports": [{"containerPort": 9443}],
    }
    assert [plan.fix for plan in diagnose(killed_while_starting(container)).plans] == ["add-startup-probe"]


@pytest.mark.parametrize(("code", "found"), [(143, "probe-restart-loop"), (0, "crash-loop")])
def test_a_back_off_event_alone_does_not_clear_the_probe(code, found):
    objects = web(ended(code, lasted=30), LIVENESS)
    result = diagnose(objects, event(objects[-1], "BackOff", "Back-off restarting failed container"))
    assert result.codes == {found}


@pytest.mark.parametrize(
    ("marks", "manager"),
    [
        ({"namespace": "openshift-console"}, "an OpenShift operator"),
        ({"annotations": {"fluxcd.io/sync-checksum": "1f"}}, "Flux"),
        ({"annotations": {"configmanagement.gke.io/managed": "enabled"}}, "Config Sync"),
        ({"managedFields": [{"manager": "helm-controller"}]}, "Flux"),
        ({"managedFields": [{"manager": "helm-operator"}]}, "helm-operator"),
    ],
)
def test_no_patch_where_a_single_mark_shows_a_reconciler(marks, manager):
    result = diagnose(starved(**marks))
    assert result.plans == []
    assert manager in result.only("oom-killed").no_fix
