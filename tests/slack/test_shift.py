"""What happens to a card while an engineer is on call."""

from datetime import UTC, datetime

from bot.cluster.state import SEEN, Sight
from bot.sandbox.processes import until
from bot.sandbox.slack.limits import Refused, live_markup, walk
from bot.sandbox.slack.workspace import APPROVER, SECOND_APPROVER, VIEWER
from tests.support.channel import control, incident_of, text_of
from tests.support.scripted import FAULT


async def test_a_card_waits_for_the_hold_and_the_group_wait_then_resolves_in_place(open_office, channel):
    office = await open_office(group_wait="30s")
    office.fault("cart", held=True)
    await office.idle()
    await office.skip(minutes=4)
    assert not await office.incidents()
    await office.skip(seconds=65)
    assert (len(await office.incidents()), channel.cards()) == (1, [])

    await office.skip(seconds=30)
    (card,) = channel.cards("cart is broken")
    await office.heal("cart")

    assert "Resolved" in text_of(card)
    assert channel.cards() == [card]
    assert control(card, "dismiss") is None


async def test_lost_sight_is_not_recovery(open_office, channel):
    office = await open_office()
    office.fault("cart")
    card = await channel.card("cart is broken")

    office.state.set_sight(FAULT.id, Sight("blind", "forbidden"))
    await office.heal("cart")
    await office.skip(hours=5)
    assert "cannot see this" in text_of(card)
    assert not await office.audit("resolved")

    office.state.set_sight(FAULT.id, SEEN)
    await office.heal("cart")
    assert "Resolved" in text_of(card)


async def test_a_flapping_symptom_stays_one_incident_and_a_later_one_links_back(open_office, channel):
    office = await open_office()
    for minutes_away in (1, 7, 7, 2):
        office.fault("cart")
        await office.idle()
        office.mend("cart")
        await office.idle()
        await office.skip(minutes=minutes_away)
    (card,) = channel.cards()
    assert channel.thread(card).count("This is back") == 2  # once, in its text and in its blocks

    await office.skip(minutes=10)
    await office.skip(hours=3)
    office.fault("cart")

    again = await channel.card("Seen before", "cleared without a fix")
    assert any(card["ts"].replace(".", "") in link for link in live_markup(again))


async def test_earlier_cards_fold_into_a_root_cause_and_split_off_when_they_outlast_it(open_office, channel):
    office = await open_office()
    office.fault("cart", blames=["db"])
    first = await channel.card("cart is broken")
    office.fault("search", blames=["db"])
    second = await channel.card("search is broken")
    incident = incident_of(first)

    office.fault("db")
    await channel.shows(first, "db is broken")
    await channel.shows(second, "deeper cause")
    assert (incident_of(first), len(channel.cards())) == (incident, 2)
    assert all(words in text_of(first) for words in ("Breaks", "cart is broken", "search is broken"))

    await office.heal("db")
    assert sorted(each.title for each in await office.incidents() if each.state == "open") == [
        "cart is broken",
        "search is broken",
    ]
    assert incident_of(first) == incident


async def test_snooze_ends_with_its_time_or_with_a_change(open_office, channel):
    office = await open_office()
    office.fault("cart")
    card = await channel.card("cart is broken")
    refusal = await channel.reply_to(channel.click(card, "snooze", VIEWER, "1 hour"), VIEWER)
    assert "not an approver" in text_of(refusal)

    await channel.click(card, "snooze", option="4 hours")
    await channel.shows(card, "Snoozed by")
    await office.skip(hours=3)
    assert "Snoozed" in text_of(card)
    await office.skip(hours=1, seconds=20)
    assert "Snoozed" not in text_of(card)
    assert [m["reply_broadcast"] for m in channel.workspace.messages if "snooze is over" in m["text"]] == [
        True
    ]

    await channel.click(card, "snooze", option="Until it changes")
    await channel.shows(card, "until it changes")
    await office.skip(days=9)
    assert "Snoozed" in text_of(card)
    office.fault("checkout", blames=["cart"])
    await channel.in_thread(card, "no longer muted")
    assert await office.audit("snoozed") == [("snoozed", APPROVER)] * 2


async def test_a_dismissed_card_returns_when_it_gets_worse(open_office, channel):
    office = await open_office()
    office.fault("cart")
    card = await channel.card("cart is broken")
    await channel.click(card, "dismiss")
    await channel.shows(card, "Dismissed by")

    office.fault("cart", severity="critical")

    await channel.shows(card, "🔴")
    assert control(card, "dismiss")


