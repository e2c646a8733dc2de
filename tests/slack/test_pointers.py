"""A team whose workload is an effect hears of it in its own channel."""

from datetime import timedelta

import pytest

from bot.cluster.decoding import Decoder
from bot.diagnosis.asked_channels import ANNOTATION
from bot.model.events import Diagnosis, Effect
from bot.model.kinds import NAMESPACE
from bot.model.refs import Ref
from bot.notify.routing import destinations, effect_destinations
from bot.sandbox.slack.limits import walk
from bot.sandbox.slack.workspace import CHANNEL
from bot.settings.schema import Settings
from bot.store import facts, incidents, outbox
from tests.support.channel import control, incident_of, text_of

SHOP, WEB = "C0SHOP", "C0WEB"
ROUTES = [
    {"namespaces": ["shop"], "channel": SHOP, "mention": ["S0SHOP"]},
    {"labels": {"team": "web"}, "channel": WEB},
]
ON_DB = {"blames": ["data/db"]}


@pytest.fixture(autouse=True)
def team_channels(slack):
    slack.workspace.channels |= {SHOP: "shop", WEB: "web"}


def posts(channel, where):
    return [message for message in channel.cards() if message["channel"] == where]


def links_to(message, card):
    return any(card["ts"].replace(".", "") in node.get("url", "") for node in walk(message["blocks"]))


def annotate(leader, namespace, channel):
    metadata = {"name": namespace, "annotations": {ANNOTATION: channel}}
    leader.state.put(NAMESPACE.id, Decoder(NAMESPACE).from_dict({"metadata": metadata}))


async def test_one_pointer_follows_its_victims_across_a_restart_to_the_end(start_leader, channel):
    leader = await start_leader(routes=ROUTES)
    leader.fault("db", "data", summary="Its disk is <!channel> full.")
    leader.fault("cart", **ON_DB)
    leader.fault("search", **ON_DB)
    leader.fault("site", "front", labels={"team": "web"}, **ON_DB)
    await leader.idle()
    (card,), (pointer,), (other,) = (posts(channel, each) for each in (CHANNEL, SHOP, WEB))
    said = text_of(pointer)
    assert all(words in said for words in ("cart is broken", "search is broken", "db is broken", "disk is"))
    assert "<!subteam^S0SHOP>" in pointer["text"]
    assert "site" not in said
    assert "<!channel>" not in said
    assert "site is broken" in text_of(other)
    assert links_to(pointer, card)
    assert not [node for node in walk(pointer["blocks"]) if "action_id" in node]

    await leader.close()
    leader = await start_leader(routes=ROUTES, start=leader.clock.now())
    leader.fault("db", "data")
    leader.fault("cart", **ON_DB)
    leader.fault("pay", **ON_DB)
    await leader.heal("search")
    assert "pay is broken" in text_of(pointer)
    assert "search" not in text_of(pointer)
    assert "no longer hits front/site" in text_of(other)

    for name in ("cart", "pay"):
        leader.mend(name)
    await leader.heal("db", "data")
    await leader.skip(seconds=5)
    for each in (card, pointer, other):
        assert "✅ Resolved" in text_of(each)
    assert len(channel.cards()) == 3

    async with leader.database.write() as tx:
        await incidents.forget_ended(tx, tx.now + timedelta(days=1))
        assert not await outbox.find_cards(tx)
        assert not await facts.under(tx, facts.AUDIENCE)


async def test_a_pointer_tells_of_a_merge_and_a_split_and_is_not_where_the_card_is(start_leader, channel):
    leader = await start_leader(routes=ROUTES)
    leader.fault("db", "data")
    leader.fault("cart", **ON_DB)
    leader.fault("queue")
    leader.fault("mailer", blames=["queue"])
    await leader.idle()
    assert len(posts(channel, SHOP)) == 2
    (first,) = channel.cards("elsewhere")

    leader.fault("disk", "storage")
    await leader.idle()
    leader.fault("db", "data", blames=["storage/disk"])
    await leader.idle()
    await leader.skip(seconds=5)
    (second,) = channel.cards("elsewhere")
    assert all(words in text_of(first) for words in ("deeper cause", "disk is broken"))
    disk = next(each for each in posts(channel, CHANNEL) if control(each, "details"))
    assert links_to(first, disk)
    assert links_to(second, disk)

    leader.fault("cart")
    await leader.idle()
    await leader.skip(seconds=5)
    assert "no longer hits shop/cart" in text_of(second)
    assert control(posts(channel, SHOP)[-1], "details")


async def test_a_pointer_whose_answer_was_lost_is_not_posted_again_after_a_restart(
    start_leader, channel, slack
):
    slack.workspace.scopes.append("channels:history")
    leader = await start_leader(routes=ROUTES)
    leader.fault("db", "data")
    await leader.idle()
    slack.faults["chat.postMessage"].append("accept-and-drop")
    leader.fault("cart", **ON_DB)
    pointer = await channel.card("elsewhere")
    await leader.close()

    leader = await start_leader(routes=ROUTES, start=leader.clock.now())
    leader.fault("db", "data")
    for name in ("cart", "pay"):
        leader.fault(name, **ON_DB)
    await leader.skip(seconds=30)
    assert posts(channel, SHOP) == [pointer]
    assert "pay is broken" in text_of(pointer)


