"""A full disk. It evicts every pod, so this comes last."""

import os

from bot.sandbox.admin import manifest
from bot.sandbox.node.first_process import KUBELET_FOLDER
from bot.sandbox.node.network import NODE_NAME
from bot.sandbox.processes import until
from bot.sandbox.stage import Stage
from tests.node.diagnosing import alerts_once_held, members, reference, touching
from tests.node.workloads import Workload, app


async def test_a_node_under_pressure_is_the_root_of_its_pending_pods(node):
    stage = Stage(node.plane)
    await stage.namespace("pressed")
    room = os.statvfs(KUBELET_FOLDER)
    with (KUBELET_FOLDER / "filler").open("wb") as filler:
        os.posix_fallocate(filler.fileno(), 0, room.f_bavail * room.f_frsize - 30 * 2**20)

    async def is_tainted():
        return (await stage.admin.get(manifest("Node", NODE_NAME)))["spec"].get("taints")

    async def are_turned_away():
        return len(await stage.admin.all("Event", "pressed", fieldSelector="reason=FailedScheduling")) >= 2

    await until(is_tainted, "the pressure to show", 90, every=1)
    for name in ("cart", "mail"):
        await Workload.create(stage.admin, "Deployment", "pressed", app(), name=name)
    await until(are_turned_away, "the scheduler's answer", every=1)

    [incident] = touching(await alerts_once_held(node), "pressed")
    assert (incident["code"], reference(incident)) == ("node-pressure", f"Node/{NODE_NAME}")
    assert {"Deployment/pressed/cart", "Deployment/pressed/mail"} <= members(incident)
