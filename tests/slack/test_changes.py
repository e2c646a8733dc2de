"""`/svcat changes`, the card's line, and the history across restarts."""

from sqlalchemy import select

from bot.cluster import history
from bot.store import changes, tables
from tests.support.channel import control, text_of
from tests.support.deploys import HEALTHY, NEW, REVISION, deployed, replica_set, template, wrote
from tests.support.objects import service


def release(rig, deployment, number, container):
    now = rig.clock.now().isoformat()
    deployment["spec"]["template"] = template(container)
    deployment["metadata"] |= {"generation": number, "managedFields": [wrote("helm", now, "template")]}
    rig.api.put(deployment, replica_set(deployment, number, container, now))
    deployment["metadata"]["annotations"] = {REVISION: str(number)}
    rig.api.put(deployment)


async def stored(rig):
    await rig.wait(seconds=5)
    async with rig.leader.database.read() as tx:
        return await changes.of_cluster(tx, "prod-eu")


async def test_the_history_outlives_the_bot_and_tells_what_it_missed_once(rig, channel):
    objects, front = deployed(HEALTHY), service("front", "shop", "web")
    rig.api.put(*objects, front)
    await rig.start()
    release(rig, objects[0], 3, NEW | {"env": [{"name": "MODE", "value": "hunter2"}]})
    rig.api.remove(front)
    await stored(rig)

    await rig.leader.close()
    rig.api.watches_work = False
    rig.clock.skip(minutes=5)
    release(rig, objects[0], 4, NEW | {"image": "registry.example.com/web:<!here>"})
    rig.api.watches_work = True
    await rig.start()
    await stored(rig)
    await rig.restart(minutes=1)

    assert sorted((change.revision, change.summary) for change in await stored(rig)) == [
        (0, "deleted"),
        (2, "image web:1 → web:2"),
        (3, "env MODE"),
        (4, "image web:2 → web:<!here>; env MODE"),
    ]
    async with rig.leader.database.read() as tx:
        assert "hunter2" not in str((await tx.execute(select(tables.changes))).all())
    for asked in ("", "shop", "-n shop", "web", "deploy/web -n shop", "pod/shop/web-h2-abcde"):
        answer = await channel.ask(f"changes {asked}")
        assert "env MODE · revision 3 · by helm" in answer and "Service shop/front: deleted" in answer, answer
        assert "hunter2" not in answer and "<!here>" not in answer
    assert "deleted" in await channel.ask("changes svc/shop/front")
    assert "ConfigMaps are not followed" in await channel.ask("changes cm/shop/settings")
    assert "No change to Node node-a" in await channel.ask("changes node-a")
    assert "Did you mean" in await channel.ask("changes deploy/shop/webb")


async def test_the_database_is_bounded_like_the_memory(rig, monkeypatch):
    monkeypatch.setattr(history, "MOST_CHANGES", 50)
    objects = deployed(HEALTHY)
    rig.api.put(*objects)
    await rig.start()
    for number in range(300):
        preview = service(f"preview-{number}", "ci", "preview")
        rig.api.put(preview)
        rig.api.remove(preview)
        objects[0]["spec"]["replicas"] = 2 + number % 2
        objects[0]["metadata"]["generation"] += 1
        rig.api.put(objects[0])
        if number % 100 == 0:
            await stored(rig)

    kept = await stored(rig)
    assert 45 <= len(kept) <= 55
    assert sorted(map(repr, kept)) == sorted(map(repr, rig.leader.state.history))
    assert "image web:1 → web:2" in [change.summary for change in kept]


async def test_a_bad_deploy_gets_one_card_with_its_diff_and_a_rollback_that_runs(rig, channel):
    objects = deployed()
    rig.api.put(*objects)
    await rig.start()
    await rig.wait(seconds=30)

    (card,) = channel.cards()
    assert "image web:1 → web:2" in text_of(card) and "No safe fix" not in text_of(card)
    assert "confirm" in control(card, "approve:roll-back-deployment")
    await rig.approve(fix="roll-back-deployment")
    (deployment,) = rig.api.all("Deployment")
    assert deployment["spec"]["template"]["spec"] == objects[1]["spec"]["template"]["spec"]
    await rig.wait(seconds=5)
    assert "web: image web:1 → web:2" in text_of(card), "the rollback must not take the deploy's place"
