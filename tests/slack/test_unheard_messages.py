"""What Slack refuses for good is given up, and what it would show to nobody goes where it is heard."""

from bot.sandbox.slack.workspace import CHANNEL
from bot.slack.pacer import HOPELESS
from bot.store import outbox
from tests.support.channel import text_of

TEAM_CHANNEL = "C0TEAM"


async def owed_after_many_tries(leader, channel):
    """Each card that has been refused is tried once more, as if that were the last of many times."""
    channel.workspace.enforce_rates = False
    await leader.rest()
    for _ in range(3):
        async with leader.database.write() as tx:
            for card in await outbox.find_cards(tx, outbox.IS_OWED):
                if card.failures:
                    await outbox.change_card(tx, card, failures=HOPELESS)
        leader.clock.skip(minutes=2)
        await leader.rest()
    async with leader.database.read() as tx:
        return [card.channel for card in await outbox.find_cards(tx, outbox.IS_OWED)]


async def test_an_archived_channel_is_given_up_and_its_open_incidents_move(start_leader, channel):
    channel.workspace.channels[TEAM_CHANNEL] = "team"
    leader = await start_leader(routes=[{"channel": TEAM_CHANNEL}])
    for name in ("cart", "healed"):
        leader.fault(name)
        await channel.card(f"{name} is broken")
    leader.mend("healed")
    await leader.idle()
    channel.workspace.archived.add(TEAM_CHANNEL)

    leader.fault("cart", severity="critical")
    leader.fault("new")
    await leader.rest()
    leader.clock.skip(minutes=6)

    assert await owed_after_many_tries(leader, channel) == []
    moved = [text_of(card) for card in channel.cards() if card["channel"] == CHANNEL]
    assert sorted(name for name in ("cart", "new", "healed") for text in moved if f"{name} is" in text) == [
        "cart",
        "new",
    ]
    slack = leader.running.slack
    assert TEAM_CHANNEL in slack.problem and not slack.outage, "the heartbeat goes on"


async def test_a_card_with_nowhere_else_to_go_waits_while_its_incident_is_open(start_leader, channel):
    channel.workspace.archived.add(CHANNEL)
    leader = await start_leader()
    leader.fault("cart")
    leader.fault("healed")
    assert await owed_after_many_tries(leader, channel) == [CHANNEL, CHANNEL]
    assert "is_archived" in leader.running.slack.outage

    leader.mend("healed")
    await leader.rest()
    leader.clock.skip(minutes=6)
    assert await owed_after_many_tries(leader, channel) == [CHANNEL]

    channel.workspace.archived.clear()
    await leader.skip(minutes=3)
    assert len(channel.cards("cart is broken")) == 1


async def test_a_reminder_for_the_whole_channel_is_not_left_in_a_thread(start_leader, channel):
    leader = await start_leader(approvers=[])
    leader.fault("cart", severity="critical")
    card = await channel.card("cart is broken")

    await leader.skip(minutes=16)

    (reminder,) = channel.cards("<!here>", "Nobody has taken")
    assert f"/archives/{CHANNEL}/p{card['ts'].replace('.', '')}" in str(reminder["blocks"])
    assert "<!here>" not in channel.thread(card)


async def test_one_routes_here_wakes_no_other_channel(start_leader, channel):
    channel.workspace.channels[TEAM_CHANNEL] = "team"
    routes = [{"channel": TEAM_CHANNEL, "mention": ["here"], "also": True}, {"channel": CHANNEL}]
    leader = await start_leader(routes=routes)
    leader.fault("cart", severity="critical")
    await leader.idle()

    await leader.skip(minutes=16)

    reminders = (each for each in channel.workspace.messages if "Nobody has taken" in each["text"])
    assert {each["channel"]: ("<!here>" in each["text"], "thread_ts" in each) for each in reminders} == {
        TEAM_CHANNEL: (True, False),
        CHANNEL: (False, True),
    }
