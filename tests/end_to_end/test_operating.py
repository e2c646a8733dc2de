"""Starting, checking and using the service from outside."""

import asyncio
import csv
import io
import json

import pytest
from aiohttp import web

from bot.sandbox import faults
from bot.sandbox.control_plane import BOT_USER
from bot.sandbox.processes import free_port, listen, until
from bot.sandbox.slack.workspace import APPROVER, SECOND_APPROVER
from tests.support.channel import as_it_is_now, control, incident_of, text_of
from tests.support.forked import forked
from tests.support.scenarios import dead_webhook, gone, hungry, main_container, unique
from tests.support.versions import needs_terminal_fix


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("bot token", "Slack refuses SLACK_BOT_TOKEN: invalid_auth. Copy the token again"),
        ("app token", "Slack refuses SLACK_APP_TOKEN"),
        ("cluster", "connection refused. Check the server address"),
        ("credentials", "Renew the credentials"),
        ("fix", "Did you mean bump-probe?"),
        ("database", "Cannot open the database"),
    ],
)
async def test_a_bad_start_names_the_cause_and_the_cure(mistake, message, make_bot, plane):
    kubeconfigs = {
        "cluster": plane.kubeconfig(BOT_USER, port=free_port()),
        "credentials": plane.kubeconfig("nobody", token="wrong"),
    }
    settings = {
        "fix": {"fixes": ["bump-probes"]},
        "database": {"database": "sqlite:///no/such/folder/bot.db"},
    }
    bot = make_bot(kubeconfigs.get(mistake), **settings.get(mistake, {}))
    bot.environment |= {
        "bot token": {"SLACK_BOT_TOKEN": "xoxb-wrong"},
        "app token": {"SLACK_APP_TOKEN": "xapp-wrong"},
    }.get(mistake, {})

    ran = await bot.cli("run")

    assert (ran.status, message in ran.err, "Traceback" in ran.err) == (2, True, False), ran.err


async def test_a_service_that_was_started_with_closed_streams_stops_cleanly(make_bot):
    bot = make_bot()
    bot.command = ("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", *bot.command)
    process = await bot.start()
    await bot.ready()
    process.terminate()
    assert await process.wait() == 0


async def test_an_unreachable_cluster_is_an_incident_and_delays_no_other(
    stage, channel, make_bot, plane, proxy
):
    async def hang(_):
        await asyncio.sleep(3600)

    proxy.before = hang
    clusters = {
        "good": plane.bot_kubeconfig,
        "refusing": plane.kubeconfig(BOT_USER, port=free_port()),
        "hanging": proxy.kubeconfig,
    }
    beats = []

    async def beat(_):
        beats.append(1)
        return web.Response()

    app = web.Application()
    app.router.add_get("/", beat)
    server, port = await listen(app)
    bot = make_bot(
        clusters=[{"name": name, "kubeconfig": str(path)} for name, path in clusters.items()],
        heartbeat={"url": f"http://127.0.0.1:{port}/", "interval": "1s"},
    )
    await bot.start()
    configuration = await dead_webhook(stage, unique("many"))

    await channel.fix("good ·", configuration["metadata"]["name"])
    await channel.card("refusing · The bot cannot see this cluster", "connection refused")
    await channel.card("hanging · The bot cannot see this cluster")
    await bot.ready()

    metrics = (await bot.get("/metrics"))[1]
    for line in (
        'svcat_fixes_total{cluster="good",fix="remove-webhook",outcome="fixed"} 1.0',
        'svcat_incidents_open{cluster="refusing",severity="critical"} 1.0',
        'svcat_kind_visible{cluster="refusing",kind="Pod"} 0.0',
        'svcat_watch_age_seconds{cluster="good",kind="Pod"}',
        "svcat_outbox_depth",
        "svcat_event_loop_lag_seconds_count",
    ):
        assert line in metrics
    assert (await bot.get("/healthz"))[0] == 200
    assert beats
    await server.cleanup()


async def test_status_home_and_a_live_diagnosis(stage, channel, bot, plane):
    api = await faults.catalog(stage)
    await faults.stale_operator(stage)
    api.add("ServiceInstance", "default", "orders-db")
    await channel.card("stale status", button="approve")

    async def complete_status():
        status = await channel.ask("status")
        return "1 of 1 instances ready" in status and status

    status = await until(complete_status, "the catalog's kinds to be picked up")
    for words in (
        "0 of 1 healthy; not: service-catalog-apiserver",
        "1 of 1 working",
        "API available",
        "stale status",
        "watching",
    ):
        assert words in status
    await channel.slack.open_home(APPROVER)
    home = text_of(await until(lambda: channel.workspace.homes.get(APPROVER), "App Home"))
    assert all(words in home for words in ("Awaiting approval (1)", "stale status", "sandbox")), home

    ran = await forked("diagnose", "--kubeconfig", plane.bot_kubeconfig, "-o", "json")
    (incident,) = (
        each for each in json.loads(ran.out)["incidents"] if each["code"] == "operator-status-stale"
    )
    assert incident["severity"] == "info"  # under its real hold


