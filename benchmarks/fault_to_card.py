"""How long people wait for a card, with default settings, on the real kubelet. Without root it is skipped."""

import asyncio
import sys
import time

from benchmarks.rig import say, service
from bot.sandbox.node.cluster import node_cluster
from bot.sandbox.stage import Stage
from tests.node.workloads import IMAGE, Workload, add_images, app, slow_health_check
from tests.support.alertmanager import install
from tests.support.channel import Channel

FAULTS = {
    "crashes": ("a release that crashes", app({"CRASH": "panic: bad flag"})),
    "no-image": ("a release whose image is missing", app(image=f"{IMAGE}-typo")),
    "probe": ("a liveness probe that kills", slow_health_check()),
    "never-ready": ("a release that never gets ready", app({"START": 10**6})),
}


async def fault_to_card(options):
    await install()  # there is no network beside the node
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "bot.sandbox.node", sys.executable, "-m", __name__
    )
    assert await process.wait() == 0


async def _on_the_node():
    async with node_cluster() as node, service(node.plane.bot_kubeconfig) as (_, slack):
        await add_images(node)
        stage, channel = Stage(node.plane), Channel(slack)

        async def timed(namespace, label, release):
            await stage.namespace(namespace)
            workload = await Workload.create(
                stage.admin, "Deployment", namespace, app(), strategy={"type": "Recreate"}
            )
            await workload.until_serving()
            started = time.time()
            await workload.release(release)
            card = await channel.card(f" {namespace}/", seconds=1200)
            say(f"From fault to card: {label}", f"{float(card['ts']) - started:.0f} s")

        await asyncio.gather(*(timed(namespace, *fault) for namespace, fault in FAULTS.items()))


if __name__ == "__main__":
    asyncio.run(_on_the_node())
