"""What people ask for, from the command to the verdict and Undo, with the product's own times."""

import copy

from bot.cluster.live.client import ApiError
from bot.sandbox.slack.workspace import APPROVER, CHANNEL, SECOND_APPROVER
from tests.support.channel import as_it_is_now, control, text_of
from tests.support.objects import condition, make, node, owned_by
from tests.support.requesting import ASKER, is_high_risk, request
from tests.support.rig import headline
from tests.support.scripted_workload import ScriptedWorkload


async def ask(rig, command, user=ASKER):
    return await request(rig.channel, command, user, rig.leader)


async def test_a_restart_evicts_one_at_a_time_and_is_done_only_once_the_last_is_ready(rig):
    web = ScriptedWorkload(rig.api)
    first, second = web.pods
    web.set_ready(first, False)
    await rig.start()

    card = await ask(rig, "restart deploy/web -n shop")
    assert ASKER in text_of(card)
    assert "cannot be undone" in text_of(card)
    assert "not an approver" in await rig.channel.click_for_reply(card, "approve", ASKER)
    assert rig.api.writes == []

    await rig.press(card, "approve")
    assert rig.api.writes == [("POST", f"{rig.api.path(first)}/eviction")]
    assert "already under way" in await rig.channel.ask("restart web")
    scaling = await ask(rig, "scale web 3")
    assert "Another fix is at work" in await rig.channel.click_for_reply(scaling, "approve")
    web.pods.remove(first)
    new = web.add_pod(ready=False)
    await rig.wait(seconds=30)
    assert len(rig.api.writes) == 1

    web.set_ready(new, True)
    await rig.wait(seconds=20)
    assert rig.api.writes[1] == ("POST", f"{rig.api.path(second)}/eviction")
    web.pods.remove(second)
    last = web.add_pod(ready=False)
    await rig.wait(minutes=2)
    assert "Checking" in headline(card)
    web.set_ready(last, True)
    await rig.wait(seconds=61)
    assert "✅ Done" in headline(card)
    assert "Fixed" not in rig.channel.thread(card)
    assert control(card, "undo") is None
    entries = await rig.events("requested", "denied", "approved", "verified")
    assert [
        (each["event"], each["actor"]) for each in entries if each["detail"]["fix"] == "request-restart"
    ] == [
        ("requested", ASKER),
        ("denied", ASKER),
        ("approved", APPROVER),
        ("verified", "svcat-bot"),
    ]


async def test_a_scale_survives_the_bots_restart_is_undone_and_never_claims_what_did_not_hold(rig):
    web = ScriptedWorkload(rig.api)
    await rig.start()
    card = await ask(rig, "scale deploy/shop/web 3")
    assert not is_high_risk(card)
    assert "spec.replicas: 2 → 3" in text_of(card)
    await rig.restart(minutes=5)

    await rig.press(card, "approve")
    web.add_pod()
    await rig.wait(seconds=61)
    assert "✅ Done" in headline(card)
    await rig.press(card, "undo")
    assert (web.object["spec"]["replicas"], "Undone" in headline(card)) == (2, True)
    web.drain(web.pods[-1])

    reverted = await ask(rig, "scale web to 1")
    await rig.press(reverted, "approve")
    web.edit(lambda obj: obj["spec"].update(replicas=2))
    await rig.wait(seconds=1)
    assert "Something has since set Deployment shop/web to 2 replicas" in text_of(reverted)
    web.report()

    stuck = await ask(rig, "scale web --replicas=4 -n shop")
    await rig.press(stuck, "approve")
    web.add_pod()
    web.add_pod(ready=False)
    await rig.wait(minutes=6)
    assert "Did not work out" in headline(stuck)
    assert "1 of 2 new pods" in text_of(stuck)
    assert await rig.verdicts() == ["verified", "unverified", "ineffective"]

    db = ScriptedWorkload(rig.api, "db", "StatefulSet")
    claims = {"volumeClaimTemplates": [{"metadata": {"name": "data"}}]}
    db.edit(
        lambda obj: obj["spec"].update(claims, persistentVolumeClaimRetentionPolicy={"whenScaled": "Delete"})
    )
    grown = await ask(rig, "scale StatefulSet/shop/db 3")
    await rig.press(grown, "approve")
    await rig.press(grown, "undo")
    assert (db.object["spec"]["replicas"], "would delete the added pods' volumes" in text_of(grown)) == (
        3,
        True,
    )


async def test_a_rollback_shows_its_diff_and_cautions_and_can_be_undone(rig):
    web = ScriptedWorkload(rig.api)
    db = ScriptedWorkload(rig.api, "db", "StatefulSet")
    templates = [copy.deepcopy(db.object["spec"]["template"])]
    await rig.start()
    assert "no earlier revision" in await rig.channel.ask("rollback web")
    for each in (web, db):
        each.edit(lambda _, each=each: each.container.update(image="new:2"))
        each.roll_out(age=600)
    templates.append(copy.deepcopy(db.object["spec"]["template"]))
    for number, template in enumerate(templates, 1):
        data, owner = {"spec": {"template": {"$patch": "replace", **template}}}, owned_by(db.object)
        body = {"metadata": {"ownerReferences": owner}, "revision": number, "data": data}
        rig.api.put(make("apps/v1", "ControllerRevision", f"db-{number}", "shop", **body))

    for workload in (web, db):
        old = f"registry.example.com/{workload.name}:1"
        card = await ask(rig, f"rollback {workload.name}")
        assert f"new:2 → {old}" in text_of(card)
        assert "migrated data" in text_of(card)
        assert is_high_risk(card)
        await rig.press(card, "approve")
        await rig.wait(minutes=3)
        assert (workload.container["image"], "Checking" in headline(card)) == (old, True)
        workload.roll_out()
        await rig.wait(seconds=121)
        assert "✅ Done" in headline(card)
        await rig.press(card, "undo")
        assert (workload.container["image"], "Undone" in headline(card)) == ("new:2", True)