@needs_terminal_fix
async def test_a_fix_from_the_terminal_while_slack_is_down(stage, channel, make_bot, plane):
    bot = make_bot(cli_approvers=["admin"])
    await bot.start()
    deployment = await hungry(stage)
    card = await channel.card(deployment["metadata"]["name"], button="approve")
    incident, as_admin = incident_of(card), ("--kubeconfig", plane.admin_kubeconfig)
    channel.slack.down = True

    denied = await bot.cli("fix", incident, "--yes")
    unconfirmed = await bot.cli("fix", incident, *as_admin)
    assert (denied.status, unconfirmed.status, "256Mi → 512Mi" in unconfirmed.out) == (1, 2, True)
    assert [entry["actor"] for entry in await bot.audit("denied")] == [BOT_USER]
    ran = await bot.cli("fix", incident, "--yes", *as_admin)

    assert (ran.status, "Fixed." in ran.out) == (0, True), ran
    assert (await main_container(stage, deployment))["resources"]["limits"]["memory"] == "512Mi"
    await bot.assert_fixed_on_record()
    channel.slack.down = False
    await channel.shows(card, "✅ Fixed")

    mine = await bot.cli("audit", "export", "--person", "admin", "--since", "1h")
    assert [json.loads(line)["event"] for line in mine.out.splitlines()] == ["approved"]
    assert (await bot.cli("audit", "export", "--until", "1h")).out == ""
    rows = list(
        csv.DictReader(
            io.StringIO((await bot.cli("audit", "export", "-o", "csv", "--incident", incident)).out)
        )
    )
    assert rows[0]["event"] == "detected"
    timeline = (await bot.cli("audit", "export", "-o", "markdown", "--incident", incident)).out
    assert all(words in timeline for words in ("runs out of memory", "| approved | admin |", "256Mi → 512Mi"))
    name = deployment["metadata"]["name"]
    assert f"admin shop · {name} · Raise" in (await bot.cli("digest")).out
    assert (await bot.cli("digest", "--send")).status == 0
    await channel.card("Digest", "to approve")


@needs_terminal_fix
async def test_whoever_impersonates_an_approver_is_still_themselves(
    stage, channel, make_bot, plane, tmp_path
):
    bot = make_bot(cli_approvers=["alice"])
    await bot.start()
    deployment = await hungry(stage)
    card = await channel.card(deployment["metadata"]["name"], button="approve")
    kubeconfig = json.loads(plane.admin_kubeconfig.read_text())
    kubeconfig["users"][0]["user"] |= {"as": "alice", "as-groups": ["system:masters"]}
    (tmp_path / "as-alice").write_text(json.dumps(kubeconfig))

    ran = await bot.cli("fix", incident_of(card), "--yes", "--kubeconfig", tmp_path / "as-alice")

    assert ran.status == 1, ran
    assert [entry["actor"] for entry in await bot.audit("denied")] == ["admin"]


async def test_pause_and_a_second_approver(stage, channel, make_bot):
    await make_bot(two_approvers_for_high_risk=True).start()
    configuration = await dead_webhook(stage, unique("two"))
    card = await channel.card(configuration["metadata"]["name"], button="approve")
    assert control(card, "approve")["confirm"]

    stale = as_it_is_now(card)  # the pause takes the button off the card
    await channel.ask("pause")
    assert "paused" in await channel.click_for_reply(stale, "approve")
    await channel.ask("resume")
    assert "second person" in await channel.click_for_reply(card, "approve")
    assert "another person" in await channel.click_for_reply(card, "approve")
    assert await stage.admin.get(configuration)
    await channel.click(card, "approve", SECOND_APPROVER)

    await gone(stage, configuration)
    await channel.shows(card, "✅ Fixed")


async def test_doctor_says_how_to_mend_things(make_bot, slack):
    assert (await make_bot().cli("doctor")).status == 0

    slack.workspace.scopes.remove("commands")
    ran = await make_bot(approvers=["S0GONE"], routes=[{"channel": "C0NOWHERE"}]).cli("doctor")

    assert ran.status == 1
    failures = [line for line in ran.out.splitlines() if line.startswith("FAIL")]
    assert [line.split(":")[0][6:] for line in failures] == [
        "Slack scopes",
        "Channel C0NOWHERE",
        "User group S0GONE",
    ]
