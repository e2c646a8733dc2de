"""Requests that go wrong after their first write, and what an incident says of one that ends it."""

from tests.support.channel import incident_of, text_of
from tests.support.objects import make
from tests.support.requesting import request
from tests.support.rig import headline
from tests.support.scripted_workload import ScriptedWorkload, out_of_memory


async def run(rig, command):
    card = await request(rig.channel, command, leader=rig.leader)
    await rig.press(card, "approve")
    return card


def evictions(rig, app):
    return sum(path.endswith("/eviction") and f"/{app.name}-" in path for _, path in rig.api.writes)


def replace_evicted(app):
    app.pods = [pod for pod in app.pods if app.api.path(pod) in app.api.objects]
    return app.add_pod()


async def test_a_restart_spares_the_pods_that_work_when_the_new_ones_are_ready_only_for_a_while(rig):
    soon, late = ScriptedWorkload(rig.api, "soon", replicas=3), ScriptedWorkload(rig.api, "late", replicas=3)
    slow = ScriptedWorkload(rig.api, "slow", "StatefulSet")
    slow.edit(lambda obj: obj["spec"].update(minReadySeconds=400))
    await rig.start()

    card = await run(rig, "restart soon")
    new = replace_evicted(soon)
    for _ in range(3):
        await rig.wait(seconds=6)
        soon.restart(new, 1, lasted=12)
    soon.set_ready(new, False)
    await rig.wait(seconds=1)
    assert (evictions(rig, soon), "Stopped" in headline(card)) == (1, True)
    for words in (f"{new['metadata']['name']} keeps restarting", "2 steps left undone", "/svcat explain"):
        assert words in text_of(card)

    card = await run(rig, "restart late")
    first = replace_evicted(late)
    await rig.wait(seconds=20)
    replace_evicted(late)
    late.restart(first, 1, lasted=26)
    await rig.wait(seconds=20)
    assert (evictions(rig, late), "was ready, and has failed since" in text_of(card)) == (2, True)

    await run(rig, "restart slow")
    replace_evicted(slow)
    await rig.wait(seconds=380)
    assert evictions(rig, slow) == 1
    await rig.wait(seconds=20)
    assert evictions(rig, slow) == 2


async def test_a_scale_is_not_done_while_an_autoscaler_may_still_set_it_back(rig):
    web = ScriptedWorkload(rig.api)
    spec = {"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "minReplicas": 2, "maxReplicas": 5}
    rig.api.put(make("autoscaling/v2", "HorizontalPodAutoscaler", "web", "shop", spec=spec))
    await rig.start()

    card = await run(rig, "scale web 3")
    web.add_pod()
    await rig.wait(minutes=5)
    assert ("Holding so far" in headline(card), "may yet be set back" in text_of(card)) == (True, True)
    web.edit(lambda obj: obj["spec"].update(replicas=2))
    await rig.wait(seconds=6)
    assert await rig.verdicts() == ["holding", "unverified"]
    assert "set Deployment shop/web to 2 replicas" in text_of(card)


async def test_an_incident_that_ends_after_a_request_names_it(rig):
    web = out_of_memory(rig.api)
    await rig.start()
    await rig.wait(minutes=3)
    incident = await rig.channel.card("memory", seconds=5)
    id = incident_of(incident)

    await run(rig, "scale web 0")
    web.roll_out()
    await rig.wait(minutes=12)
    for said in (text_of(incident), await rig.channel.ask(f"explain {id}")):
        assert "It cleared after a request: Scale Deployment shop/web from 2 to 0" in said
