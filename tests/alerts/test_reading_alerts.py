"""Which object an alert names, when one has ended, and what a bad answer or a credential may do."""

import json
from datetime import timedelta

import pytest
from aiohttp import web
from pydantic import ValidationError

from bot.cluster.alerts import api
from bot.cluster.alerts.decoding import Unreadable, decode
from bot.cluster.alerts.firing import Firing
from bot.cluster.alerts.objects import object_named
from bot.cluster.alerts.poller import Poller
from bot.diagnosis.alerts.findings import masked
from bot.sandbox.processes import listen
from bot.service.alertmanager_check import check
from bot.settings.alertmanager import Alertmanager
from bot.settings.schema import Settings
from tests.support.alertmanager import alert
from tests.support.clock import StoppedClock
from tests.support.objects import NOW, ago

SETTINGS = Alertmanager(url="http://127.0.0.1:9")
STATE = "job=kube-state-metrics pod=kube-state-metrics-7c9f8-x2x4z service=kube-state-metrics"


def listing(*alerts):
    return decode(json.dumps(alerts).encode(), SETTINGS)


@pytest.mark.parametrize(
    ("name", "labels", "expected"),
    [
        ("KubeDeploymentReplicasMismatch", f"{STATE} namespace=shop deployment=web", "Deployment shop/web"),
        ("KubeJobFailed", f"{STATE} namespace=shop job_name=backup", "Job shop/backup"),
        ("KubeNodeNotReady", f"{STATE} namespace=monitoring node=a", "Node a"),
        ("KubePodNotReady", f"{STATE} namespace=m exported_namespace=shop exported_pod=w", "Pod shop/w"),
        ("KubePodCrashLooping", f"{STATE} namespace=m", "Pod m/kube-state-metrics-7c9f8-x2x4z"),
        ("KubeCPUOvercommit", f"{STATE} namespace=m", "Alert m/KubeCPUOvercommit"),
        ("CPUThrottlingHigh", "namespace=shop pod=w node=a job=kubelet", "Pod shop/w"),
        ("NodeClockSkew", "job=node-exporter namespace=m pod=node-exporter-x2x4z instance=a", "Node a"),
        ("NodeClockSkew", "job=node-exporter instance=10.0.0.1:9100", "Alert NodeClockSkew"),
        ("KubeAggregatedAPIDown", "namespace=default name=v1.metrics.io", "APIService v1.metrics.io"),
        ("ClusterOperatorDown", "namespace=cvo pod=cvo-1 name=dns", "ClusterOperator dns"),
        ("QueueLong", "namespace=shop name=web job=web", "Alert shop/QueueLong"),
        ("TargetDown", "namespace=shop service=web job=web", "Service shop/web"),
        ("Odd", "namespace=shop deployment=../x", "Alert shop/Odd"),
    ],
)
def test_the_object_is_told_from_its_exporter(name, labels, expected):
    assert str(object_named(name, dict(pair.split("=") for pair in labels.split()))) == expected


@pytest.mark.parametrize(
    ("others", "started", "ends_at", "minutes"),
    [
        ([], NOW - timedelta(days=1), ago(minutes=-4), 1),  # it resolved
        ([], NOW, ago(minutes=-4), 5),  # a restart, and Prometheus would have sent it again
        ([], NOW, ago(days=-9), 15),
        ([], None, ago(minutes=-4), 5),
        ([alert("Watchdog")], NOW - timedelta(days=1), ago(minutes=-4), 60),  # Prometheus has stopped
    ],
)
def test_a_missing_alert_ends_once_its_absence_means_something(others, started, ends_at, minutes):
    firing = Firing()
    firing.take(listing(alert("Slow") | {"endsAt": ends_at}, *others), None, NOW)
    for minute in range(minutes + 1):
        assert "Slow" in [each.name for each in firing.alerts]
        firing.take(listing(), started, NOW + timedelta(minutes=minute))
    assert firing.alerts == []


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<html>",
        b"null",
        b'{"data": []}',
        b"[1]",
        b"[" * 100_000,
        b"[" + b"0," * 10**6 + b"0]",
        b'["\xff"]',
    ],
    ids=len,
)
def test_what_is_no_list_of_alerts_is_a_failed_poll(body):
    with pytest.raises(Unreadable):
        decode(body, SETTINGS)


