"""Undo restores what was patched or deleted, removes what was created, and spares others' changes."""

from bot.sandbox.slack.workspace import APPROVER, VIEWER
from tests.support.channel import control
from tests.support.scenarios import SCENARIOS, dead_webhook, hungry, main_container, unique


async def test_a_patch_is_reversed_by_an_approver_only(stage, channel, bot):
    deployment = await hungry(stage)
    card = await channel.fix(deployment["metadata"]["name"])
    await stage.admin.patch(deployment, {"spec": {"replicas": 2}})  # another field: no reason to refuse

    assert "not an approver" in await channel.click_for_reply(card, "undo", VIEWER)
    await channel.click(card, "undo")

    await channel.shows(card, "Undone")
    assert (await main_container(stage, deployment))["resources"]["limits"]["memory"] == "256Mi"
    assert (await bot.audited("undone"))["actor"] == APPROVER
    assert control(card, "undo") is None


async def test_it_refuses_when_the_same_field_has_been_changed(stage, channel, bot):
    deployment = await hungry(stage)
    card = await channel.fix(deployment["metadata"]["name"])
    edited = await main_container(stage, deployment)
    edited["resources"]["limits"]["memory"] = "1Gi"
    await stage.admin.patch(deployment, {"spec": {"template": {"spec": {"containers": [edited]}}}})

    await channel.click(card, "undo")

    assert "has been changed since" in (await bot.audited("refused"))["detail"]["reason"]
    assert (await main_container(stage, deployment))["resources"]["limits"]["memory"] == "1Gi"

    edited["resources"]["limits"]["memory"] = "512Mi"
    await stage.admin.patch(deployment, {"spec": {"template": {"spec": {"containers": [edited]}}}})
    await channel.shows(card, "Nothing ran")
    await channel.click(card, "undo")
    assert await bot.audited("undone")


async def test_a_deleted_object_comes_back_and_the_recurrence_says_what_was_tried(stage, channel, bot):
    configuration = await dead_webhook(stage, unique("back"))
    card = await channel.fix(configuration["metadata"]["name"])
    await bot.audited("resolved")

    await channel.click(card, "undo")

    await bot.audited("undone")
    assert (await stage.admin.get(configuration))["webhooks"] == configuration["webhooks"]
    assert await channel.card(configuration["metadata"]["name"], "Seen before", "and undone") is not card


async def test_created_roles_are_removed(stage, channel, make_bot):
    words, _ = await SCENARIOS["carry-over-rule"](stage)

    async def names():
        return {
            obj["metadata"]["name"]
            for kind in ("ClusterRole", "ClusterRoleBinding")
            for obj in await stage.admin.all(kind)
        }

    before, bot = await names(), make_bot()
    await bot.start()
    card = await channel.fix(words)
    assert await names() > before

    await channel.click(card, "undo")

    await bot.audited("undone")
    assert await names() == before
