"""An upgrade in mid-shift: an earlier release's own code writes the database and the cards, and today's takes over."""

import asyncio
import shutil
from pathlib import Path

import pytest

from bot.sandbox.faults import http_probe
from bot.sandbox.processes import until
from bot.sandbox.stage import container
from tests.support.bot import run
from tests.support.channel import as_it_is_now, incident_of
from tests.support.scenarios import SCENARIOS, dead_webhook, main_container, unique

RELEASE = "8f8696d"
REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
async def earlier_code(tmp_path):
    git = ("git", "-C", REPOSITORY)
    if not shutil.which("git") or (await run(*git, "cat-file", "-e", f"{RELEASE}^{{commit}}")).status:
        pytest.skip(f"this copy lacks the git history, which holds release {RELEASE}")
    archive, folder = tmp_path / "release.tar", tmp_path / "release"
    archived = await run(*git, "archive", "--output", archive, RELEASE, "bot", "playbooks")
    assert archived.status == 0, archived.err
    shutil.unpack_archive(archive, folder)
    return folder


async def short_of_memory(stage, name, **behaviour):
    main = container(
        unique(name),
        behaviour={"MEMORY": 300} | behaviour,
        resources={"limits": {"memory": "256Mi"}},
        readinessProbe=http_probe(),
    )
    return await stage.deployment("shop", main, replicas=2)


async def memory_limit(stage, deployment):
    return (await main_container(stage, deployment))["resources"]["limits"]["memory"]


def name(obj):
    return obj["metadata"]["name"]


async def test_its_database_and_buttons_still_work(earlier_code, stage, channel, make_bot):
    bot = make_bot()
    todays_environment = bot.environment
    bot.environment = todays_environment | {"PYTHONPATH": str(earlier_code)}
    where = "import bot, playbooks; print(bot.__file__, playbooks.__file__)"
    imported = await run(bot.command[0], "-c", where, env=bot.environment, cwd=bot.config.parent)
    assert imported.out.count(str(earlier_code)) == 2, imported
    await bot.start()
    waiting = await short_of_memory(stage, "waiting")
    fixed = await short_of_memory(stage, "fixed")
    hopeless = await short_of_memory(stage, "hopeless", MEMORY=9000, START=2)
    checking = await short_of_memory(stage, "checking", START=3)
    webhook = await dead_webhook(stage, unique("removed"))
    bad_release, rolled_back = await SCENARIOS["roll-back-deployment"](stage)

    waiting_card = await channel.card(name(waiting), button="approve")
    rollback_card = await channel.card(bad_release, button="approve")
    fixed_card, webhook_card, hopeless_card = await asyncio.gather(
        channel.fix(name(fixed)), channel.fix(name(webhook)), channel.approve(name(hopeless))
    )
    await channel.shows(hopeless_card, "did not help")
    checking_card = await channel.approve(name(checking))

    async def events_of(card):
        return [entry["event"] for entry in await bot.audit() if entry["incident"] == incident_of(card)]

    async def is_being_checked():
        return "verifying" in await events_of(checking_card)

    await until(is_being_checked, "the check to begin")
    await bot.kill()
    assert "verified" not in await events_of(checking_card)
    earlier_log = await bot.audit()
    cards = len(channel.cards())
    buttons = [(as_it_is_now(card), "approve") for card in (waiting_card, rollback_card)]
    buttons += [(as_it_is_now(card), "undo") for card in (fixed_card, webhook_card, hopeless_card)]
    await until(lambda: not channel.slack.sockets, "the earlier release's socket to close")

    bot.environment = todays_environment
    await bot.start()
    await channel.shows(checking_card, "✅ Fixed")
    assert len(channel.cards()) == cards
    for card, action in buttons:
        await channel.click(card, action)

    for card in (waiting_card, rollback_card):
        await channel.shows(card, "✅ Fixed")
    for card in (fixed_card, webhook_card, hopeless_card):
        await channel.shows(card, "Undone")
    limits = [await memory_limit(stage, each) for each in (waiting, checking, fixed, hopeless)]
    assert limits == ["512Mi", "512Mi", "256Mi", "256Mi"]
    await rolled_back()
    assert (await stage.admin.get(webhook))["webhooks"] == webhook["webhooks"]
    assert (await events_of(checking_card)).count("step-started") == 1
    assert (await bot.audit())[: len(earlier_log)] == earlier_log
    verified = await bot.cli("audit", "verify")
    assert verified.status == 0, verified


async def test_what_it_had_yet_to_send_is_delivered(earlier_code, stage, channel, make_bot):
    bot = make_bot()
    todays_environment = bot.environment
    bot.environment = todays_environment | {"PYTHONPATH": str(earlier_code)}
    await bot.start()
    posted = await short_of_memory(stage, "posted", START=3)
    card = await channel.approve(name(posted))
    channel.slack.down = True
    unposted = await dead_webhook(stage, unique("unposted"))
    await bot.audited("verified")

    async def both_detected():
        return any(name(unposted) in entry["detail"]["subject"] for entry in await bot.audit("detected"))

    await until(both_detected, "the second incident")
    await bot.kill()
    assert "Fixed" not in channel.thread(card)
    assert not channel.cards(name(unposted))

    channel.slack.down = False
    bot.environment = todays_environment
    await bot.start()

    await channel.card(name(unposted))
    await channel.shows(card, "✅ Fixed")
    await channel.in_thread(card, "Fixed: the symptom left")