async def test_a_critical_incident_that_nobody_takes_is_repeated_once(open_office, channel):
    office = await open_office(slack={"mention": ["S0ONCALL"]})
    for name, severity in (("ignored", "critical"), ("taken", "critical"), ("minor", "warning")):
        office.fault(name, severity=severity)
    ignored, taken, minor = [await channel.card(name) for name in ("ignored", "taken", "minor")]
    await channel.click(taken, "own", VIEWER)
    await channel.shows(taken, f"<@{VIEWER}> is on it")

    for _ in range(3):
        await office.skip(minutes=16)

    calls = [m for m in channel.workspace.messages if "!subteam^S0ONCALL" in live_markup(m)]
    assert [message["thread_ts"] for message in calls] == [ignored["ts"]]
    assert channel.thread(minor) == ""


async def test_details_show_the_tree_and_tenants_logs_stay_out(open_office, channel):
    office = await open_office(log_namespaces=["shop"])
    office.fault("db", log=["connecting with password=hunter2"])
    office.fault("cart", blames=["db"])
    office.fault("private", "tenant", log=["a customer's name"])

    for name in ("db", "private"):
        await channel.click(await channel.card(f"{name} is broken"), "details")
        details = text_of(await until(lambda: channel.workspace.modals.pop(APPROVER, None), "the modal"))
        assert f"kubectl get fault {name}" in details
        assert ("Cause tree" in details, "password=[masked]" in details) == (name == "db",) * 2
        assert "customer" not in details

    everything = str(channel.workspace.messages)
    assert "hunter2" not in everything
    assert "customer" not in everything


async def test_routes_ignore_rules_and_tenants(open_office, channel):
    channel.workspace.channels |= {"C0PAY": "payments", "C0ALL": "criticals", "C0US": "us"}
    office = await open_office(
        clusters=("prod-eu", "prod-us"),
        alert_namespaces=["shop", "pay-*"],
        ignore=[{"codes": ["broken"], "names": ["canary-*"]}],
        routes=[
            {"severities": ["critical"], "channel": "C0ALL", "also": True},
            {"labels": {"team": "pay"}, "channel": "C0PAY", "mention": [SECOND_APPROVER]},
            {"clusters": ["*-us"], "channel": "#us"},
        ],
    )
    office.fault("ledger", "pay-1", labels={"team": "pay"}, severity="critical")
    office.fault("cart")
    office.fault("search", cluster="prod-us")
    office.fault("canary-1")
    office.fault("toy", "tenant-7")
    await office.idle()

    def channels(name):
        return {card["channel"]: live_markup(card) for card in channel.cards(name)}

    assert channels("ledger") == {"C0ALL": set(), "C0PAY": {f"@{SECOND_APPROVER}"}}
    assert (list(channels("cart")), list(channels("search"))) == (["C0INCIDENTS"], ["C0US"])
    assert channels("canary") == channels("toy") == {}
    digest = await channel.ask("digest")
    assert ("toy is broken" in digest, "canary" in digest) == (True, False)


async def test_a_maintenance_window_holds_cards_until_it_closes(open_office, channel):
    window = {"cron": "0 2 * * 0", "duration": "2h", "timezone": "Europe/Berlin", "namespaces": ["shop"]}
    office = await open_office(maintenance=[window], start=datetime(2026, 3, 8, 1, 30, tzinfo=UTC))
    office.fault("cart")
    office.fault("mail", "post")
    await office.idle()
    await office.skip(minutes=85)
    assert (channel.cards("cart"), len(channel.cards("mail"))) == ([], 1)

    await office.skip(minutes=6)
    assert channel.cards("cart")


async def test_a_storm_gives_the_few_worst_and_one_summary(open_office, channel):
    office = await open_office(group_wait="2s")
    for number in range(1000):
        office.fault(
            f"app-{number}", f"ns-{number}", severity="critical" if number % 400 == 399 else "warning"
        )

    summary = await channel.card("995 more incidents")
    await office.skip(seconds=45)

    posts = [message for message in channel.workspace.messages if "visible_to" not in message]
    assert len(posts) == 6
    assert ["🔴" in text_of(card) for card in posts[:3]] == [True, True, False]
    assert len(await office.incidents()) == len(await office.audit("detected")) == 1000

    office.fault("late", "ns-late", severity="critical")
    await channel.card("late is broken")
    page = await channel.reply_to(channel.click(summary, "list"), APPROVER)
    assert "1,001 open incidents, page 1 of 84" in text_of(page)
    page = await channel.reply_to(channel.slack.command("incidents app-777", APPROVER), APPROVER)
    await channel.click(page, "show")
    assert control(await channel.card("app-777 is broken"), "dismiss")