async def test_a_cordon_and_an_uncordon_are_checked_again_at_each_click(rig):
    await rig.start()
    path = rig.api.path(node("node-a"))

    def change(**parts):
        rig.api.put(rig.api.objects[path] | parts)

    def is_cordoned():
        return rig.api.objects[path].get("spec", {}).get("unschedulable", False)

    assert "would change nothing" in await rig.channel.ask("uncordon node-a")
    cordon = await ask(rig, "cordon node-a")
    assert (is_high_risk(cordon), "last schedulable node" in text_of(cordon)) == (True, True)
    await rig.press(cordon, "approve")
    await rig.wait(seconds=21)
    assert (is_cordoned(), "✅ Done" in headline(cordon)) == (True, True)

    change(spec={"unschedulable": True, "taints": [{"key": "ToBeDeletedByClusterAutoscaler"}]})
    await rig.press(cordon, "undo")
    assert (is_cordoned(), "is being removed" in text_of(cordon)) == (True, True)
    change(spec={"unschedulable": True})

    late = await ask(rig, "uncordon node/node-a")
    change(status={"conditions": [condition("Ready", False)]})
    await rig.press(late, "approve")
    assert (is_cordoned(), "is not ready" in text_of(late)) == (True, True)
    change(status={"conditions": [condition("Ready", True)]})

    uncordon = await ask(rig, "uncordon node-a")
    await rig.press(uncordon, "approve")
    await rig.wait(seconds=21)
    assert (is_cordoned(), "✅ Done" in headline(uncordon)) == (False, True)
    await rig.press(uncordon, "undo")
    assert is_cordoned()
    await rig.press(cordon, "undo")
    assert (is_cordoned(), "Undone" in headline(cordon)) == (False, True)


async def test_a_request_is_no_incident_makes_no_pile_and_ends_by_itself(rig):
    ScriptedWorkload(rig.api)
    rig.channel.workspace.channels["C0SHOP"] = "shop"
    await rig.start(routes=[{"namespaces": ["shop"], "channel": "C0SHOP"}], remind_after="5m", retention="1d")
    channel = rig.channel
    await channel.ask("silence ns/shop 2h")

    first = await ask(rig, "scale web 3")
    stale = as_it_is_now(first)
    assert first["channel"] == "C0SHOP"
    assert "waiting for approval" in await channel.ask("scale web 3", SECOND_APPROVER)
    second = await ask(rig, "scale web 0")
    assert ("Replaced" in headline(first), "This is an outage" in text_of(second)) == (True, True)
    assert "The request was replaced" in await channel.click_for_reply(stale, "approve")
    assert await rig.leader.incidents() == []

    await channel.ask("pause a migration")
    await rig.leader.idle()
    assert (control(second, "approve"), "a migration" in text_of(second)) == (None, True)
    await channel.ask("resume")
    await rig.press(second, "details")
    assert "kubectl" in text_of(channel.workspace.modals[APPROVER])
    await rig.press(second, "dismiss", ASKER)
    assert "Dismissed" in headline(second)

    third = await ask(rig, "cordon node-a", APPROVER)
    assert "Only who asked" in await channel.click_for_reply(third, "dismiss", ASKER)
    stale = as_it_is_now(third)
    await rig.wait(minutes=61)
    assert (third["channel"], "Expired" in headline(third)) == (CHANNEL, True)
    assert "expired" in await channel.click_for_reply(stale, "approve")
    assert (len(channel.cards("Requested by")), channel.thread(third), rig.api.writes) == (3, "", [])
    closed = await rig.events("request-replaced", "request-dismissed", "request-expired")
    assert [each["actor"] for each in closed] == [ASKER, ASKER, "svcat-bot"]
    await rig.wait(days=2)
    assert "no longer on record" in await channel.click_for_reply(stale, "approve")


async def test_what_cannot_be_asked_for_says_why_and_posts_nothing(rig):
    ScriptedWorkload(rig.api)
    await rig.start(
        fixes=["request-scale", "request-cordon"], approvers=[{"ids": [APPROVER], "namespaces": ["shop"]}]
    )
    for command, words in {
        "restart web": "add request-restart to the setting `fixes`",
        "scale": "Write /svcat scale OBJECT N",
        "scale web": "how many replicas",
        "scale web -1": "how many replicas",
        "scale web 2.5": "how many replicas",
        "scale web 99999": "more than the 5000",
        "scale web -n 42 3": "no object called",
        "scale node-a 3": "takes a Deployment or StatefulSet",
        "scale web 2": "would change nothing",
        "cordon node-a": "Nobody may approve",
    }.items():
        assert words in await rig.channel.ask(command), command

    def forbid(method, path, dry_run):
        if method == "PATCH":
            raise ApiError(403, 'User "bot" cannot patch resource "deployments"')

    rig.api.refuse = forbid
    assert "lacks the rights" in await rig.channel.ask("scale web 3")
    rig.api.refuse = lambda *_: None
    await rig.leader.idle()
    assert rig.channel.cards() == []
    assert (len(await rig.events("request-declined")), await rig.events("requested")) == (3, [])

    replies = [await rig.channel.ask(f"scale web {number}") for number in range(3, 14)]
    assert ["Try later" in reply for reply in replies] == [False] * 10 + [True]