async def test_a_pointer_waits_out_what_mutes_its_victims_or_its_incident(start_leader, channel):
    window = {"cron": "* * * * *", "duration": "1h", "labels": {"team": "web"}}
    leader = await start_leader(routes=ROUTES, maintenance=[window])
    await channel.ask("silence ns/shop 1h")
    leader.fault("db", "data")
    leader.fault("cart", **ON_DB)
    leader.fault("site", "front", labels={"team": "web"}, **ON_DB)
    await leader.idle()
    assert channel.cards() == posts(channel, CHANNEL) != []

    await channel.ask("silence data/db 2h")
    await leader.skip(minutes=61)
    assert not posts(channel, SHOP)
    await leader.skip(minutes=61)
    assert (len(posts(channel, SHOP)), posts(channel, WEB)) == (1, [])


async def test_a_storm_bounds_pointers_and_one_works_without_its_card(start_leader, channel):
    leader = await start_leader(routes=ROUTES, limits={"cards_per_minute": 2})
    for number in range(5):
        leader.fault(f"db{number}", "data")
        leader.fault(f"app{number}", blames=[f"data/db{number}"])
    await leader.idle()
    pointer, summary = posts(channel, SHOP)
    assert "4 more incidents" in text_of(summary)

    leader.fault("dns", "data")
    leader.fault("ntp", "data")
    leader.fault("site", "front", labels={"team": "web"}, blames=["data/dns"])
    await leader.idle()
    (pointer,) = posts(channel, WEB)
    assert all(words in text_of(pointer) for words in ("dns is broken", "No card is posted"))
    await channel.post_card("dns is broken")
    card = await channel.card("dns is broken", button="details")
    await leader.skip(seconds=5)
    assert links_to(pointer, card)
    assert incident_of(card) in text_of(pointer)


async def test_an_annotation_chooses_among_allowed_channels_for_new_incidents(start_leader, channel):
    leader = await start_leader(annotation_channels=[SHOP, WEB])
    annotate(leader, "shop", SHOP)
    annotate(leader, "data", "C0BOARD")
    leader.fault("db", "data")
    leader.fault("cart", **ON_DB)
    leader.fault("queue")
    await leader.idle()
    assert (len(posts(channel, CHANNEL)), len(posts(channel, SHOP))) == (1, 2)
    assert "C0BOARD in its annotation svcat-bot/channel. That is ignored" in await channel.ask(
        "explain ns/data"
    )

    annotate(leader, "shop", WEB)
    leader.fault("queue", severity="critical")
    leader.fault("search", **ON_DB)
    leader.fault("mailer")
    await leader.idle()
    (moved,) = posts(channel, WEB)
    assert "mailer is broken" in text_of(moved)


@pytest.mark.parametrize(
    ("settings", "pointers", "own_card"),
    [
        ({}, {}, {"C1": ()}),
        ({"routes": [{"severities": "warning", "channel": "C2"}]}, {}, {"C2": ()}),
        ({"routes": [{"codes": "oom-killed", "channel": "C2"}, ROUTES[0]]}, {SHOP: ("S0SHOP",)}, None),
        ({"routes": [{"clusters": "prod", "channel": "C2"}, ROUTES[0]]}, {}, {"C2": ()}),
        ({"routes": [{**ROUTES[0], "severities": "critical"}]}, {}, {"C1": ()}),
        ({"routes": ROUTES, "alert_namespaces": "data"}, {}, {}),
        ({"routes": ROUTES, "annotation_channels": WEB}, {SHOP: ("S0SHOP",)}, None),
        ({"routes": [{"names": "cart", "mention": "U1"}], "annotation_channels": WEB}, {WEB: ("U1",)}, None),
        ({"routes": [{"names": "cart", "channel": "C2", "also": True}], "annotation_channels": WEB},
         {WEB: (), "C2": ()}, None),
    ],
)  # fmt: skip
def test_an_effect_is_routed_as_its_own_incident_would_be_but_only_to_teams(settings, pointers, own_card):
    settings = Settings(slack={"channel": "C1"}, **settings)
    cart, asked = Ref("Deployment", "shop", "cart"), {"shop": WEB}
    effect = Effect("crash-loop", cart, "warning", {})
    db = Ref("StatefulSet", "data", "db")
    outage = Diagnosis(
        "oom-killed", db, "critical", "", "", {}, frozenset(["data", "shop"]), (effect,), asked
    )
    alone = Diagnosis("crash-loop", cart, "warning", "", "", {}, frozenset(["shop"]), (), asked)

    assert effect_destinations(settings, "prod", outage, effect) == pointers
    assert destinations(settings, "prod", alone) == (pointers if own_card is None else own_card)
