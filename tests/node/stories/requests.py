"""A restart and a scale that a person asks for, on pods that really start and stop."""

from tests.node.scene import story
from tests.node.workloads import app, is_ready, uids
from tests.support.channel import text_of
from tests.support.requesting import request


@story
async def restart_and_scale(scene):
    workload = await scene.workload(app(), replicas=2)
    before = await workload.until_serving()
    name = f"deploy/{scene.namespace}/web"

    async def approve(command):
        scene.card = await request(scene.channel, command)
        await scene.channel.click(scene.card, "approve")

    async def done_and_serving_meanwhile():
        assert any(map(is_ready, await workload.pods())), "no pod was ready"
        return "✅ Done" in text_of(scene.card)

    await approve(f"restart {name}")
    await scene.until(done_and_serving_meanwhile, "the restart to be done", 300)
    after = await workload.serving()
    assert (len(after), uids(before) & uids(after)) == (2, set())

    await approve(f"scale {name} 3")
    await scene.until(done_and_serving_meanwhile, "the scale to be done", 300)
    assert len(await workload.serving()) == 3
    await scene.channel.click(scene.card, "undo")
    await scene.shows("Undone")
    assert len(await workload.until_serving()) == 2
