import aiohttp
import pytest

from bot.sandbox.processes import until
from bot.sandbox.slack.limits import live_markup
from bot.sandbox.slack.workspace import APPROVER, OUTSIDER, SECOND_APPROVER, VIEWER
from bot.slack.parsing import Misuse, clean, first_word, leading_duration
from tests.support.channel import incident_of, text_of


@pytest.mark.parametrize(
    ("typed", "pattern", "hours", "reason"),
    [
        ("ns/foo 2h", "ns/foo", 2, ""),
        ("  NS/Foo   2 Hours   Planned  work ", "ns/foo", 2, "Planned work"),
        ("“ns/foo” for 1h30m “disk swap”", "ns/foo", 1.5, "disk swap"),
        ("`team-*` a day", "team-*", 24, ""),
        ("<http://v1.metrics.k8s.io|v1.metrics.k8s.io> 30 min", "v1.metrics.k8s.io", 0.5, ""),
        (
            "<http://v1.metrics.k8s.io>\u00a02 days 3 disks &amp; more",
            "v1.metrics.k8s.io",
            48,
            "3 disks & more",
        ),
        ("team–a 2h db migration", "team-a", 2, "db migration"),
    ],
)
def test_text_is_read_as_it_was_meant(typed, pattern, hours, reason):
    word, rest = first_word(clean(typed))
    duration, remainder = leading_duration(rest)
    assert (word, duration.total_seconds() / 3600, remainder) == (pattern, hours, reason)


@pytest.mark.parametrize("typed", ["soon", "2", "0h", "2 months", "99999999999999 days", "-2h"])
def test_an_unclear_duration_is_refused(typed):
    with pytest.raises(Misuse):
        leading_duration(typed)


async def test_reading_commands(start_leader, channel):
    leader = await start_leader(clusters=("prod-eu", "prod-us"))
    leader.fault("db", severity="critical")
    leader.fault("cart", blames=["db"])
    leader.fault("young", "billing", held=True)
    incident = incident_of(await channel.card("db is broken"))

    status = await channel.ask("  STATUS ")
    assert all(
        words in status
        for words in ("prod-eu", "1 critical", "prod-us", "no open incidents", "Stuck namespaces")
    )
    assert "prod-eu" not in await channel.ask("status Prod-US")
    assert "Did you mean prod-eu?" in await channel.ask("status prodeu")
    assert "Did you mean status?" in await channel.ask("stauts")
    assert incident in await channel.ask("incidents")
    for subject in (incident.upper(), "ns/shop", "shop", "fault/cart", "faults/shop/cart", "fault cart"):
        assert "db says so" in await channel.ask(f"explain {subject}"), subject
    assert "under its hold time" in await channel.ask("explain billing")
    assert "no incident or object" in await channel.ask("explain nowhere")
    assert "detected" in await channel.ask(f"audit {incident}")
    assert "1 new" in await channel.ask("digest")
    listed = await channel.ask("")
    assert all(usage in listed.replace("\u200b", "") for usage in ("status [cluster]", "resume", "help"))


async def test_a_silence_holds_cards_back_until_it_ends(start_leader, channel):
    leader = await start_leader()
    assert "Silenced ns/shop" in await channel.ask("silence ns/shop 2 hours <!channel> upgrade")
    await channel.ask("silence billing 1d")
    for name, namespace in (("cart", "shop"), ("brief", "shop"), ("invoices", "billing"), ("mail", "post")):
        leader.fault(name, namespace)
    await leader.idle()
    assert [text_of(card).split(" · ")[2].split()[0] for card in channel.cards()] == ["mail"]
    listing = await channel.reply_to(channel.slack.command("silences", VIEWER), VIEWER)
    assert live_markup(listing) == {f"@{APPROVER}"}

    await leader.heal("brief")
    await leader.skip(hours=2)
    assert (len(channel.cards("cart")), channel.cards("brief"), channel.cards("invoices")) == (1, [], [])

    assert "Ended 1 silence" in await channel.ask("unsilence billing")
    await channel.card("invoices")
    assert await leader.audit("silenced", "unsilenced") == [("silenced", APPROVER)] * 2 + [
        ("unsilenced", APPROVER)
    ]


async def test_changing_commands_take_an_approver_and_are_audited(start_leader, channel):
    leader = await start_leader(approvers=[APPROVER, {"ids": [SECOND_APPROVER], "namespaces": ["shop"]}])
    for text in ("silence * 1h", "unsilence all", "pause", "resume"):
        assert "not an approver" in await channel.ask(text, VIEWER)
    assert "paused" in await channel.ask("pause", SECOND_APPROVER)
    assert "Fixes are paused" in await channel.ask("status")
    assert "not an approver" in await channel.ask("resume", SECOND_APPROVER)
    await channel.ask("resume")

    assert "paused" not in await channel.ask("status")
    assert await leader.audit("denied", "paused", "resumed") == [
        *[("denied", VIEWER)] * 4,
        ("paused", SECOND_APPROVER),
        ("denied", SECOND_APPROVER),
        ("resumed", APPROVER),
    ]


@pytest.mark.parametrize(("viewers", "user"), [([], OUTSIDER), ([SECOND_APPROVER], VIEWER)])
async def test_those_who_may_not_view_see_nothing(viewers, user, start_leader, channel):
    leader = await start_leader(viewers=viewers)
    leader.fault("secretive")
    card = await channel.card("secretive")

    answers = [
        await channel.ask(text, user) for text in ("status", "incidents", "explain shop", "audit", "digest")
    ]
    answers.append(await channel.click_for_reply(card, "details", user))
    await channel.slack.open_home(user)
    answers.append(text_of(await until(lambda: channel.workspace.homes.get(user), "App Home")))

    assert all("may not use" in answer and "secretive" not in answer for answer in answers)
    assert "secretive" in await channel.ask("incidents", APPROVER)


async def test_a_group_approves_until_it_cannot_be_looked_up(start_leader, channel):
    await start_leader(approvers=["S0ONCALL"])
    channel.workspace.groups["S0ONCALL"] = [VIEWER]
    channel.slack.faults["usergroups.users.list"].append("server-error")

    assert "not an approver" in await channel.ask("pause", VIEWER)
    assert "paused" in await channel.ask("pause", VIEWER)
    assert "not an approver" in await channel.ask("resume", APPROVER)


async def test_a_second_connection_with_the_token_is_pointed_out(start_leader, channel, slack):
    await start_leader()
    async with aiohttp.ClientSession() as session, session.ws_connect(slack.new_socket_address()):
        own = slack.sockets[0]
        await own.send_json({"type": "disconnect", "reason": "refresh_requested"})
        await until(lambda: own not in slack.sockets and len(slack.sockets) == 2, "the bot to reconnect")
    await until(lambda: len(slack.sockets) == 1, "the other to leave")

    assert "Something else was connected" in await channel.ask("status")
