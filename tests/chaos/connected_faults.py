"""A kill at each step of a pull request and of a page."""

import asyncio
from itertools import product

from aiohttp import web

from bot.sandbox.processes import until
from tests.chaos.faults import kill
from tests.chaos.lane import PATIENCE

CONNECTED_FAULTS = {}
_WRITES = ("branch", "commit", "open", "close")  # in the order in which a forge gets them
_ACTIONS = {"trigger": "triggered", "acknowledge": "acknowledged", "resolve": "resolved"}


async def kill_at_forge(lane, name, button, hook, skip):
    """Clicks, and kills the leader when its request is at the forge. No click follows the kill."""
    leader, struck = await lane.leader(), asyncio.Event()

    async def strike(request):
        nonlocal skip
        skip -= request.method != "GET"
        if skip >= 0 or struck.is_set():
            return None
        struck.set()
        leader.process.kill()
        return web.Response(status=502)

    setattr(lane.forge, hook, strike)
    await lane.click_until(name, struck.is_set, button)
    await kill(lane, leader)


async def open_pull_request(lane, name):
    async with lane.api_server:
        await lane.click_until(name, lambda: lane.pulls(name))
        return await lane.in_review(name)


def pull_request_killed(hook, write):
    async def opening(lane, random):
        name = await lane.break_widget_in_git("merged")
        # Without the API server the run cannot diagnose again, and rightly asks for a new approval.
        async with lane.api_server:
            await kill_at_forge(lane, name, "approve", hook, skip=_WRITES.index(write))
            pull = await lane.in_review(name)
        lane.forge.repository.merge(pull.number)
        await lane.sync(name)
        return name

    async def closing(lane, random):
        name = await lane.break_widget_in_git("closed")
        await open_pull_request(lane, name)
        await kill_at_forge(lane, name, "undo", hook, skip=0)
        await lane.channel.card(name, button="approve", seconds=PATIENCE)
        await lane.sync(name, {"broken": False})  # mended by other means
        return name

    return closing if write == "close" else opening


async def killed_in_review(lane, random):
    """The merge and the sync both come while the bot is dead."""
    name = await lane.break_widget_in_git("merged")
    pull, leader = await open_pull_request(lane, name), await lane.leader()
    await leader.kill()
    lane.forge.repository.merge(pull.number)
    await lane.sync(name)
    await kill(lane, leader)
    return name


def page_killed(hook, receiver, action):
    async def fault(lane, random):
        leader, server, struck = await lane.leader(), getattr(lane, receiver), asyncio.Event()
        earlier = {alert.dedup_key for alert in lane.pagerduty.alerts}

        def strike(body):
            page = body.get("dedup_key") or body["data"]["page"]
            is_it = body.get("event_action") == action or body.get("type") == f"incident.{_ACTIONS[action]}"
            if not is_it or page in earlier or struck.is_set():
                return None
            struck.set()
            leader.process.kill()
            return 503

        async def replace_once_struck(step):
            if step == action:
                await until(struck.is_set, f"the {action} of {name}", PATIENCE)
                await kill(lane, leader)

        setattr(server, "fails" if hook == "before" else "on_accept", strike)
        name = await lane.break_widget()
        await replace_once_struck("trigger")
        await lane.told(name, "triggered")

        lane.owned.add(name)
        await lane.click_until(
            name,
            lambda: struck.is_set() if action == "acknowledge" else "acknowledged" in lane.notices(name),
            "own",
        )
        await replace_once_struck("acknowledge")
        await lane.told(name, "acknowledged")

        if action == "resolve":
            await lane.click_until(name, struck.is_set)
        await replace_once_struck("resolve")
        return name

    return fault


async def killed_with_a_page_queued(lane, random):
    lane.pagerduty.down = lane.webhook.down = True
    leader, name = await lane.leader(), await lane.break_widget()
    await lane.card(name)
    await leader.kill()
    lane.pagerduty.down = lane.webhook.down = False
    await kill(lane, leader)
    await lane.told(name, "triggered")
    return name


for hook, write in product(("before", "after"), _WRITES):
    CONNECTED_FAULTS[f"sigkill-{hook}-forge-{write}"] = pull_request_killed(hook, write)
CONNECTED_FAULTS["sigkill-in-review"] = killed_in_review
for hook, receiver, action in product(("before", "after"), ("pagerduty", "webhook"), _ACTIONS):
    CONNECTED_FAULTS[f"sigkill-{hook}-{receiver}-{action}"] = page_killed(hook, receiver, action)
CONNECTED_FAULTS["sigkill-with-a-page-queued"] = killed_with_a_page_queued
