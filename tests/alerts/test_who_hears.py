"""Whom an alert wakes, and which incident the alerts about a workload's surroundings join."""

import pytest

from bot.model.refs import Ref
from bot.sandbox.receivers import PagerDutyServer
from tests.support.alertmanager import alert
from tests.support.channel import text_of
from tests.support.objects import condition, make, namespace, owned_by, workload
from tests.support.requesting import request
from tests.support.rig import Rig, headline
from tests.support.scripted import fault
from tests.support.scripted_workload import out_of_memory


@pytest.fixture
async def pagerduty():
    async with PagerDutyServer() as server:
        yield server


async def test_a_silence_in_alertmanager_quiets_the_page_and_the_reminder_while_it_lasts(
    rig, alertmanager, pagerduty, tmp_path
):
    out_of_memory(rig.api, replicas=2)
    rig.api.put(*workload("cart", "shop"))
    await alertmanager.fire(
        alert("Backup", severity="critical"),
        alert("SlowCart", severity="critical", namespace="shop", deployment="cart"),
        alert("Noisy", namespace="shop", deployment="cart"),
        alert("SlowWeb", severity="critical", namespace="shop", deployment="web"),
    )
    await rig.start(select=["*"], notifiers=[pagerduty.setting(tmp_path, page_again=True)], remind_after="3m")
    await rig.leader.poll(2)
    assert [each.state for each in pagerduty.alerts] == ["triggered"] * 3

    for name in ("Backup", "SlowCart", "SlowWeb"):
        await alertmanager.silence(name)
    await rig.leader.poll(2)
    await rig.wait(minutes=2)
    assert [each.state for each in pagerduty.alerts] == ["acknowledged"] * 3
    assert [rig.channel.thread(card) for card in rig.channel.cards()] == [""] * 3

    await alertmanager.end_silences()
    await rig.leader.poll(2)
    assert [each.state for each in pagerduty.open] == ["triggered"] * 3
    assert all(rig.channel.thread(card) for card in rig.channel.cards())


async def test_a_victims_critical_alert_still_reaches_its_team(rig, alertmanager, pagerduty, tmp_path):
    rig.channel.workspace.channels["C0SHOP"] = "shop"
    team = {"namespaces": ["shop"], "severities": ["critical"]}
    notifiers, routes = [pagerduty.setting(tmp_path, **team)], [{**team, "channel": "C0SHOP"}]
    cause, victim = fault("db"), fault("cart", blames=["data/db"])
    cause["metadata"]["namespace"] = "data"
    pod = make("v1", "Pod", "cart-0", "shop", metadata={"ownerReferences": owned_by(victim)})
    pod["status"] = {"phase": "Running", "conditions": [condition("Ready", True)]}
    rig.api.put(namespace("data"), cause, victim, pod)
    await rig.start(select=["Slow*"], notifiers=notifiers, routes=routes)
    await rig.wait(minutes=1)
    (card,) = rig.channel.cards()

    await alertmanager.fire(alert("SlowCart", severity="critical", namespace="shop", pod="cart-0"))
    await rig.leader.poll(3)
    assert "SlowCart" in text_of(card)
    assert len(pagerduty.open) == 1
    (pointer,) = (each for each in rig.channel.cards() if each["channel"] == "C0SHOP")
    assert "🔴" in headline(pointer)


async def test_alerts_about_a_budget_a_claim_and_a_nodes_address_find_their_objects(rig, alertmanager):
    deployment, *rest = workload("web", "shop", ready=False)
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    deployment["spec"]["template"]["spec"]["volumes"] = volumes
    stateful, member = workload("db", "shop", kind="StatefulSet")
    member["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data-db-0"}}]
    rig.api.put(deployment, *rest, stateful, member, namespace("monitoring"))
    rig.api.put(*workload("node-exporter", "monitoring", kind="DaemonSet"))
    for name in ("web", "other"):
        spec = {"selector": {"matchLabels": {"app": name}}}
        rig.api.put(make("policy/v1", "PodDisruptionBudget", name, "shop", spec=spec))
    exporter = {"job": "node-exporter", "namespace": "monitoring", "pod": "node-exporter-0"}
    await alertmanager.fire(
        *(alert("Pdb", namespace="shop", poddisruptionbudget=name) for name in ("web", "other")),
        *(alert("Full", namespace="shop", persistentvolumeclaim=name) for name in ("data", "data-db-0", "x")),
        alert("NodeFilesystemAlmostOutOfSpace", instance="10.0.0.7:9100", **exporter),
    )
    await rig.start(select=["Node*"])
    await rig.channel.card("NodeFilesystemAlmostOutOfSpace on node-a", seconds=5)

    def about(obj):
        ref = Ref(obj["kind"], "shop", obj["metadata"]["name"], "apps")
        return sorted(each.about.name for each in rig.leader.monitor.alerts.about(ref))

    assert (about(deployment), about(stateful)) == (["data", "web"], ["data-db-0"])


async def test_a_request_goes_to_the_channel_that_its_namespace_chose(start_leader, channel, tmp_path):
    channel.workspace.channels["C0SHOP"] = "shop"
    rig = Rig(start_leader, channel, tmp_path)
    chosen = {"annotations": {"svcat-bot/channel": "C0SHOP"}}
    rig.api.put(make("v1", "Namespace", "shop", metadata=chosen), *workload("cart", "shop"))
    await rig.start(annotation_channels=["C0SHOP"])
    card = await request(channel, "restart deploy/shop/cart", leader=rig.leader)
    assert card["channel"] == "C0SHOP"
