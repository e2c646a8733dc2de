"""The safety rules, held against the real API server."""

import asyncio
import json
import signal
from contextlib import aclosing

import pytest
from msgspec.structs import replace

from bot.cluster.live.client import Client
from bot.cluster.live.credentials import Source
from bot.model.kinds import API_SERVICE, DEPLOYMENT, NAMESPACE, POD, ROLE
from bot.model.plans import Change, Step
from bot.remediation.patches import Diverged
from bot.remediation.writer import Writer
from bot.sandbox import faults
from bot.sandbox.admin import manifest
from bot.sandbox.processes import until
from bot.sandbox.slack.workspace import APPROVER, OUTSIDER, SECOND_APPROVER, VIEWER
from bot.sandbox.stage import api_service, container
from tests.support.channel import as_it_is_now, control, incident_of, text_of
from tests.support.scenarios import dead_webhook, gone, hungry, main_container, uids, unique


def real_writes(plane, name):
    """What the API server itself recorded the bot as doing to objects of that name."""
    entries = (json.loads(line) for line in plane.audit_log.read_text().splitlines())
    return [
        e["verb"] for e in entries if e["objectRef"].get("name") == name and "dryRun" not in e["requestURI"]
    ]


async def test_two_clicks_at_once_run_once(stage, channel, bot, plane):
    name = (await dead_webhook(stage, unique("twice")))["metadata"]["name"]
    card = as_it_is_now(await channel.card(name, button="approve"))

    await asyncio.gather(*(channel.click(card, "approve", user) for user in (APPROVER, SECOND_APPROVER) * 2))

    await bot.audited("verified")
    assert len(await bot.audit("approved")) == len(await bot.audit("step-started")) == 1
    assert real_writes(plane, name) == ["delete"]
    assert len(channel.private(APPROVER) + channel.private(SECOND_APPROVER)) == 3


async def test_strangers_change_nothing(stage, channel, make_bot, plane):
    # The outsider's id is on the list: only their workspace tells them apart.
    bot = make_bot(approvers=[APPROVER, OUTSIDER])
    await bot.start()
    configuration = await dead_webhook(stage, unique("stranger"))
    card = await channel.card(configuration["metadata"]["name"], button="approve")

    for user in (VIEWER, OUTSIDER):
        assert "not an approver" in await channel.click_for_reply(card, "approve", user)

    assert [entry["actor"] for entry in await bot.audit("denied")] == [VIEWER, OUTSIDER]
    assert not await bot.audit("approved")
    assert control(card, "approve")
    assert await stage.admin.get(configuration)
    assert real_writes(plane, configuration["metadata"]["name"]) == []


@pytest.mark.parametrize("fault", ["webhook", "workload"])
async def test_a_target_recreated_since_the_card_is_left_alone(fault, stage, channel, bot, plane):
    target = await (dead_webhook(stage, unique("again")) if fault == "webhook" else hungry(stage))
    name = target["metadata"]["name"]
    old_card = as_it_is_now(await channel.card(name, button="approve"))
    await stage.admin.delete(target)
    metadata = {key: value for key, value in target["metadata"].items() if key in ("name", "namespace")}
    recreated = await stage.admin.create({**target, "metadata": metadata})

    await channel.click(old_card, "approve")

    await bot.audited("refused")
    assert (await stage.admin.get(target))["metadata"]["uid"] == recreated["metadata"]["uid"]
    assert real_writes(plane, name) == []


async def test_dry_runs_change_nothing_and_writes_are_held_to_their_uid(stage, plane):
    deployment = await stage.deployment("dry", container("web"))
    await stage.rolled_out(deployment)
    (pod,) = await stage.pods(deployment)
    leftover = await stage.create(api_service("dry.example.com", "dry", "gone"))
    doomed = await stage.namespace(unique("dry"))
    await stage.admin.delete(doomed)
    doomed = await stage.admin.get(doomed)

    def step(verb, kind, obj, **more):
        meta = obj["metadata"]
        return Step(
            verb,
            kind.resource,
            kind.ref(meta["name"], meta.get("namespace", "")),
            meta.get("uid", ""),
            **more,
        )

    role = manifest("Role", "new", "dry")
    steps = [
        step("delete", API_SERVICE, leftover),
        step("evict", POD, pod),
        step("patch", DEPLOYMENT, deployment, changes=(Change("/spec/replicas", 1, 0),)),
        step("finalize", NAMESPACE, doomed),
        step("create", ROLE, role, body=role),
    ]
    async with aclosing(Client(Source(plane.bot_kubeconfig))) as client:
        writer = Writer(client)
        for each in steps:
            await writer.rehearse(each)
        for each in steps[:4]:
            with pytest.raises(Diverged, match="replaced"):
                await writer.inspect(replace(each, uid="other"))

    assert "deletionTimestamp" not in (await stage.admin.get(leftover))["metadata"]
    assert "deletionTimestamp" not in (await stage.admin.get(pod))["metadata"]
    assert (await stage.admin.get(deployment))["spec"]["replicas"] == 1
    assert (await stage.admin.get(doomed))["spec"]["finalizers"] == ["kubernetes"]
    assert await stage.admin.get(role) is None


