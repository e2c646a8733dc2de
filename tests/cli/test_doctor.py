"""`doctor` opens Slack's socket, and examines an install that uses everything at once."""

import json
from contextlib import aclosing

import pytest

from bot.clock import Clock
from bot.sandbox.control_plane import BOT_USER
from bot.sandbox.processes import LOOPBACK, free_port, until
from bot.sandbox.receivers import PagerDutyServer, WebhookServer
from bot.sandbox.slack.workspace import APP_TOKEN, APPROVER, BOT_TOKEN, CHANNEL, TEAM
from bot.service import doctor, slack_check
from bot.settings.schema import Settings
from bot.store.database import Database
from tests.support.alertmanager import RealAlertmanager
from tests.support.command_line import in_process
from tests.support.github import GitHubServer
from tests.support.managed_postgres import pgbouncer


@pytest.fixture(autouse=True)
def tokens(nothing_of_the_user, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", BOT_TOKEN)
    monkeypatch.setenv("SLACK_APP_TOKEN", APP_TOKEN)


async def said_about(topic, slack):
    settings = Settings(slack={"channel": CHANNEL, "api_url": slack.api_url})
    return " ".join(
        [f"{it.state}: {it.text}" async for it in slack_check.check(settings) if it.topic == topic]
    )


async def test_a_socket_that_cannot_open_fails_and_its_host_is_named(slack):
    host = f"{LOOPBACK}:{free_port()}"
    slack.socket_url = f"ws://{host}/socket"
    said = await said_about("Slack socket", slack)
    assert said.startswith("FAIL") and host in said and "ticket" not in said


async def test_the_socket_is_closed_at_once_and_a_running_bot_keeps_its_own(slack, start_leader):
    await start_leader()
    running = list(slack.sockets)
    said = await said_about("Slack socket", slack)
    assert said.startswith("ok") and "1 other connection" in said
    await until(lambda: slack.sockets == running, "doctor's socket to close", 5)


async def test_enterprise_grid_needs_the_scope_to_look_people_up(slack):
    slack.workspace.organisations[TEAM] = "E0OURS"
    slack.workspace.scopes.remove("users:read")
    assert "warn: users:read" in await said_about("Slack scopes", slack)


async def test_a_heartbeat_that_cannot_be_reached_fails_and_its_path_is_not_shown(slack, tmp_path):
    host = f"{LOOPBACK}:{free_port()}"
    settings = Settings(
        slack={"channel": CHANNEL, "api_url": slack.api_url},
        heartbeat={"url": f"http://{host}/s3cret"},
        database=f"sqlite:///{tmp_path}/bot.db",
    )
    (result,) = [each async for each in doctor.examine(settings) if each.topic == "Heartbeat"]
    assert result.state == "FAIL" and host in result.text and "s3cret" not in result.text


async def test_a_proxy_that_refuses_is_named_without_its_password(slack, tmp_path):
    proxy = slack.url.replace("://", "://user:s3cret@")  # the stand-in refuses a CONNECT
    settings = Settings(
        slack={"channel": CHANNEL, "api_url": slack.api_url.replace("http:", "https:"), "proxy": proxy},
        database=f"sqlite:///{tmp_path}/bot.db",
    )
    (result,) = [each async for each in doctor.examine(settings) if each.topic == "Slack"]
    assert result.state == "FAIL" and "the proxy answered HTTP" in result.text and "s3cret" not in result.text


async def test_every_integration_at_once(plane, postgres, slack, tmp_path):
    slack.workspace.organisations[TEAM] = "E0OURS"
    slack.workspace.groups["S0ONCALL"] = [APPROVER]
    alertmanager = RealAlertmanager(tmp_path)
    kubeconfig = json.loads(plane.admin_kubeconfig.read_text())
    kubeconfig["users"][0]["user"] |= {"as": BOT_USER, "as-groups": ["system:masters"]}
    (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig))
    async with (
        pgbouncer(postgres, pool_mode="transaction") as pooled,
        PagerDutyServer() as pagerduty,
        WebhookServer() as hook,
        GitHubServer().running() as forge,
    ):
        cluster = {
            "name": "eu",
            "kubeconfig": tmp_path / "kubeconfig",
            "alertmanager": {"url": alertmanager.url},
        }
        settings = {
            "slack": {"channel": CHANNEL, "api_url": slack.api_url},
            "approvers": ["S0ONCALL"],
            "fixes": ["raise-memory-limit"],
            "clusters": [cluster],
            "notifiers": [pagerduty.setting(tmp_path), hook.setting(tmp_path)],
            "repositories": [forge.entry(tmp_path)],
            "heartbeat": {"url": hook.url},
            "database": pooled(await postgres.new_database()),
        }
        (tmp_path / "settings.json").write_text(json.dumps(settings, default=str))
        try:
            await alertmanager.start()
            ran = await in_process("doctor", "--config", tmp_path / "settings.json")
        finally:
            await alertmanager.stop()
    assert ran.status == 0, ran.out + ran.err
    passed = [line.split(maxsplit=1)[1] for line in ran.out.splitlines() if line.startswith("ok")]
    topics = ("Slack socket", "User group", "Cluster eu", "Fix", "Alertmanager", "Repository")
    topics += ("Heartbeat", "Database")
    assert [topic for topic in topics if not any(line.startswith(topic) for line in passed)] == []
    assert f"acts as {BOT_USER}" in ran.out
    assert sum(line.startswith("Notifier") for line in passed) == 2
    assert pagerduty.requests == hook.requests == 0 and not [
        m for m in slack.workspace.messages if "visible_to" not in m
    ]


async def test_a_database_that_only_reads_fails(postgres, slack, tmp_path):
    address = await postgres.new_database()
    async with aclosing(Database(address, Clock())) as database:
        await database.open()
    assert await postgres.execute(
        f"ALTER DATABASE {address.rpartition('/')[2]} SET default_transaction_read_only = on"
    )
    settings = Settings(slack={"channel": CHANNEL, "api_url": slack.api_url}, database=address)
    (result,) = [each async for each in doctor.examine(settings) if each.topic == "Database"]
    assert result.state == "FAIL" and "read-only" in result.text
