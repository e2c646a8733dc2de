"""What happens to a card while an engineer is on call."""

from datetime import UTC, datetime

from bot.cluster.state import SEEN, Sight
from bot.sandbox.processes import until
from bot.sandbox.slack.limits import Refused, live_markup, walk
from bot.sandbox.slack.workspace import APPROVER, SECOND_APPROVER, VIEWER
from tests.support.channel import control, text_of
from tests.support.scripted import FAULT


async def test_a_card_waits_for_the_hold_and_the_group_wait_then_resolves_in_place(start_leader, channel):
    leader = await start_leader(group_wait="30s")
    leader.fault("cart", held=True)
    await leader.idle()
    await leader.skip(minutes=4)
    assert not await leader.incidents()
    await leader.skip(seconds=65)
    assert (len(await leader.incidents()), channel.cards()) == (1, [])

    await leader.skip(seconds=30)
    (card,) = channel.cards("cart is broken")
    await leader.heal("cart")

    assert "Resolved" in text_of(card)
    assert channel.cards() == [card]
    assert control(card, "dismiss") is None


async def test_lost_sight_is_not_recovery(start_leader, channel):
    leader = await start_leader()
    leader.fault("cart")
    card = await channel.card("cart is broken")

    leader.state.set_sight(FAULT.id, Sight("blind", "forbidden"))
    await leader.heal("cart")
    await leader.skip(hours=5)
    assert "cannot see this" in text_of(card)
    assert not await leader.audit("resolved")

    leader.state.set_sight(FAULT.id, SEEN)
    await leader.heal("cart")
    assert "Resolved" in text_of(card)


async def test_a_flapping_symptom_stays_one_incident_and_a_later_one_links_back(start_leader, channel):
    leader = await start_leader()
    for minutes_away in (1, 7, 7, 2):
        leader.fault("cart")
        await leader.idle()
        leader.mend("cart")
        await leader.idle()
        await leader.skip(minutes=minutes_away)
    (card,) = channel.cards()
    assert channel.thread(card).count("This is back") == 2  # once, in its text and in its blocks

    await leader.skip(minutes=10)
    await leader.skip(hours=3)
    leader.fault("cart")

    again = await channel.card("Seen before", "cleared without a fix")
    assert any(card["ts"].replace(".", "") in link for link in live_markup(again))


async def test_snooze_ends_with_its_time_or_with_a_change(start_leader, channel):
    leader = await start_leader()
    leader.fault("cart")
    card = await channel.card("cart is broken")
    refusal = await channel.reply_to(channel.click(card, "snooze", VIEWER, "1 hour"), VIEWER)
    assert "not an approver" in text_of(refusal)

    await channel.click(card, "snooze", option="4 hours")
    await channel.shows(card, "Snoozed by")
    await leader.skip(hours=3)
    assert "Snoozed" in text_of(card)
    await leader.skip(hours=1, seconds=20)
    assert "Snoozed" not in text_of(card)
    assert [m["reply_broadcast"] for m in channel.workspace.messages if "snooze is over" in m["text"]] == [
        True
    ]

    await channel.click(card, "snooze", option="Until it changes")
    await channel.shows(card, "until it changes")
    await leader.skip(days=9)
    assert "Snoozed" in text_of(card)
    leader.fault("checkout", blames=["cart"])
    await channel.in_thread(card, "no longer muted")
    assert await leader.audit("snoozed") == [("snoozed", APPROVER)] * 2


async def test_a_dismissed_card_returns_when_it_gets_worse(start_leader, channel):
    leader = await start_leader()
    leader.fault("cart")
    card = await channel.card("cart is broken")
    await channel.click(card, "dismiss")
    await channel.shows(card, "Dismissed by")

    leader.fault("cart", severity="critical")

    await channel.shows(card, "🔴")
    assert control(card, "dismiss")


async def test_a_critical_incident_that_nobody_takes_is_repeated_once(start_leader, channel):
    leader = await start_leader(slack={"mention": ["S0ONCALL"]})
    for name, severity in (("ignored", "critical"), ("taken", "critical"), ("minor", "warning")):
        leader.fault(name, severity=severity)
    ignored, taken, minor = [await channel.card(name) for name in ("ignored", "taken", "minor")]
    await channel.click(taken, "own", VIEWER)
    await channel.shows(taken, f"<@{VIEWER}> is on it")

    for _ in range(3):
        await leader.skip(minutes=16)

    calls = [m for m in channel.workspace.messages if "!subteam^S0ONCALL" in live_markup(m)]
    assert [message["thread_ts"] for message in calls] == [ignored["ts"]]
    assert channel.thread(minor) == ""


