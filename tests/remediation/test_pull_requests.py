"""A fix as a pull request, from its card to its verdict."""

import asyncio

import pytest

from bot.cluster.live.client import ApiError
from bot.forges.forge import ForgeError
from bot.sandbox.slack.workspace import APPROVER, SECOND_APPROVER, VIEWER
from bot.store import names
from tests.support.channel import as_it_is_now, control, text_of
from tests.support.objects import make
from tests.support.rig import headline
from tests.support.scripted import fault
from tests.support.scripted_workload import ScriptedWorkload, out_of_memory
from tests.support.under_git import FILE, REPOSITORIES, URL, application, put_under_git


@pytest.fixture
def app(rig):
    return out_of_memory(rig.api)


@pytest.fixture
def forge(app, monkeypatch):
    return put_under_git(app, monkeypatch)


async def opened(rig, **settings):
    await rig.start(repositories=REPOSITORIES, **settings)
    return await rig.approve("web")


def sync(app, memory="512Mi"):
    app.edit(lambda _: app.container["resources"]["limits"].update(memory=memory))
    app.roll_out()


async def test_from_the_card_to_fixed_without_a_write_to_the_cluster(rig, app, forge):
    def read_only(method, path, dry_run):
        if method != "GET":
            raise ApiError(403, "the bot cannot patch")

    rig.api.refuse = read_only
    await rig.start(repositories=REPOSITORIES)
    # The bot asks Slack for the name again at the click, so both must have the same.
    name = rig.channel.workspace.names[APPROVER] = "Ada @ops fixes #7"
    async with rig.leader.database.write() as tx:
        await names.remember(tx, APPROVER, name)
    card = await rig.channel.card("web", button="approve")
    assert all(words in text_of(card) for words in (URL, FILE, "branch main", "memory: 512Mi"))
    assert "hunter2" not in text_of(card)
    assert "not an approver" in await rig.channel.click_for_reply(card, "approve", VIEWER)
    forge.seed({"README.md": "unrelated", FILE: b"# a comment\n" + forge.content(FILE)})
    tracked, before, stale = forge.branches["main"], forge.content(FILE), as_it_is_now(card)

    await rig.press(card, "approve")
    assert "already been approved" in await rig.channel.click_for_reply(stale, "approve")
    await rig.restart(hours=1)
    await rig.wait(minutes=6)

    (pull,) = forge.pulls
    assert forge.branches["main"] == tracked
    assert forge.content(FILE, pull.branch) == before.replace(b"256Mi", b"512Mi")
    assert all(words in pull.body for words in ("oom-killed", "Ada", APPROVER, "Incident "))
    assert "@ops" not in pull.body
    assert "#7" not in pull.body
    assert "Pull request open" in headline(card)
    assert not control(card, "approve")

    undo = as_it_is_now(card)
    forge.merge()
    await rig.wait(minutes=6)
    assert "waiting for it to reach the cluster" in text_of(card)
    assert not control(card, "undo")
    assert "revert pull request #1 in Git" in await rig.channel.click_for_reply(undo, "undo")

    sync(app)
    await rig.restart(seconds=1)
    for _ in range(3):
        await rig.wait(minutes=40)
    assert "✅ Fixed" in headline(card)
    assert not control(card, "undo")
    story = ("approved", "step-started", "step-finished", "pull-open", "pull-merged", "verified")
    assert [entry["event"] for entry in await rig.events(*story)] == [*story[:3], *story[1:]]
    assert "hunter2" not in str(await rig.events(*story))


async def test_without_a_button_the_card_names_the_source_the_change_and_the_reason(rig, forge):
    await rig.start()
    card = await rig.channel.card("web", "`repositories`")
    assert all(words in text_of(card) for words in (URL, "path apps/shop", "revision main", "256Mi → 512Mi"))

    await rig.leader.close()
    await rig.start(repositories=REPOSITORIES, fixes=[])
    assert "This fix is off" in text_of(card)
    assert not forge.calls

    await rig.leader.close()
    forge.fail("head", ForgeError("it is down"))
    await rig.start(fixes="all")
    assert all(words in text_of(card) for words in ("it is down", URL, "256Mi → 512Mi"))
    assert not control(card, "approve")

    await rig.wait(minutes=2)
    assert control(card, "approve")