async def test_a_restart_that_does_not_help_is_reported_and_not_offered_again(stage, channel, make_bot):
    await faults.catalog(stage)
    operator = await faults.stale_operator(stage, restart_cures=False)
    before = await uids(stage, operator.deployment)
    bot = make_bot()
    await bot.start()

    card = await channel.approve("stale status")
    await channel.shows(card, "did not help")

    assert not before & await uids(stage, operator.deployment)
    assert "Next:" in text_of(card)
    assert await bot.audit("ineffective")
    assert not await bot.audit("verified")
    ran = await bot.cli("fix", incident_of(card), "--yes")
    assert (ran.status, "nothing to run" in ran.out) == (1, True)
    assert control(card, "approve") is None


async def test_new_pods_without_restarts_are_no_proof(stage, channel, make_bot):
    bot = make_bot(hold="3s")
    await bot.start()
    deployment = await hungry(stage, needs=9000)

    card = await channel.approve(deployment["metadata"]["name"])

    await channel.shows(card, "did not help")
    assert "has restarted too" in text_of(card)
    assert control(card, "undo")
    assert not await bot.audit("verified")


async def test_a_namespace_with_one_unlistable_type_is_not_finalized(stage, channel, make_bot, plane):
    api, name = await faults.catalog(stage), unique("hidden")
    await faults.undeletable_content(stage, api, (name,))
    bot = make_bot()
    await bot.start()
    card = await channel.card(name, button="approve:clear-namespace")

    # Listable at the re-check, and no longer by the time of the proof.
    delete = api._delete

    async def delete_then_break(request, keys):
        response = await delete(request, keys)
        api.unlistable |= set() if api.objects else {"serviceplans"}
        return response

    api._delete = delete_then_break
    await channel.click(card, "approve")

    await channel.shows(card, "cannot be proven empty")
    assert "serviceplans" in text_of(card)
    await until(
        lambda: control(card, "approve") is None and "No safe fix" in text_of(card), "the offer to go"
    )
    assert (await stage.admin.get(manifest("Namespace", name)))["spec"]["finalizers"] == ["kubernetes"]
    assert real_writes(plane, name) == []


async def test_a_batch_skips_what_has_gone_and_never_grows(stage, channel, make_bot):
    api, (left, stays, late) = (
        await faults.catalog(stage),
        (unique(stem) for stem in ("left", "stays", "late")),
    )
    await faults.undeletable_content(stage, api, (stays, left))
    bot = make_bot()
    await bot.start()
    card = await channel.card(f"Namespace {left} empty", f"Namespace {stays} empty", button="approve")
    old_card = as_it_is_now(card)
    await stage.empty(manifest("Namespace", left))
    await faults.delete_namespaces(stage, (late,), "NamespaceDeletionContentFailure")

    await channel.click(old_card, "approve")

    results = (await bot.audited("verified"))["detail"]["results"]
    assert results == {f"Namespace/{left}": "skipped", f"Namespace/{stays}": "fixed"}
    assert await stage.admin.get(manifest("Namespace", late))
    await channel.card(f"Namespace {late} empty", button="approve")


async def test_after_sigkill_there_is_no_second_card_and_the_old_button_works(stage, channel, bot):
    configuration = await dead_webhook(stage, unique("killed"))
    name = configuration["metadata"]["name"]
    card = await channel.card(name, button="approve")
    old_card = as_it_is_now(card)
    await bot.has_sent_all()
    await bot.kill()
    await until(lambda: not channel.slack.sockets, "the socket to close")

    await bot.start(afresh=True)  # with another hash seed, on which nothing stored may depend
    await bot.ready()
    await channel.click(old_card, "approve")

    await channel.shows(card, "✅ Fixed")
    await gone(stage, configuration)
    assert channel.cards(name) == [card]
    await bot.assert_fixed_on_record()

    bot.process.send_signal(signal.SIGTERM)
    assert await bot.process.wait() == 0
    assert all(json.loads(line)["level"] for line in bot.output().splitlines())
    assert {entry["hash"] for entry in (await bot.audit())[-3:]} <= {
        line["hash"] for line in bot.logged("audit")
    }


async def test_a_disruption_budget_holds(stage, channel, make_bot):
    await faults.catalog(stage)
    operator = await faults.stale_operator(stage)
    spec = {"minAvailable": 1, "selector": {"matchLabels": {"app": operator.namespace}}}
    await stage.create(
        manifest("PodDisruptionBudget", "keep", operator.namespace, api_version="policy/v1", spec=spec)
    )
    await make_bot().start()

    card = await channel.card("stale status", "dry run failed", "disruption budget")

    assert control(card, "approve") is None


async def test_fixes_are_off_until_enabled(stage, channel, make_bot, plane):
    await make_bot(fixes=[]).start()
    deployment = await hungry(stage)

    card = await channel.card(deployment["metadata"]["name"], "add raise-memory-limit to the setting")

    assert control(card, "approve") is None
    assert (await main_container(stage, deployment))["resources"]["limits"]["memory"] == "256Mi"


async def test_an_interrupted_absence_voids_the_old_button(stage, channel, make_bot, plane):
    bot = make_bot(hold="4s")
    await bot.start()
    name = (await dead_webhook(stage, unique("reinstall")))["metadata"]["name"]
    card = await channel.card(name, button="approve")
    old_card = as_it_is_now(card)
    backend = await stage.deployment("mesh", container(f"{name}-webhook"), replicas=0)
    await until(lambda: control(card, "approve") is None, "the button to go")
    await stage.admin.delete(backend)

    assert "no longer holds" in await channel.click_for_reply(old_card, "approve")

    assert real_writes(plane, name) == []
    await channel.card(name, button="approve")