async def test_details_show_the_tree_and_tenants_logs_stay_out(start_leader, channel):
    leader = await start_leader(log_namespaces=["shop"])
    leader.fault("db", log=["connecting with password=hunter2"])
    leader.fault("cart", blames=["db"])
    leader.fault("private", "tenant", log=["a customer's name"])

    for name in ("db", "private"):
        await channel.click(await channel.card(f"{name} is broken"), "details")
        details = text_of(await until(lambda: channel.workspace.modals.pop(APPROVER, None), "the modal"))
        assert f"kubectl get fault {name}" in details
        assert ("Cause tree" in details, "password=[masked]" in details) == (name == "db",) * 2
        assert "customer" not in details

    everything = str(channel.workspace.messages)
    assert "hunter2" not in everything
    assert "customer" not in everything


async def test_routes_ignore_rules_and_tenants(start_leader, channel):
    channel.workspace.channels |= {"C0PAY": "payments", "C0ALL": "criticals", "C0US": "us"}
    leader = await start_leader(
        clusters=("prod-eu", "prod-us"),
        alert_namespaces=["shop", "pay-*"],
        ignore=[{"codes": ["broken"], "names": ["canary-*"]}],
        routes=[
            {"severities": ["critical"], "channel": "C0ALL", "also": True},
            {"labels": {"team": "pay"}, "channel": "C0PAY", "mention": [SECOND_APPROVER]},
            {"clusters": ["*-us"], "channel": "#us"},
        ],
    )
    leader.fault("ledger", "pay-1", labels={"team": "pay"}, severity="critical")
    leader.fault("cart")
    leader.fault("search", cluster="prod-us")
    leader.fault("canary-1")
    leader.fault("toy", "tenant-7")
    await leader.idle()

    def channels(name):
        return {card["channel"]: live_markup(card) for card in channel.cards(name)}

    assert channels("ledger") == {"C0ALL": set(), "C0PAY": {f"@{SECOND_APPROVER}"}}
    assert (list(channels("cart")), list(channels("search"))) == (["C0INCIDENTS"], ["C0US"])
    assert channels("canary") == channels("toy") == {}
    digest = await channel.ask("digest")
    assert ("toy is broken" in digest, "canary" in digest) == (True, False)


async def test_a_maintenance_window_holds_cards_until_it_closes(start_leader, channel):
    window = {"cron": "0 2 * * 0", "duration": "2h", "timezone": "Europe/Berlin", "namespaces": ["shop"]}
    leader = await start_leader(maintenance=[window], start=datetime(2026, 3, 8, 1, 30, tzinfo=UTC))
    leader.fault("cart")
    leader.fault("mail", "post")
    await leader.idle()
    await leader.skip(minutes=85)
    assert (channel.cards("cart"), len(channel.cards("mail"))) == ([], 1)

    await leader.skip(minutes=6)
    assert channel.cards("cart")


async def test_a_storm_gives_the_few_worst_and_one_summary(start_leader, channel):
    leader = await start_leader(group_wait="4m")
    for number in range(1000):
        leader.fault(
            f"app-{number}", f"ns-{number}", severity="critical" if number % 400 == 399 else "warning"
        )
    # Recording them can take a busy machine a minute, and a storm's second minute rightly gets more cards.
    await leader.rest()
    assert len(await leader.incidents()) == len(await leader.audit("detected")) == 1000
    leader.clock.skip(seconds=45)
    leader.fault("late", "ns-late", severity="critical")
    await leader.rest()
    leader.clock.skip(seconds=195)

    summary = await channel.card("995 more incidents")
    posts = [message for message in channel.workspace.messages if "visible_to" not in message]
    assert len(posts) == 6
    assert ["🔴" in text_of(card) for card in posts[:3]] == [True, True, False]

    await leader.skip(seconds=45)
    await channel.card("late is broken")
    page = await channel.reply_to(channel.click(summary, "list"), APPROVER)
    assert "995 held incidents, page 1 of 100" in text_of(page)
    page = await channel.reply_to(channel.slack.command("incidents app-777", APPROVER), APPROVER)
    await channel.click(page, "show")
    assert control(await channel.card("app-777 is broken"), "dismiss")


