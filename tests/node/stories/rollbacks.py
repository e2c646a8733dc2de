"""A release that fails is rolled back, while the pods of the one before go on serving."""

import asyncio

from tests.node.scene import story
from tests.node.workloads import IMAGE, app, restarts, uids
from tests.support.channel import control, text_of


@story(missing_image=(app(image=f"{IMAGE}-typo"), False), crash=(app({"CRASH": "panic: bad flag"}), True))
async def roll_back(scene, release):
    bad, has_run = release
    workload = await scene.workload(app(), replicas=2, progressDeadlineSeconds=120)
    serving = await workload.until_serving()
    await workload.release(bad)
    released = await workload.template()
    await scene.card_with("approve:roll-back-deployment")
    assert ("confirm" in control(scene.card, "approve:roll-back-deployment")) == has_run

    await scene.approve("roll-back-deployment")

    await scene.assert_truly_fixed(workload)
    assert await workload.template() == workload.created["spec"]["template"]
    assert uids(await workload.pods()) == uids(serving)
    await scene.undo(workload, released)
    await scene.until(workload.current_pods, "a pod of the bad release")
    assert uids(serving) < uids(await workload.pods())


@story
async def roll_back_a_finished_rollout(scene):
    """The new pods pass their probe, the old ones go, and only then do the crashes begin."""
    mounts = {"volumeMounts": [{"name": "tls", "mountPath": "/tls"}]}
    pod = {"volumes": [{"name": "tls", "secret": {"secretName": "tls"}}]}
    # Both at once, so that a slow node cannot let the first crash before the second is up.
    strategy = {"rollingUpdate": {"maxSurge": 2}}
    workload = await scene.workload(app(**mounts), replicas=2, strategy=strategy, pod=pod)

    async def has_retried_the_mount():
        events = await scene.admin.all("Event", scene.namespace, fieldSelector="reason=FailedMount")
        return any(event["count"] >= 3 for event in events)

    # As when a certificate is issued just after an install. That is no failure of the revision.
    await scene.until(has_retried_the_mount, "the kubelet to miss the Secret", 240)
    await scene.create("Secret", "tls")
    old = await workload.until_serving()
    await asyncio.sleep(90)  # a revision that was replaced at once has shown nothing
    await workload.release(app({"CRASH": "panic: nil map", "RUNS": 25}, **mounts))
    released = await workload.template()
    await scene.stage.rolled_out(workload.created)
    assert not uids(old) & uids(await workload.pods())

    await scene.card_with("approve:roll-back-deployment")
    await scene.shows("env CRASH")
    await scene.approve("roll-back-deployment")

    await scene.assert_truly_fixed(workload)
    assert await workload.template() == workload.created["spec"]["template"]
    await scene.undo(workload, released)


@story
async def no_roll_back_while_the_database_is_down(scene):
    """The release is sound. Only the old pods, which connected in time, go on serving."""
    database = await scene.workload(app(), "StatefulSet", name="postgres")
    service = await scene.create(
        "Service", "db", spec={"selector": database.labels, "ports": [{"port": 5432}]}
    )
    address = service["spec"]["clusterIP"]
    await database.until_serving()
    async with await asyncio.start_server(lambda _, writer: writer.close(), address, 5432):
        workload = await scene.workload(app({"DATABASE_HOST": address}), progressDeadlineSeconds=120)
        await workload.until_serving()
    await database.scale(0)

    await workload.release(app({"DATABASE_HOST": address, "VERSION": 2}))

    def offered():
        return [card for card in scene.cards() if control(card, "approve")]

    await scene.assert_never(offered, "a fix is offered that cannot help", 390)
    assert [restarts(pod) >= 3 for pod in await workload.current_pods()] == [True]
    [card] = scene.cards()
    assert f"Service {scene.namespace}/db" in text_of(card)
