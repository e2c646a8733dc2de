"""No outage goes unseen, and one cause is one incident. The tests share one bot and one cluster, in this order."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest

from bot.sandbox.node.network import NODE_NAME
from bot.sandbox.processes import until
from bot.sandbox.stage import Stage
from tests.node.diagnosing import alerts_once_held, members, reference, touching
from tests.node.outages import OUTAGES
from tests.node.workloads import Workload, app, get
from tests.support.channel import Channel, control, text_of

# For a third restart, and for the kubelet to notice a full volume.
TO_SHOW = 130
OLDER_FAULTS = ("no-such-command/", "Pulls from localhost")

pytestmark = pytest.mark.timeout(600)


async def serving(stage, namespace):
    await stage.namespace(namespace)
    workload = await Workload.create(stage.admin, "Deployment", namespace, app())
    await workload.until_serving()
    return workload


@pytest.fixture(scope="module")
def channel(slack, bot):
    return Channel(slack)


@pytest.fixture(scope="module")
async def stage(node, bot):
    staged = Stage(node.plane)
    staged.began = datetime.now(UTC)
    for namespace, outage in OUTAGES.items():
        await staged.namespace(namespace)
        await outage.stage(staged.admin, namespace)
    return staged


@pytest.fixture(scope="module")
async def healthy(stage):
    return await serving(stage, "healthy")


@pytest.fixture(scope="module")
async def alerts(node, stage, healthy):
    await asyncio.sleep(TO_SHOW)
    return await alerts_once_held(node)


@pytest.mark.parametrize("namespace", OUTAGES)
async def test_outage(namespace, alerts):
    outage, found = OUTAGES[namespace], touching(alerts, namespace)
    said = json.dumps(found, indent=1)

    assert [reference(each) for each in found] == ([outage.root.format(namespace)] if outage.root else []), (
        said
    )
    assert all(each.format(namespace) in members(found[0]) for each in outage.effects), said
    assert all(words.lower() in said.lower() for words in outage.words), said
    assert not any(each["fixes"] for each in found), said


async def test_a_workload_that_stops_serving_has_its_card_within_three_minutes(stage, channel):
    workload = await serving(stage, "steady")
    await asyncio.sleep(65)
    [pod] = await workload.pods()
    await get(pod, "/sicken")

    card = await channel.card("steady/web", "503", seconds=240)

    [pod] = await workload.pods()
    [lost] = (each["lastTransitionTime"] for each in pod["status"]["conditions"] if each["type"] == "Ready")
    assert float(card["ts"]) - datetime.fromisoformat(lost).timestamp() <= 180


async def test_a_node_out_of_addresses_is_one_incident(node, stage):
    with node.out_of_addresses():
        await stage.namespace("no-address")
        victims = [
            await Workload.create(stage.admin, "Deployment", "no-address", app(), name=name)
            for name in ("cart", "mail")
        ]

        async def both_refused():
            events = await stage.admin.all(
                "Event", "no-address", fieldSelector="reason=FailedCreatePodSandBox"
            )
            return len({event["involvedObject"]["name"] for event in events}) == len(victims)

        await until(both_refused, "both sandboxes to fail", every=1)
        [incident] = touching(await alerts_once_held(node), "no-address")

    # The eviction loop makes new pods all the time, and one that starts just now gets no address either.
    assert members(incident) - {"Deployment/eviction-loop/web"} == {
        f"Node/{NODE_NAME}",
        "Deployment/no-address/cart",
        "Deployment/no-address/mail",
    }
    assert "no IP addresses available" in json.dumps(incident)
    for victim in victims:
        await victim.until_serving()


async def test_a_lost_node_is_a_new_post_that_leaves_older_faults_their_cards(node, stage, channel, healthy):
    await until(
        lambda: datetime.now(UTC) - stage.began > timedelta(minutes=6), "the faults to age", 400, every=1
    )
    older = [await channel.card(words) for words in OLDER_FAULTS]
    before = channel.cards()

    await node.daemons.stop("kubelet")
    try:
        card = await channel.card(f"Node {NODE_NAME} is not ready", seconds=300)
    finally:
        await node.start_kubelet()

    assert not any(card is each for each in before)
    assert all(control(each, "dismiss") for each in older), [text_of(each) for each in older]
    assert not channel.cards("Deployment healthy/web")
    await healthy.until_serving()
    await asyncio.sleep(45)
    assert not channel.cards("Deployment healthy/web")
