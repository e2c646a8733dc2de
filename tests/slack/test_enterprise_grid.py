"""Colleagues are known by their organisation, whichever of its workspaces Slack names for them."""

import re

from bot.sandbox.slack.workspace import APPROVER, CHANNEL, OUTSIDER, SECOND_APPROVER, TEAM, VIEWER
from bot.slack.interactions import NOT_FOR_YOU, view_metadata
from bot.slack.request_cards import DETAILS, DISMISS
from tests.support.channel import incident_of, text_of
from tests.support.requesting import request
from tests.support.scripted_workload import ScriptedWorkload

BUTTONS = (
    "dismiss", "snooze", "reopen", "details", "show", "own", "take-over", "release", "hand-over", "dispute",
    "logs", "events", "list", "postmortem", DETAILS, DISMISS,
)  # fmt: skip
FORMS = ("hand-over-to", "dispute-reason")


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


async def test_a_listed_colleague_approves_and_undoes_and_a_listed_outsider_cannot(rig):
    join_grid(rig.channel.workspace)
    web = ScriptedWorkload(rig.api)
    await rig.start(approvers=[APPROVER, OUTSIDER])
    card = await request(rig.channel, "scale web 3", SECOND_APPROVER, rig.leader)

    for writes, button in enumerate(("approve", "undo")):
        assert "not an approver" in await rig.channel.click_for_reply(card, button, OUTSIDER)
        assert len(rig.api.writes) == writes
        await rig.press(card, button, APPROVER)
        assert len(rig.api.writes) == writes + 1
        web.add_pod()
        await rig.wait(seconds=61)


async def test_every_command_button_and_form_refuses_the_outsider_alone(rig, slack):
    channel = rig.channel
    join_grid(channel.workspace)
    await rig.start(approvers=[APPROVER, OUTSIDER])
    rig.leader.fault("cart")
    await rig.wait(seconds=1)
    card = await channel.card("cart is broken")
    incident = incident_of(card)
    commands = set(re.findall(r"/svcat (\w+)", await channel.ask("help")))
    assert {"status", "logs", "restart", "pause", "unsilence"} < commands

    async def refuses(user, deed):
        before = len(channel.private(user))
        await deed
        await rig.leader.idle()
        said = " ".join(map(text_of, channel.private(user)[before:]))
        return NOT_FOR_YOU in said or "not an approver" in said

    for user in (OUTSIDER, APPROVER):
        refused = {}
        for name in sorted(commands):
            refused[f"/svcat {name}"] = await refuses(user, slack.command(name, user))
        for name in BUTTONS:
            button = {"type": "button", "action_id": name, "value": incident}
            refused[name] = await refuses(user, slack.click(card, button, user))
        for name in FORMS:
            view = {"type": "modal", "callback_id": name, "blocks": []}
            view["private_metadata"] = view_metadata(CHANNEL, incident)
            refused[name] = await refuses(user, slack.submit(view, {}, user))
        assert refused == dict.fromkeys(refused, user == OUTSIDER)


async def test_a_failed_look_up_refuses_only_that_once(start_leader, channel, slack):
    join_grid(channel.workspace)
    await start_leader()
    slack.faults["users.info"].append("server-error")
    assert NOT_FOR_YOU in await channel.ask("incidents")
    for _ in range(2):
        assert NOT_FOR_YOU not in await channel.ask("incidents")
    assert [method for _, method in slack.calls].count("users.info") == 2
