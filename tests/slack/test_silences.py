"""How long a silence lasts, what it covers, and who may make and end one."""

from datetime import timedelta

import pytest

from bot.model.findings import Finding, Origin
from bot.model.incidents import CauseTree, Symptom
from bot.model.kinds import API_SERVICE, DEPLOYMENT, NAMESPACE, NODE
from bot.notify.muting import Muting
from bot.sandbox.slack.workspace import APPROVER, SECOND_APPROVER, VIEWER
from bot.settings.schema import Settings
from bot.slack.parsing import leading_duration
from bot.store import audit, incidents
from bot.store.silences import Silence
from tests.support.objects import NOW


@pytest.mark.parametrize(
    ("typed", "minutes", "reason"),
    [
        ("2h 3 days of migration", 120, "3 days of migration"),
        ("2h 3d printer", 120, "3d printer"),
        ("2h 2h again", 120, "2h again"),
        ("2h 5 minutes downtime each", 120, "5 minutes downtime each"),
        ("2 days 3 hours of migration", 2880, "3 hours of migration"),
        ("2 hours 90 minutes were too few", 120, "90 minutes were too few"),
        ("2h 10 m5 instances", 120, "10 m5 instances"),
        ("1h30m 5 disks", 90, "5 disks"),
        ("1h 30m move", 90, "move"),
        ("1h 30 min", 90, ""),
        ("1 hour 30 minutes", 90, ""),
        ("an hour and 30 minutes for the move", 90, "for the move"),
    ],
)
def test_a_duration_is_one_term_unless_plainly_compound(typed, minutes, reason):
    assert leading_duration(typed) == (timedelta(minutes=minutes), reason)


def tree(ref, *effects, served=True):
    finding = Finding(
        code=ref.kind.lower() + "-broken", subject=ref, severity="warning", title="", summary=""
    )
    return CauseTree(Symptom(finding, Origin("any", ref), NOW, served), effects)


API, DB = API_SERVICE.ref("v1.metrics"), DEPLOYMENT.ref("db", "shop")
SHOP, BILLING = tree(NAMESPACE.ref("shop")), tree(NAMESPACE.ref("billing"))
CART, INVOICES = tree(DEPLOYMENT.ref("cart", "shop")), tree(DEPLOYMENT.ref("invoices", "billing"))


@pytest.mark.parametrize(
    ("patterns", "causes", "is_quiet"),
    [
        ("ns/shop", SHOP, True),
        ("ns/shop", tree(API, SHOP), True),
        ("shop", tree(API, SHOP), True),
        ("ns/shop", tree(API), False),
        ("ns/shop", tree(API, SHOP, BILLING), False),
        ("ns/shop ns/billing", tree(API, SHOP, BILLING), True),
        ("ns/shop", tree(API, SHOP, tree(NAMESPACE.ref("billing"), served=False)), True),
        ("ns/shop", tree(NAMESPACE.ref("shop"), BILLING), False),
        ("ns/shop", tree(NODE.ref("a"), SHOP), False),
        ("ns/shop", tree(DB, CART), True),
        ("ns/shop", tree(DB, CART, INVOICES), False),
        ("shop/*", tree(DB, INVOICES), False),
        ("ns/billing", tree(DB, INVOICES), False),
        ("deploy/shop/db", tree(DB, CART, INVOICES), True),
        ("node/a", tree(NODE.ref("a"), CART, INVOICES), True),
        ("abc", tree(DB, INVOICES), True),
        ("ns/tenant-1", tree(DEPLOYMENT.ref("web", "tenant-10")), False),
        ("ns/tenant-1", tree(API, tree(NAMESPACE.ref("tenant-10"))), False),
    ],
)
def test_what_a_silence_covers(patterns, causes, is_quiet):
    row = dict.fromkeys(incidents.Incident.__struct_fields__) | {
        "id": "abc",
        "cluster": "prod",
        "tree": causes,
    }
    active = [
        Silence("s", each, "", "U1", NOW + timedelta(hours=n)) for n, each in enumerate(patterns.split(), 1)
    ]
    until = Muting(Settings(slack={"channel": "C1"}), {}).quiet_until(incidents.Incident(**row), active, NOW)
    assert until == (NOW + timedelta(hours=1) if is_quiet else None)


async def test_a_silenced_incident_gets_its_card_when_it_spreads(start_leader, channel):
    leader = await start_leader()
    await channel.ask("silence ns/shop 2h")
    leader.fault("db")
    await leader.idle()
    leader.fault("cart", blames=["db"])
    await leader.idle()
    assert channel.cards() == []

    leader.fault("invoices", "billing", blames=["shop/db"])
    await channel.card("db is broken", seconds=20)
    assert "Not held back, as it reaches further: 1 open incident" in await channel.ask("silence shop 1h")


async def test_a_narrowed_approver_silences_within_their_scope_and_no_further(start_leader, channel):
    tenant, operator = VIEWER, SECOND_APPROVER
    leader = await start_leader(
        clusters=("prod-eu", "prod-us"),
        approvers=[
            APPROVER,
            {"ids": [tenant], "namespaces": ["shop"], "clusters": ["prod-eu"]},
            {"ids": [tenant], "fixes": ["mend"]},
            {"ids": [operator], "clusters": ["prod-eu"]},
        ],
    )
    for pattern in ("ns/billing", "deploy/billing/db", "cluster/prod-us"):
        assert "not an approver" in await channel.ask(f"silence {pattern} 1h", tenant)
    for pattern in ("ns/shop", "*", "broken", "prod-eu", "billing"):
        assert "only in namespace shop of cluster prod-eu" in await channel.ask(
            f"silence {pattern} 1h", tenant
        )
    leader.fault("cart")
    leader.fault("invoices", "billing")
    leader.fault("abroad", cluster="prod-us")
    await leader.idle()
    assert [len(channel.cards(f"{name} is broken")) for name in ("cart", "invoices", "abroad")] == [0, 1, 1]
    assert "only in namespace shop" in await channel.ask("silences")

    await channel.ask("silence ns/s* 1h", operator)
    await channel.ask("silence code/other 1h")
    assert "not an approver" in await channel.ask("unsilence ns/s*", tenant)
    assert "Ended 5 silences. Left, as they reach beyond your scope: 2" in await channel.ask(
        "unsilence all", tenant
    )
    await channel.ask("silence shop 1h", tenant)
    assert "Ended 2 silences" in await channel.ask("unsilence all", operator)
    await channel.card("cart is broken")
    assert await leader.audit("denied") == [("denied", tenant)] * 4
    begun = [each async for each in audit.entries(leader.database) if each.event == "silenced"]
    assert {each.actor: each.details.get("within") for each in begun} == {
        tenant: ["namespace shop of cluster prod-eu"],
        operator: ["cluster prod-eu"],
        APPROVER: None,
    }


async def test_anyone_s_silence_of_a_namespace_can_be_ended_by_its_approver(start_leader, channel):
    await start_leader(approvers=[APPROVER, {"ids": [VIEWER], "namespaces": ["shop"]}])
    for pattern in ("ns/shop", "shop", "ns/shop*"):
        await channel.ask(f"silence {pattern} 1h")
    assert "Ended 1 silence. Left" in await channel.ask("unsilence all", VIEWER)