async def test_a_changed_field_or_a_new_quota_voids_the_approval(rig, forge):
    await rig.start(repositories=REPOSITORIES)
    card = await rig.channel.card("web", button="approve")
    original = forge.content(FILE)
    forge.seed({FILE: original.replace(b"256Mi", b"300Mi")})
    await rig.press(card, "approve")
    await rig.wait(seconds=5)
    assert "Nothing ran" in text_of(card)
    assert not control(card, "approve")

    forge.seed({FILE: original})
    await rig.wait(minutes=2)
    hard = {"limits.memory": "512Mi"}
    rig.api.put(
        make("v1", "ResourceQuota", "tight", "shop", spec={"hard": hard}, status={"hard": hard, "used": hard})
    )
    await rig.press(card, "approve")
    await rig.wait(seconds=5)

    assert "tight" in (await rig.events("refused"))[1]["detail"]["reason"]
    assert not control(card, "approve")
    assert list(forge.branches) == ["main"]


async def test_a_file_that_has_become_shared_takes_a_new_approval(rig, forge):
    await rig.start(repositories=REPOSITORIES)
    card = await rig.channel.card("web", button="approve")
    staging = application(namespace="staging")
    staging["metadata"]["name"] = "staging"
    rig.api.put(staging)

    await rig.press(card, "approve")
    await rig.wait(seconds=5)
    assert not forge.pulls
    assert "Also changes" in text_of(card)

    await rig.press(card, "approve")
    assert "staging" in forge.pulls[0].body


@pytest.mark.parametrize("call", ["commit", "open", "close"])
async def test_a_kill_before_and_after_each_write_neither_loses_nor_doubles_it(rig, forge, monkeypatch, call):
    write, reached, landed = getattr(forge, call), asyncio.Event(), []

    async def hang(*arguments):
        if kills == "after":
            landed.append(await write(*arguments))
        reached.set()
        await asyncio.Event().wait()

    monkeypatch.setattr("bot.service.leader._STOP_GRACE", 0)
    monkeypatch.setattr(forge, call, hang)
    kills = "before"
    await rig.start(repositories=REPOSITORIES)
    card = await rig.channel.card("web", button="approve")
    if call == "close":
        await rig.press(card, "approve")
    await rig.channel.click(card, "undo" if call == "close" else "approve")
    await asyncio.wait_for(reached.wait(), 30)
    await rig.leader.close()

    kills = "after"
    reached.clear()
    forge.seed({"README.md": "moved on"})
    await rig.start(idle=False)
    await asyncio.wait_for(reached.wait(), 30)
    await rig.restart(seconds=1)

    assert len(landed) == 1
    assert [pull.state for pull in forge.pulls] == ["closed" if call == "close" else "open"]
    assert len(forge.branches) == 2
    assert ("Undone" if call == "close" else "Waiting for review") in text_of(card)


async def test_lost_answers_are_looked_up_and_undo_closes_it(rig, forge):
    forge.lose_answer("commit")
    forge.lose_answer("open")
    card = await opened(rig)
    await rig.wait(seconds=10)
    assert (forge.calls.count("commit"), forge.calls.count("open")) == (1, 1)

    forge.fail("close")
    await rig.press(card, "undo")
    assert "could not close" in text_of(card)
    await rig.press(card, "undo")
    await rig.wait(minutes=1)
    assert [pull.state for pull in forge.pulls] == ["closed"]
    assert not await rig.events("pull-closed")

    await rig.press(card, "approve")
    forge.decline(2)
    await rig.wait(minutes=1)
    assert "closed unmerged" in text_of(card)
    assert not control(card, "undo")

    await rig.press(card, "approve")
    forge.merge(3)
    await rig.press(card, "undo")
    await rig.wait(minutes=1)
    assert "It has been merged" in text_of(card)
    assert not control(card, "undo")
    assert not rig.api.writes


