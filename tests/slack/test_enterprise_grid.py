"""Colleagues are known by their organisation, whichever of its workspaces Slack names for them."""

from bot.sandbox.slack.workspace import APPROVER, OUTSIDER, SECOND_APPROVER, TEAM, VIEWER
from bot.slack.interactions import NOT_FOR_YOU
from tests.support.channel import text_of


def join_grid(workspace):
    workspace.organisations = {TEAM: "E0OURS", "T0SISTER": "E0OURS", "T0ELSEWHERE": "E0THEIRS"}
    workspace.users[APPROVER]["team"] = workspace.users[VIEWER]["team"] = "T0SISTER"
    workspace.users[SECOND_APPROVER]["team"] = "E0OURS"


async def test_buttons_commands_forms_and_home_know_colleagues_from_outsiders(start_leader, channel):
    join_grid(channel.workspace)
    leader = await start_leader(approvers=[APPROVER, SECOND_APPROVER, OUTSIDER])
    leader.fault("cart")
    card = await channel.card("cart is broken")

    for colleague in (APPROVER, SECOND_APPROVER):
        assert "cart is broken" in await channel.ask("incidents", colleague)
        assert "cart is broken" in text_of(await channel.home(colleague))
    await channel.fill_in(card, "Wrong diagnosis", "It is DNS", VIEWER)
    await channel.shows(card, "It is DNS")

    assert NOT_FOR_YOU in await channel.ask("incidents", OUTSIDER)
    assert NOT_FOR_YOU in text_of(await channel.home(OUTSIDER))
    await channel.click_for_reply(card, "dismiss", OUTSIDER)
    await channel.click(card, "own", APPROVER)
    refusal = await channel.reply_to(channel.fill_in(card, "Hand over", OUTSIDER), APPROVER)
    assert "Choose a person who may use this bot" in text_of(refusal)

    await channel.click(card, "dismiss", APPROVER)
    await channel.until(lambda: leader.audit("dismissed"), "the dismissal", 10)
    assert await leader.audit("denied", "dismissed") == [("denied", OUTSIDER), ("dismissed", APPROVER)]


async def test_a_failed_look_up_refuses_only_that_once(start_leader, channel, slack):
    join_grid(channel.workspace)
    await start_leader()
    slack.faults["users.info"].append("server-error")
    assert NOT_FOR_YOU in await channel.ask("incidents")
    for _ in range(2):
        assert NOT_FOR_YOU not in await channel.ask("incidents")
    assert [method for _, method in slack.calls].count("users.info") == 2
