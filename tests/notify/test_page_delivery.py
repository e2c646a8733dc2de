"""Receivers that fail, signatures, `doctor`, the settings and the metrics."""

import base64

import pytest
from pydantic import ValidationError

from bot.notify.paging import checkup
from bot.notify.paging.webhook import signature
from bot.sandbox.processes import until
from bot.sandbox.receivers import ROUTING_KEY, SECRET
from bot.sandbox.slack.workspace import APPROVER
from bot.settings.schema import Settings
from bot.web.metrics import Metrics, Vitals
from tests.support.channel import text_of
from tests.support.scenarios import hungry


def settings_with(*notifiers):
    return Settings(slack={"channel": "C1"}, notifiers=list(notifiers))


def test_the_signature_is_the_one_in_the_makers_tests():
    key, body = base64.b64decode("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"), b'{"test": 2432232314}'
    signed = signature(key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, body)
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


async def test_a_dead_receiver_and_a_poisoned_notice_delay_nothing_else(
    paging_in_an_outage, pagerduty, hook, tmp_path, capsys
):
    paging = paging_in_an_outage
    await paging.start(pagerduty.setting(tmp_path, name="on-call"), hook.setting(tmp_path))
    await pagerduty.__aexit__()
    hook.fails = lambda body: 500 if body["data"]["incident"]["subject"]["name"] == "brief" else None
    for name in ("brief", "cart"):
        paging.fault(name)
        await paging.wait()
    paging.mend("brief")
    await paging.wait()
    assert hook.types == ["incident.triggered"]
    assert paging.leader.running.receivers[0].problem.startswith("cannot reach")

    await pagerduty.__aenter__()
    hook.fails = lambda body: None
    await paging.wait(31, 11)
    assert hook.types == ["incident.triggered", "incident.triggered", "incident.resolved"]
    (event,) = pagerduty.events  # nobody is woken for what is over
    assert "cart" in event["payload"]["summary"]

    pagerduty.faults.append(400)
    hook.faults.append(410)
    paging.fault("web")
    await paging.wait(11, 3, 60)
    assert (pagerduty.requests, len(hook.events)) == (2, 3)
    await paging.wait(300, 3)
    assert (len(pagerduty.open), len(hook.events)) == (2, 3)
    logged = "".join(capsys.readouterr())
    assert "HTTP 400" in logged and ROUTING_KEY not in logged and SECRET[6:] not in logged


async def test_status_and_metrics_show_a_failing_receiver_and_each_incident(
    start_leader, channel, slack, hook, tmp_path
):
    routes = [{"namespaces": ["shop"], "channel": "C0INCIDENTS"}]
    leader = await start_leader(notifiers=[hook.setting(tmp_path, name="ops")], routes=routes)
    running, hook.down = leader.running, True
    leader.fault("db", "data")
    leader.fault("cart", blames=["data/db"])
    await leader.idle()
    await leader.skip(seconds=3)
    (incident,) = await leader.incidents()
    await slack.command("status", APPROVER)
    await until(
        lambda: any("to ops: it answers HTTP 503" in text_of(m) for m in channel.workspace.messages), "it", 9
    )

    async def scraped(leads=True):
        async def vitals():
            problems = {each.name: each.problem for each in running.receivers}
            return (
                Vitals(True, receivers=problems, open_incidents=running.open_incidents) if leads else Vitals()
            )

        metrics.vitals = vitals
        return (await metrics.exposition()).decode()

    metrics = Metrics(leader.database, {}, None)
    text = await scraped()
    assert (
        'svcat_notifier_failing{notifier="ops"} 1' in text
        and 'svcat_notifier_backlog{notifier="ops"} 1' in text
    )
    assert (
        f'svcat_incident_open{{channel="C0INCIDENTS",cluster="prod-eu",code="broken",incident="{incident.id}",'
        'namespace="data",owned="false",severity="warning",silenced="false",subject="Fault/data/db"} 1'
    ) in text
    assert 'subject="Fault/shop/cart"' in next(line for line in text.split("\n") if "_effect{" in line)
    assert incident.id not in await scraped(leads=False)
    leader.mend("cart")
    await leader.heal("db", "data")
    await leader.skip(minutes=6)
    assert incident.id not in await scraped()


async def test_doctor_sends_no_page(pagerduty, hook, tmp_path):
    settings = settings_with(pagerduty.setting(tmp_path), hook.setting(tmp_path))
    assert [result.state async for result in checkup.check(settings)] == ["ok", "ok"]
    assert pagerduty.requests == hook.requests == 0

    (tmp_path / "webhook-secret").write_text("too-short")
    await pagerduty.__aexit__()
    dead, weak = [result async for result in checkup.check(settings)]
    assert (dead.state, weak.state) == ("FAIL", "FAIL")
    assert "cannot reach" in dead.text and "whsec_" in weak.text and "too-short" not in weak.text


def test_info_never_pages():
    with pytest.raises(ValidationError, match="only to the digest"):
        settings_with({"type": "pagerduty", "routing_key_file": "key", "severities": "info"})


def test_a_malformed_port_is_refused_in_the_settings():
    with pytest.raises(ValidationError, match="host or port"):
        settings_with({"type": "webhook", "url": "http://127.0.0.1:x/hook", "secret_file": "secret"})


async def test_pages_go_out_when_slack_refuses_the_token_at_the_start(stage, make_bot, pagerduty, tmp_path):
    bot = make_bot(notifiers=[pagerduty.setting(tmp_path, severities=["critical", "warning"])])
    bot.environment["SLACK_BOT_TOKEN"] = "xoxb-wrong"
    await bot.start()
    deployment = await hungry(stage)
    await until(
        lambda: any(deployment["metadata"]["name"] in each.summary for each in pagerduty.open), "a page"
    )
    assert "svcat_incident_open{" in (await bot.get("/metrics"))[1]
    assert "Slack refuses SLACK_BOT_TOKEN" in bot.output() and ROUTING_KEY not in bot.output()