async def test_a_refused_write_or_a_pause_stops_the_run(rig, forge):
    forge.fail("commit", ForgeError("the token may not write"))
    card = await opened(rig)
    await rig.wait(seconds=5)
    assert "The token may not write" in text_of(card)

    forge.lose_answer("commit")
    await rig.press(card, "approve")
    await rig.channel.ask("pause")
    await rig.wait(seconds=5)
    assert "Fixes were paused" in text_of(card)
    assert not forge.pulls


@pytest.mark.parametrize("edited", [False, True])
async def test_a_merge_that_does_not_bring_the_change_ends_unverified(rig, app, forge, edited):
    card = await opened(rig)
    if edited:
        forge.seed({FILE: forge.content(FILE).replace(b"256Mi", b"400Mi")}, forge.pulls[0].branch)
    forge.merge()
    await rig.wait(minutes=1)
    if edited:
        sync(app, "400Mi")
    await rig.wait(days=1)

    assert await rig.verdicts() == ["unverified"]
    assert ("changed before it was merged" if edited else "has not reached") in text_of(card)


async def test_one_that_outlasts_its_incident_is_not_offered_again(rig, app, forge):
    card = await opened(rig)
    app.roll_out()
    for _ in range(2):
        await rig.wait(hours=1)
    assert "Resolved" in headline(card)
    assert "this is still open" in text_of(card)

    for pod in app.pods:
        app.restart(pod, 137, "OOMKilled", times=4)
    await rig.wait(minutes=1)
    later = await rig.channel.card("already in pull request #1", seconds=5)
    assert not control(later, "approve")

    await rig.wait(days=15)
    assert "stopped following" in text_of(card)
    assert forge.calls.count("find") < 15


async def test_without_self_heal_the_patch_and_the_pull_request_stand_side_by_side(rig, monkeypatch):
    app = out_of_memory(rig.api, replicas=1)
    app.object["spec"]["strategy"] = {"type": "Recreate"}
    forge = put_under_git(app, monkeypatch, self_heal=False)
    await rig.start(repositories=REPOSITORIES, two_approvers_for_high_risk=True)
    card = await rig.channel.card("web", "Temporary", "As a pull request")
    action = "approve:raise-memory-limit:pull-request"
    assert "Once merged" in control(card, action)["confirm"]["text"]["text"]

    await rig.press(card, action)
    assert not forge.pulls
    await rig.press(card, action, SECOND_APPROVER)
    await rig.wait(seconds=5)
    assert SECOND_APPROVER in forge.pulls[0].body
    assert "Temporary" not in forge.pulls[0].body

    for user in (APPROVER, SECOND_APPROVER):
        await rig.press(card, "approve", user)
    assert len(rig.api.writes) == 1
    assert "Waiting for review" in text_of(card)


async def test_a_rollback_changes_the_image_back_in_git(rig, monkeypatch):
    app = ScriptedWorkload(rig.api)
    good, go_back = app.container["image"], app.release_that_crashes()
    forge = put_under_git(app, monkeypatch)
    card = await opened(rig)
    forge.merge()
    assert f"image: {good}\n".encode() in forge.content(FILE)

    app.edit(lambda _: app.container.update(image=good))
    go_back()
    for _ in range(3):
        await rig.wait(minutes=6)
    assert "✅ Fixed" in headline(card)


async def test_a_silent_forge_delays_no_other_button(rig, forge, monkeypatch):
    async def silent(branch):
        await rig.clock.sleep(3600)

    monkeypatch.setattr(forge, "head", silent)
    await rig.start(repositories=REPOSITORIES)
    rig.api.put(fault("cart", mend=["mended"]))
    await rig.wait(seconds=1)

    assert control(await rig.channel.card("cart"), "approve")
    assert "256Mi → 512Mi" in text_of(await rig.channel.card("Reading the repository"))
