"""Finding one incident among many: in lists, in App Home and behind a storm's summary."""

import re

from bot.sandbox.slack.limits import live_markup, walk
from bot.sandbox.slack.workspace import APPROVER, SECOND_APPROVER, VIEWER
from bot.store import incidents
from tests.support.channel import control, text_of


def listed(text):
    return sorted(f"{place}/{name}" for place, name in re.findall(r"([\w-]+) · ([\w-]+) is broken", text))


async def test_an_incident_has_its_namespace_everywhere(start_leader, channel):
    leader = await start_leader()
    leader.fault("worker", "tenant-1")
    card = await channel.card("worker is broken")
    await channel.click(card, "own")
    await leader.idle()

    assert "tenant-1 · worker is broken" in card["text"]
    for command in ("incidents", "status", "digest"):
        assert "tenant-1/worker" in listed(await channel.ask(command)), command
    assert listed(await channel.ask("audit")) == ["tenant-1/worker"] * 2

    async with leader.database.write() as tx:
        (incident,) = await incidents.open_headlines(tx)
        await incidents.change(tx, incident.id, title="worker is broken")  # as the last release stored it
    await leader.close()
    await (await start_leader()).idle()
    assert listed(await channel.ask("incidents")) == ["tenant-1/worker"]


async def test_lists_show_who_has_what_and_what_is_muted(start_leader, channel):
    leader = await start_leader()
    await channel.ask("silence ns/billing 2h moving house")
    for name in ("taken", "noise", "later"):
        leader.fault(name)
    leader.fault("invoices", "billing")
    await channel.click(await channel.card("taken is"), "own", VIEWER)
    await channel.click(await channel.card("noise is"), "dismiss", SECOND_APPROVER)
    await channel.click(await channel.card("later is"), "snooze", option="4 hours")
    await channel.ask("pause change freeze")
    await leader.idle()

    home = text_of(await channel.home())
    for text in (await channel.ask("incidents"), home):
        assert f"<@{VIEWER}> is on it" in text
        assert f"dismissed by <@{SECOND_APPROVER}>" in text
        assert re.search(rf"snoozed by <@{APPROVER}> <!date\^\d+\^until ", text)
        assert "^silenced until {date" in text
        assert re.search(f"Fixes are paused, by +{APPROVER} : change freeze", text)
    assert "moving house" in home
    assert "change freeze" in await channel.ask("status")


async def test_search(start_leader, channel):
    leader = await start_leader()
    leader.fault("hook", "platform", summary="It answers 503.")
    leader.fault("stuck", "team-d", blames=["platform/hook"])
    leader.fault("worker", "tenant-1")
    leader.fault("worker", "tenant-10", summary="It ran out of memory after 15030 jobs.")
    await leader.idle()

    for words, expected in {
        "team-d": ["platform/hook"],
        "ns/team-d": ["platform/hook"],
        "fault/stuck": ["platform/hook"],
        "503": ["platform/hook"],
        "Memory": ["tenant-10/worker"],
        "worker is broken": ["tenant-1/worker", "tenant-10/worker"],
        "ns/tenant-1": ["tenant-1/worker"],
        "worker -n tenant-1": ["tenant-1/worker"],
        "tenant-1": ["tenant-1/worker"],
        "ns/tenant-*": ["tenant-1/worker", "tenant-10/worker"],
        "ns/tenant": [],
        "ns/worker": [],
        "worker (": [],
    }.items():
        assert listed(await channel.ask(f"incidents {words}")) == expected, words


async def test_a_storms_summary_lists_the_held_ones_and_a_posted_card_is_linked(start_leader, channel):
    leader = await start_leader()
    channel.workspace.enforce_rates = False
    for number in range(20):
        leader.fault("worker", f"tenant-{number}-{'long' * 12}")
    await leader.idle()
    summary = await channel.card("15 more incidents")
    with_cards = {each for card in channel.cards() for each in listed(card["text"])}

    first = await channel.reply_to(channel.click(summary, "list"), APPROVER)
    second = await channel.reply_to(channel.click(first, "list"), APPROVER)
    held = listed(text_of(first) + text_of(second))
    assert (len(set(held)), with_cards & set(held)) == (15, set())
    assert listed(await channel.ask("incidents page 2")) == listed(await channel.ask("incidents 2")) != []

    await leader.skip(seconds=5)
    reply = await channel.reply_to(channel.click(second, "show"), APPROVER)
    (link,) = live_markup(reply)
    assert link.endswith(channel.cards("worker is broken")[-1]["ts"].replace(".", ""))
    await leader.idle()
    await leader.skip(seconds=6)
    assert "14 more incidents" in text_of(summary)

    home = await channel.home()
    posted = sum(node.get("action_id") == "goto" for node in walk(home))
    await channel.slack.click(None, control(home, "show"), APPROVER, view=home)
    await channel.until(lambda: channel.workspace.homes[APPROVER] is not home, "App Home to be redrawn")
    assert (
        sum(node.get("action_id") == "goto" for node in walk(channel.workspace.homes[APPROVER])) == posted + 1
    )


async def test_a_summary_keeps_up_while_other_cards_use_up_the_edits(start_leader, channel):
    leader = await start_leader()
    channel.workspace.enforce_rates = False
    for number in range(15):
        leader.fault(f"app-{number}")
    await leader.idle()
    summary = await channel.card("10 more incidents")
    busy = [name for number in range(15) if channel.cards(f"· {(name := f'app-{number}')} is broken")]
    for number in range(15, 58):
        leader.fault(f"app-{number}")

    async def churn(rounds):
        for _ in range(rounds):
            for name in busy:
                leader.fault(name, summary=f"Restarted at {leader.clock.now()}.")
            await leader.rest()
            leader.clock.skip(seconds=1)

    await churn(12)
    assert "53 more incidents" in text_of(summary)
    edits = [card["edits"] for card in channel.cards("is broken")]
    assert max(edits) - min(edits) <= 1