def test_one_bad_alert_costs_only_itself():
    read = listing(
        {"labels": 3},
        alert("x" * 10**5, since="0001-01-01T00:00:00+10:00"),
        alert("Late", "9999-12-31T23:59:59-10:00"),
    )
    firing = Firing()
    firing.take(read, None, NOW)
    assert read.skipped == 1
    assert [(len(masked(each).name), each.since.year) for each in firing.alerts] == [
        (100, 2000),
        (4, NOW.year),
    ]


@pytest.mark.parametrize(
    "url",
    [
        "javascript:1",
        "https://a.example@b.example/",
        "https://a.example/|x>",
        "https://a.example/?token=s3cr3t",
    ],
)
def test_a_runbook_is_a_plain_web_address(url):
    (report,) = listing(alert("Slow", annotations={"runbook_url": url})).reports.values()
    assert masked(report.alert).runbook == ""


def test_five_thousand_unchanged_alerts_are_no_news():
    alerts = [alert("Slow", namespace="shop", pod=f"web-{number}") for number in range(5000)]
    firing = Firing()
    firing.take(listing(*alerts), None, NOW)
    revision = firing.revision
    firing.take(listing(*reversed(alerts)), None, NOW + timedelta(seconds=30))
    assert (len(firing.alerts), firing.revision) == (5000, revision)


async def test_only_the_credential_that_is_asked_for_is_sent_and_none_is_repeated(tmp_path, monkeypatch):
    sent, secret = [], tmp_path / "secret"
    secret.write_text("s3cr3t\n")
    monkeypatch.setattr(api, "SERVICE_ACCOUNT_TOKEN", secret)

    async def refuse(request):
        sent.append(request.headers.get("Authorization"))
        return web.Response(status=401, text=str(sent))

    app = web.Application()
    app.router.add_get("/api/v2/alerts", refuse)
    runner, port = await listen(app)
    try:
        for login in ({}, {"token_file": secret}, {"username": "bot", "password_file": secret}):
            poller = Poller("eu", Alertmanager(url=f"http://127.0.0.1:{port}/", **login), StoppedClock(NOW))
            await poller.poll()
            assert "HTTP 401" in poller.problem
            assert "s3cr3t" not in poller.problem
    finally:
        await runner.cleanup()
    assert sent == [None, "Bearer s3cr3t", "Basic Ym90OnMzY3IzdA=="]
    own = Alertmanager(url="https://127.0.0.1:9", service_account=True)
    assert api._login(own) == {"Authorization": "Bearer s3cr3t"}
    with pytest.raises(ValidationError, match="only to an https url"):
        Alertmanager(url="http://127.0.0.1:9", service_account=True)


@pytest.mark.parametrize("path", ["/api/v2", "/api/v2/alerts", "/am/api/v1/", "/#/alerts"])
def test_an_address_within_alertmanager_is_refused_with_its_cure(path):
    with pytest.raises(ValidationError, match="must end before"):
        Alertmanager(url=f"http://127.0.0.1:9{path}")


async def test_doctor_says_what_to_look_at_when_something_else_answers():
    async def answer(request):
        return web.Response(status=int(request.match_info["status"]), text="<html>")

    app = web.Application()
    app.router.add_get("/{status}/api/v2/alerts", answer)
    runner, port = await listen(app)
    cures = {200: "login page", 302: "redirects", 400: "https", 404: "not Prometheus"}
    try:
        for status, cure in cures.items():
            clusters = [{"name": "eu", "alertmanager": {"url": f"http://127.0.0.1:{port}/{status}"}}]
            (result,) = [each async for each in check(Settings(slack={"channel": "C1"}, clusters=clusters))]
            assert result.state == "FAIL"
            assert cure in result.text
    finally:
        await runner.cleanup()