async def test_what_outlasts_a_storm_gets_its_card(open_office, channel):
    office = await open_office()
    for number in range(30):
        office.fault(f"app-{number:02}")
    summary = await channel.card("25 more incidents")
    (survivor, *_) = (name for number in range(30) if not channel.cards(name := f"app-{number:02} is broken"))

    for number in range(30):
        if not survivor.startswith(f"app-{number:02}"):
            office.mend(f"app-{number:02}")
    await office.idle()
    await office.skip(minutes=6)
    await office.skip(minutes=1)

    await channel.card(survivor)
    await channel.shows(summary, "storm has passed")


async def test_retry_after_is_obeyed_and_edits_are_coalesced(open_office, channel, slack):
    office = await open_office()
    slack.faults["chat.postMessage"].append("rate-limit")
    office.fault("cart")
    card = await channel.card("cart is broken")
    first, second = (moment for moment, method in slack.calls if method == "chat.postMessage")
    assert second - first >= 2

    slack.faults["chat.update"].append("rate-limit")
    for number in range(30):
        office.fault("cart", summary=f"Attempt {number}.")
        await office.clock.sleep(0.06)
    await channel.shows(card, "Attempt 29.")
    assert card["edits"] <= 3


async def test_cards_survive_slacks_failures(open_office, channel, slack):
    channel.workspace.scopes.append("channels:history")
    office = await open_office()
    slack.faults["chat.postMessage"].extend(["server-error", "not_in_channel", "accept-and-drop"])
    office.fault("cart")
    await channel.card("cart is broken")
    await office.idle()
    assert len(channel.cards()) == 1

    slack.faults["chat.postMessage"].append("invalid_blocks")
    office.fault("search")
    assert not [
        node
        for node in walk(await channel.card("search is broken", "could not be shown"))
        if "action_id" in node
    ]

    channel.workspace.messages.clear()  # someone deletes the card
    office.fault("cart", summary="It has changed.")
    await channel.card("It has changed.")


async def test_a_critical_incident_gets_through_a_storm_of_warnings(open_office, channel):
    office = await open_office(group_wait="1s")
    for number in range(30):
        office.fault(f"early-{number}")
    await channel.card("25 more incidents")
    for number in range(12):
        office.fault(f"later-{number}")
    office.fault("vital", severity="critical")

    await channel.card("vital is broken", seconds=15)
    assert not channel.cards("later-", "is broken")


async def test_a_tenants_incident_that_spreads_gets_its_card(open_office, channel):
    office = await open_office(alert_namespaces=["shop"])
    office.fault("hook", "tenant")
    await office.idle()
    assert channel.cards() == []

    office.fault("cart", blames=["tenant/hook"])

    assert "cart is broken" in text_of(await channel.card("hook is broken"))


async def test_a_channel_that_cannot_be_used_or_a_card_that_cannot_be_sent_loses_no_alert(
    open_office, channel, slack
):
    office = await open_office(routes=[{"names": ["routed"], "channel": "C0NOWHERE"}])
    office.fault("routed")
    assert (await channel.card("routed is broken"))["channel"] == "C0INCIDENTS"

    call = channel.workspace.call

    def choke(method, arguments):
        if "indigestible" in str(arguments):
            raise Refused("internal_error")
        return call(method, arguments)

    channel.workspace.call = choke
    office.fault("awkward", severity="critical", summary="indigestible")
    office.fault("plain")

    def both_posted():
        slack.workspace.enforce_rates = False
        office.clock.skip(seconds=1)
        return channel.cards("plain is broken") and channel.cards("awkward is broken", "could not be shown")

    await until(both_posted, "both alerts")


async def test_a_silence_keeps_a_thread_out_of_the_channel(open_office, channel):
    office = await open_office()
    office.fault("cart")
    card = await channel.card("cart is broken")
    await channel.ask("silence shop 1h")
    await office.skip(minutes=10)

    office.fault("cart", severity="critical")

    await channel.in_thread(card, "has become critical")
    assert not [message for message in channel.workspace.messages if message.get("reply_broadcast")]
