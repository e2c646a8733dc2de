"""Real faults, from the card to the verdict to Undo, with the product's own holds and verification times.

A story spends minutes waiting, so all that are selected start at once, under one bot. Each test awaits its own.
"""

import asyncio

import pytest

from bot.sandbox.stage import Stage
from tests.node.scene import STORIES, Scene
from tests.node.stories import probes, removals, requests, rollbacks, verdicts  # noqa: F401  (they fill STORIES)
from tests.support.channel import Channel

LONGEST_STORY = 12 * 60

pytestmark = pytest.mark.timeout(LONGEST_STORY + 120)


@pytest.fixture(scope="module")
async def under_way(request, node, slack, bot):
    """The task of each selected story, which ends in its failure, if any, and an account of what happened."""
    stage, channel, audit_log = Stage(node.plane), Channel(slack), []

    async def follow_audit_log():
        while True:
            audit_log[:] = await bot.audit()
            await asyncio.sleep(1)

    async def tell(name):
        scene, failure = Scene(name, stage, channel, audit_log), None
        try:
            async with asyncio.timeout(LONGEST_STORY):
                await stage.namespace(name)
                await STORIES[name](scene)
        except Exception as error:
            failure = error
        return failure, await scene.account()

    selected = [item.callspec.id for item in request.session.items if item.originalname == "test_story"]
    stage.keep_running(follow_audit_log())
    tasks = {name: asyncio.create_task(tell(name)) for name in selected}
    yield tasks
    for task in tasks.values():
        task.cancel()
    await asyncio.gather(*tasks.values(), return_exceptions=True)
    await stage.stop()


@pytest.mark.parametrize("name", STORIES)
async def test_story(name, under_way):
    failure, account = await under_way[name]
    print(account)
    if failure:
        raise failure