async def test_what_outlasts_a_storm_gets_its_card(start_leader, channel):
    leader = await start_leader()
    for number in range(30):
        leader.fault(f"app-{number:02}")
    summary = await channel.card("25 more incidents")
    (survivor, *_) = (name for number in range(30) if not channel.cards(name := f"app-{number:02} is broken"))

    for number in range(30):
        if not survivor.startswith(f"app-{number:02}"):
            leader.mend(f"app-{number:02}")
    await leader.idle()
    await leader.skip(minutes=6)
    await leader.skip(minutes=1)

    await channel.card(survivor)
    await channel.shows(summary, "storm has passed")


async def test_retry_after_is_obeyed_and_edits_are_coalesced(start_leader, channel, slack):
    leader = await start_leader()
    slack.faults["chat.postMessage"].append("rate-limit")
    leader.fault("cart")
    card = await channel.card("cart is broken")
    first, second = (moment for moment, method in slack.calls if method == "chat.postMessage")
    assert second - first >= 2

    slack.faults["chat.update"].append("rate-limit")
    for number in range(30):
        leader.fault("cart", summary=f"Attempt {number}.")
        await leader.clock.sleep(0.06)
    await channel.shows(card, "Attempt 29.")
    assert card["edits"] <= 3


async def test_cards_survive_slacks_failures(start_leader, channel, slack):
    channel.workspace.scopes.append("channels:history")
    leader = await start_leader()
    slack.faults["chat.postMessage"].extend(["server-error", "not_in_channel", "accept-and-drop"])
    leader.fault("cart")
    await channel.card("cart is broken")
    await leader.idle()
    assert len(channel.cards()) == 1

    slack.faults["chat.postMessage"].append("invalid_blocks")
    leader.fault("search")
    assert not [
        node
        for node in walk(await channel.card("search is broken", "could not be shown"))
        if "action_id" in node
    ]

    channel.workspace.messages.clear()  # someone deletes the card
    leader.fault("cart", summary="It has changed.")
    await channel.card("It has changed.")


async def test_a_critical_incident_gets_through_a_storm_of_warnings(start_leader, channel):
    leader = await start_leader(group_wait="1s")
    for number in range(30):
        leader.fault(f"early-{number}")
    await channel.card("25 more incidents")
    for number in range(12):
        leader.fault(f"later-{number}")
    leader.fault("vital", severity="critical")

    await channel.card("vital is broken", seconds=15)
    assert not channel.cards("later-", "is broken")


async def test_a_tenants_incident_that_spreads_gets_its_card(start_leader, channel):
    leader = await start_leader(alert_namespaces=["shop"])
    leader.fault("hook", "tenant")
    await leader.idle()
    assert channel.cards() == []

    leader.fault("cart", blames=["tenant/hook"])

    assert "cart is broken" in text_of(await channel.card("hook is broken"))


async def test_a_channel_that_cannot_be_used_or_a_card_that_cannot_be_sent_loses_no_alert(
    start_leader, channel, slack
):
    leader = await start_leader(routes=[{"names": ["routed"], "channel": "C0NOWHERE"}])
    leader.fault("routed")
    assert (await channel.card("routed is broken"))["channel"] == "C0INCIDENTS"

    call = channel.workspace.call

    def choke(method, arguments):
        if "indigestible" in str(arguments):
            raise Refused("internal_error")
        return call(method, arguments)

    channel.workspace.call = choke
    leader.fault("awkward", severity="critical", summary="indigestible")
    leader.fault("plain")

    def both_posted():
        slack.workspace.enforce_rates = False
        leader.clock.skip(seconds=1)
        return channel.cards("plain is broken") and channel.cards("awkward is broken", "could not be shown")

    await until(both_posted, "both alerts")


async def test_a_silence_keeps_a_thread_out_of_the_channel(start_leader, channel):
    leader = await start_leader()
    leader.fault("cart")
    card = await channel.card("cart is broken")
    await channel.ask("silence shop 1h")
    await leader.skip(minutes=10)

    leader.fault("cart", severity="critical")

    await channel.in_thread(card, "has become critical")
    assert not [message for message in channel.workspace.messages if message.get("reply_broadcast")]
