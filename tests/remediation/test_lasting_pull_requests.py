"""A temporary patch beside its pull request, and an Application that does not say `in-cluster`."""

import pytest

from tests.support.channel import as_it_is_now, control, text_of
from tests.support.rig import headline
from tests.support.scripted_workload import out_of_memory
from tests.support.under_git import FILE, REPOSITORIES, URL, application, put_under_git

PULL = "approve:raise-memory-limit:pull-request"


@pytest.fixture
def app(rig):
    return out_of_memory(rig.api)


@pytest.fixture
def forge(app, monkeypatch):
    return put_under_git(app, monkeypatch, self_heal=False)


async def patched(rig, app):
    await rig.start(repositories=REPOSITORIES)
    card = await rig.channel.card("web", button=PULL)
    await rig.press(card, "approve")
    assert len(rig.api.writes) == 1
    app.roll_out()
    await rig.wait(seconds=5)
    return card


async def test_the_pull_request_outlasts_the_patchs_cure_and_its_merge_ends_the_undo(rig, app, forge):
    card = await patched(rig, app)
    assert control(card, PULL)
    for _ in range(3):
        await rig.wait(minutes=40)
    assert "✅ Fixed" in headline(card)
    undo, before = as_it_is_now(card), forge.content(FILE)

    await rig.press(card, PULL)
    assert "Deployment shop/web" in forge.pulls[0].title
    forge.merge()
    assert forge.content(FILE) == before.replace(b"256Mi", b"512Mi")
    await rig.press(undo, "undo")  # before the bot has heard of the merge
    assert len(rig.api.writes) == 1
    assert "revert pull request #1 in Git" in text_of(card)

    for _ in range(3):
        await rig.wait(minutes=40)
    assert "✅ Fixed" in headline(card)
    assert not control(card, "undo")
    assert not control(card, "approve")


async def test_a_patch_that_has_been_overwritten_is_not_made_to_last(rig, app, forge):
    card = await patched(rig, app)
    offered = as_it_is_now(card)
    app.edit(lambda _: app.container["resources"]["limits"].update(memory="1Gi"))
    app.roll_out()

    await rig.press(offered, PULL)
    await rig.wait(minutes=1)
    assert await rig.events("refused")
    assert not forge.pulls
    assert not control(card, PULL)


async def test_another_destination_is_named_and_edited_only_if_it_is_this_cluster(rig, app, monkeypatch):
    def deploy_to(**destination):
        managing = application()
        managing["spec"]["destination"] = {"namespace": "shop", **destination}
        rig.api.put(managing)

    put_under_git(app, monkeypatch)
    deploy_to(server="https://ci:hunter2@api.eu.example.com:6443")
    await rig.start(repositories=REPOSITORIES)
    card = await rig.channel.card("web", URL, "api.eu.example.com", "256Mi → 512Mi", seconds=5)
    assert not control(card, "approve")
    assert "hunter2" not in text_of(card)

    deploy_to(name=rig.leader.settings.clusters[0].name)
    await rig.restart(seconds=1)
    assert control(card, "approve")
