"""A patch of a StatefulSet, followed by evictions of its unready pods."""

import pytest

from bot.remediation.executor import rehearse
from bot.remediation.journal import Stopped
from bot.sandbox.admin import Admin, manifest
from bot.sandbox.cluster import sandbox_cluster
from tests.support.executing import MEMORY, eviction_of, patch_of, plan_of, workload
from tests.support.scenarios import unique


@pytest.fixture(scope="module")
async def plane():
    """No controllers, so that the test can play one."""
    async with sandbox_cluster(controllers=False) as running:
        await Admin(running.client).ensure(manifest("ServiceAccount", "default", "default"))
        yield running


class Controller:
    """Does one thing each time that the executor sleeps, and notes which steps had started by then."""

    def __init__(self, admin, hands):
        self.admin, self.hands, self.started = admin, hands, []

    async def stage(self):
        self.owner = await self.admin.create(workload(unique("db"), "StatefulSet"))
        self.pods = [await self.make_pod(ordinal) for ordinal in (0, 1)]
        return [patch_of(self.owner, {MEMORY: "512Mi"}), *map(eviction_of, self.pods)]

    def will(self, *deeds):
        pending = list(deeds)

        async def next_deed():
            if pending:
                self.started.append([record.step for record in self.hands.journal.intents])
                await pending.pop(0)()

        self.hands.clock.on_sleep = next_deed

    async def make_pod(self, ordinal):
        meta = self.owner["metadata"]
        owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": meta["name"], "uid": meta["uid"]}
        metadata = {"ownerReferences": [{**owner, "controller": True}]}
        spec = {**self.owner["spec"]["template"]["spec"], "nodeName": "somewhere"}
        name = f"{meta['name']}-{ordinal}"
        return await self.admin.create(manifest("Pod", name, "default", metadata=metadata, spec=spec))

    async def observe(self):
        await self.admin.set_status(self.owner, observedGeneration=2, replicas=2)

    async def replace_first(self):
        await self.admin.destroy(self.pods[0])
        await self.make_pod(0)

    async def make_first_ready(self):
        await self.admin.set_status(self.pods[0], conditions=[{"type": "Ready", "status": "True"}])


@pytest.fixture
def controller(admin, hands):
    return Controller(admin, hands)


async def test_each_eviction_waits_for_the_controller(controller, hands):
    steps = await controller.stage()
    controller.will(controller.observe, controller.replace_first, controller.make_first_ready)

    await hands.run(*steps)

    assert controller.started == [[0], [0, 1], [0, 1]]
    assert [outcome.state for outcome in hands.journal.outcomes] == ["done"] * 3


async def test_nothing_is_evicted_if_the_controller_never_sees_the_patch(controller, hands):
    with pytest.raises(Stopped, match="did not see the patch within 1 min"):
        await hands.run(*await controller.stage())

    assert len(hands.journal.intents) == 1


@pytest.mark.parametrize("fate", ["terminating", "gone", "replaced"])
async def test_a_pod_that_the_controller_took_itself_is_no_failure(fate, controller, hands, admin):
    steps, first = await controller.stage(), controller.pods[0]
    await controller.observe()
    await (admin.delete(first) if fate == "terminating" else admin.destroy(first))
    if fate == "replaced":
        await controller.make_pod(0)
    controller.will(controller.replace_first, controller.make_first_ready)

    await rehearse(hands.client, plan_of(*steps))
    await hands.run(*steps)

    assert controller.started == [[0], [0]]
    assert [(each.record.step, each.state) for each in hands.journal.outcomes] == [(0, "done"), (2, "done")]


async def test_a_pod_replaced_just_as_it_is_evicted_is_spared(controller, hands, admin, proxy):
    steps = await controller.stage()
    await controller.observe()

    async def get_there_first(request):
        if request.path.endswith("-0/eviction"):
            await controller.replace_first()
            await controller.make_first_ready()

    proxy.before = get_there_first
    await hands.run(*steps)

    assert [outcome.state for outcome in hands.journal.outcomes] == ["done", "not-done", "done"]
    assert "deletionTimestamp" not in (await admin.get(controller.pods[0]))["metadata"]


async def test_without_a_patch_a_replaced_pod_still_stops_the_plan(controller, hands):
    _, *evictions = await controller.stage()
    await controller.replace_first()

    with pytest.raises(Stopped, match="has been replaced"):
        await hands.run(*evictions)
