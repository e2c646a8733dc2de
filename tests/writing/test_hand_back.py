"""The request that gives the fields back is part of its step, whatever goes wrong around it."""

import asyncio
from datetime import UTC, datetime

import pytest
from aiohttp import web

from bot.remediation.journal import Stopped
from bot.sandbox.admin import path_of
from bot.sandbox.slack.workspace import APPROVER
from bot.store.database import Deposed
from tests.chaos.verdict import VIOLATIONS, account, api_writes, is_hand_back
from tests.support.executing import MEMORY, patch_of, workload
from tests.support.scenarios import unique


@pytest.fixture
async def applied(admin):
    obj, apply = workload(unique("web")), "application/apply-patch+yaml"
    query = {"fieldManager": "deployer"}
    yield await admin.client.send("PATCH", path_of(obj), obj, query=query, content_type=apply)
    await admin.delete(obj)


async def hands_back(request):
    return request.method == "PATCH" and is_hand_back(await request.json())


async def managers(admin, obj):
    return {entry["manager"] for entry in (await admin.get(obj))["metadata"]["managedFields"]}


def refuse_once_written(hands, admin, obj, refusal):
    """Not before: a write that meets the controller's own is confirmed too, and then tried again."""

    async def confirm():
        if "svcat-bot" in await managers(admin, obj):
            raise refusal

    hands.journal.confirm = confirm


def writes_to(plane, obj):
    return [each for each in api_writes(plane, "default") if each[0] == obj["metadata"]["name"]]


async def test_it_changes_nothing_else_and_comes_before_the_outcome(applied, hands, admin, proxy, plane):
    recorded = []

    async def look(request):
        if await hands_back(request):
            recorded.append((len(hands.journal.intents), len(hands.journal.outcomes)))

    proxy.after = look
    await hands.run(patch_of(applied, {MEMORY: "512Mi"}))

    live = await admin.get(applied)
    assert recorded == [(1, 0)]
    assert [kind for _, _, kind in writes_to(plane, applied)] == ["writes", "hand-backs"]
    assert "svcat-bot" not in await managers(admin, applied)
    assert (live["spec"], live["metadata"]["generation"]) == (hands.last.result["spec"], 2)


async def test_it_is_not_sent_where_nothing_is_applied(stage, hands, plane):
    created = await stage.create(workload(unique("web")))

    await hands.run(patch_of(created, {MEMORY: "512Mi"}))

    assert [kind for _, _, kind in writes_to(plane, created)] == ["writes"]


async def test_it_gets_past_a_controller_that_writes_before_every_request(applied, hands, admin, proxy):
    async def write_first(request):
        if await hands_back(request):
            await admin.patch(applied, {"metadata": {"labels": {"beat": unique("beat")}}})

    proxy.before = write_first
    await hands.run(patch_of(applied, {MEMORY: "512Mi"}))

    assert "svcat-bot" not in await managers(admin, applied)


async def test_it_keeps_what_was_applied_meanwhile(applied, hands, admin, proxy):
    async def apply_first(request):
        if await hands_back(request):
            proxy.before = None
            obj = workload(applied["metadata"]["name"], workingDir="/srv", resources={})
            options = {"query": {"fieldManager": "deployer"}, "content_type": "application/apply-patch+yaml"}
            await admin.client.send("PATCH", path_of(obj), obj, **options)

    proxy.before = apply_first
    await hands.run(patch_of(applied, {MEMORY: "512Mi"}))

    entries = (await admin.get(applied))["metadata"]["managedFields"]
    (fields,) = [str(entry) for entry in entries if entry["manager"] in ("deployer", "svcat-bot")]
    assert "f:workingDir" in fields and "f:memory" in fields


@pytest.mark.parametrize("lost", ["the patch's answer", "the hand-back", "the hand-back's answer"])
async def test_it_is_made_once_when_something_is_lost(lost, applied, hands, admin, proxy, plane):
    async def lose(request):
        if request.method == "PATCH" and await hands_back(request) == ("hand-back" in lost):
            proxy.before = proxy.after = None
            request.transport.abort()
            return web.Response(status=502)
        return None

    setattr(proxy, "after" if "answer" in lost else "before", lose)
    await hands.run(patch_of(applied, {MEMORY: "512Mi"}))

    assert hands.last.state == "done"
    assert [kind for _, _, kind in writes_to(plane, applied)] == ["writes", "hand-backs"]
    assert "svcat-bot" not in await managers(admin, applied)


@pytest.mark.parametrize("end", [Deposed, asyncio.CancelledError])
async def test_the_next_leader_completes_it(end, applied, hands, admin):
    step = patch_of(applied, {MEMORY: "512Mi"})
    refuse_once_written(hands, admin, applied, end())
    with pytest.raises(end):
        await hands.run(step)
    assert "svcat-bot" in await managers(admin, applied)

    del hands.journal.confirm
    assert await hands.look_up(step) == "done"
    assert "svcat-bot" not in await managers(admin, applied)


@pytest.mark.parametrize("why", ["403", "503", "fixes were paused"])
async def test_the_record_says_when_it_cannot_be_done(why, applied, hands, admin, proxy):
    async def refuse(request):
        return web.Response(status=int(why)) if await hands_back(request) else None

    if why.isdecimal():
        proxy.before = refuse
    else:
        refuse_once_written(hands, admin, applied, Stopped(why))
    await hands.run(patch_of(applied, {MEMORY: "512Mi"}))

    assert hands.last.state == "done"
    assert why in hands.last.why and "--force-conflicts" in hands.last.why


@pytest.mark.parametrize(
    ("seconds", "violation"),
    [([2], None), ([2, 3], "writes made twice"), ([9], "writes missing from the bot's log")],
)
def test_the_fault_suite_allows_one_inside_its_step(seconds, violation):
    def at(second):
        return datetime.fromtimestamp(second, UTC)

    step = {"name": "web", "offer": "1", "by": APPROVER, "changes": [], "from": at(0), "to": at(5)}
    step |= {"verb": "patch", "outcome": "done", "writes": 0, "hand-backs": 0}
    counts = account([("web", at(1), "writes"), *(("web", at(n), "hand-backs") for n in seconds)], [step])

    assert next((name for name in VIOLATIONS if counts[name]), None) == violation


@pytest.mark.parametrize(
    "edits",
    [
        [],
        [{"op": "remove", "path": "/metadata/managedFields/0"}, {"op": "remove", "path": "/spec/paused"}],
        [{"op": "move", "from": "/spec/paused", "path": "/metadata/managedFields/0/fieldsV1"}],
    ],
)
def test_the_fault_suite_takes_nothing_else_for_one(edits):
    assert not is_hand_back([{"op": "test", "path": "/metadata/uid", "value": "1"}, *edits])
