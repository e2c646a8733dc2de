"""Alerts from a real Alertmanager, through the leader, to the card."""

import json

from bot.service.alertmanager_check import check
from bot.settings.schema import Settings
from tests.support.alertmanager import alert
from tests.support.channel import text_of
from tests.support.objects import ago, make, service, workload
from tests.support.rig import headline
from tests.support.scripted_workload import killed_by_probe, out_of_memory

EXPORTER = {"job": "kube-state-metrics", "pod": "kube-state-metrics-7c9f8d6b5-x2x4z", "namespace": "shop"}
RUNBOOK = "https://runbooks.example.com/web?step=1"


async def details(rig, card):
    await rig.channel.click(card, "details")
    return text_of(await rig.channel.modal())


async def test_alerts_join_their_cause_and_change_nothing_about_its_fix(rig, alertmanager):
    app = killed_by_probe(rig.api, replicas=2)
    target = {"scaleTargetRef": {"kind": "Deployment", "name": "web"}}
    rig.api.put(make("autoscaling/v2", "HorizontalPodAutoscaler", "scaler", "shop", spec=target))
    await rig.start(select=["SlowCheckout"])
    card = await rig.channel.card("web", button="approve:bump-probe")
    (before,) = await rig.leader.incidents()
    pods = [pod["metadata"]["name"] for pod in app.pods] + ["web-6b7c9d8f5d-zx2vb"]  # the last has gone
    notes = {"runbook_url": RUNBOOK, "description": "<!channel> password=hunter2 is at 41%"}
    mismatch = alert("KubeDeploymentReplicasMismatch", annotations=notes, deployment="web", **EXPORTER)
    await alertmanager.fire(
        *(alert("KubePodCrashLooping", namespace="shop", pod=pod, severity="critical") for pod in pods),
        mismatch,
        mismatch | {"labels": mismatch["labels"] | {"pod": "kube-state-metrics-7c9f8d6b5-bbbbb"}},
        alert(
            "SlowCheckout", annotations={"runbook_url": "javascript:1"}, namespace="shop", deployment="web"
        ),
        alert("KubeHpaMaxedOut", horizontalpodautoscaler="scaler", **EXPORTER),
        alert("Ancient", since=ago(days=3), namespace="shop", deployment="web"),
        alert("Elsewhere", namespace="shop", deployment="web", cluster="prod-us"),
        alert("Unexplained", namespace="shop", deployment="other"),
    )
    await rig.leader.poll()

    assert "6 firing: KubePodCrashLooping" in text_of(card)
    assert RUNBOOK in json.dumps(card)
    shown = await details(rig, card)
    assert all(word in shown for word in (*pods, "SlowCheckout", "password=[masked]"))
    assert not any(word in shown for word in ("Ancient", "Elsewhere", "Unexplained", "<!channel>"))
    (after,) = await rig.leader.incidents()
    assert (after.id, after.severity) == (before.id, before.severity)

    revision = rig.leader.monitor.alerts.revision
    notes["description"] = "<!channel> password=hunter2 is at 57.5%"
    await alertmanager.fire(mismatch)
    await rig.leader.poll()
    assert rig.leader.monitor.alerts.revision == revision

    await rig.press(card, "approve:bump-probe")
    app.roll_out()
    await rig.wait(minutes=3)
    assert "✅ Fixed" in headline(card)
    await rig.wait(minutes=16)
    assert await rig.events("resolved")
    await rig.restart(minutes=1)
    await rig.leader.poll()
    assert rig.channel.cards() == [card]
    assert [each.state for each in await rig.leader.incidents()] == ["resolved"]

    await rig.wait(minutes=15)
    await rig.channel.card("SlowCheckout on web", "2 of 2 ready", seconds=5)
    assert "✅ Fixed" in headline(card)


async def test_only_a_real_end_resolves_a_selected_alert(rig, alertmanager):
    backup = alert("BackupMissing", severity="critical", bucket="orders")
    await alertmanager.fire(backup, alert("InfoInhibitor"), alert("Inhibited", severity="info"))
    await alertmanager.fire(alert("Silenced"))
    await alertmanager.silence("Silenced")
    await rig.start(select=["*"])
    (card,) = rig.channel.cards()
    assert "BackupMissing is firing" in headline(card)
    assert "bucket=orders" in text_of(card)

    await alertmanager.silence("BackupMissing")
    await rig.leader.poll()
    await rig.wait(minutes=20)
    assert "1 silenced" in text_of(card)

    await alertmanager.stop()
    await rig.restart(minutes=1)
    await rig.wait(minutes=30)
    assert "Cannot see Alertmanager: cannot reach 127.0.0.1" in await rig.channel.ask("status")
    assert "cannot see this" in text_of(card)

    await alertmanager.start()
    await rig.leader.poll(8)
    assert "has gone" not in text_of(card)
    await alertmanager.fire(backup)
    await rig.leader.poll()
    assert not await rig.events("resolved")
    assert "Alertmanager" not in await rig.channel.ask("status")

    await alertmanager.resolve(backup)
    await rig.leader.poll(2)
    await rig.wait(minutes=2)
    assert len(await rig.events("resolved")) == 1
    assert rig.channel.cards() == [card]


async def test_a_selected_alert_shows_its_object_and_gives_way_to_a_cause(rig, alertmanager):
    deployment, *rest = workload("cart", "shop")
    rig.api.put(deployment, *rest, service("front", "shop", "web"))
    await rig.start(select=[{"team": "shop"}], ignore=[{"names": ["ignored"]}])
    deployment["spec"]["template"]["spec"]["containers"][0]["image"] = "registry.example.com/cart:2"
    deployment["metadata"]["generation"] = deployment["status"]["observedGeneration"] = 2
    rig.api.put(deployment)
    await alertmanager.fire(
        alert("SlowCart", namespace="shop", pod="cart-5d8f-0", team="shop"),
        alert("SlowWeb", namespace="shop", service="x", deployment="web", team="shop", severity="critical"),
        alert("FrontDown", namespace="shop", service="front", team="shop"),
        alert("Slow", namespace="shop", deployment="ignored", team="shop"),
    )
    await rig.leader.poll()
    cart = await rig.channel.card("SlowCart on cart", "1 of 1 ready", "cart:2", seconds=5)
    web = await rig.channel.card("SlowWeb on web", seconds=5)

    front = await rig.channel.card("FrontDown on front", seconds=5)

    out_of_memory(rig.api)
    await rig.wait(minutes=1)

    assert len(rig.channel.cards()) == 3
    assert "deeper cause" in text_of(front)
    assert "memory" in headline(web)
    assert "SlowWeb" in text_of(web)
    assert "SlowCart on cart" in headline(cart)
    assert not await rig.events("resolved")

    clusters = [{"name": "prod-eu", "alertmanager": {"url": alertmanager.url, "select": "SlowWeb"}}]
    results = [each async for each in check(Settings(slack={"channel": "C1"}, clusters=clusters))]
    assert [(each.state, each.text) for each in results] == [("ok", "4 alerts: 4 about objects, 1 selected")]
