"""What people do with a card: own it, dispute it, and pause its fixes."""

import re

from bot.model.changes import Change
from bot.sandbox.slack.limits import live_markup
from bot.sandbox.slack.workspace import APPROVER, OUTSIDER, SECOND_APPROVER, VIEWER
from bot.slack.cards import incident_card
from bot.slack.details import details_view
from tests.slack.test_cards import SETTINGS
from tests.support.channel import as_it_is_now, control, menu_option, text_of
from tests.support.histories import history_of
from tests.support.objects import NOW
from tests.support.scripted import fault


async def test_an_incident_changes_hands_and_its_owner_ends_with_it(rig, channel):
    rig.api.put(fault("cart"))
    await rig.start()
    card = await channel.card("cart is broken")
    assert not menu_option(card, "Release")

    stale = as_it_is_now(card)
    await rig.press(card, "own", VIEWER)
    assert "has it already" in await channel.click_for_reply(stale, "own", VIEWER)
    await channel.choose(card, "Take over")
    await rig.leader.idle()
    await channel.fill_in(card, "Hand over", SECOND_APPROVER)
    await rig.leader.idle()
    assert f"<@{SECOND_APPROVER}> is on it" in text_of(card)
    assert f"<@{APPROVER}> took this over from <@{VIEWER}>" in channel.thread(card)
    assert f"<@{APPROVER}> handed this to <@{SECOND_APPROVER}>" in channel.thread(card)

    refusal = await channel.reply_to(channel.choose(card, "Release", OUTSIDER), OUTSIDER)
    assert "may not use" in text_of(refusal)
    await channel.choose(card, "Release", SECOND_APPROVER)
    await rig.leader.idle()
    assert "is on it" not in text_of(card)
    assert [(e["event"], e["actor"], e["detail"]) for e in await rig.events("owned", "released")] == [
        ("owned", VIEWER, {"owner": VIEWER, "previous": None}),
        ("owned", APPROVER, {"owner": APPROVER, "previous": VIEWER}),
        ("owned", APPROVER, {"owner": SECOND_APPROVER, "previous": APPROVER}),
        ("released", SECOND_APPROVER, {"previous": SECOND_APPROVER}),
    ]

    await rig.press(card, "own", VIEWER)
    rig.api.put(fault("cart", mended=True))
    await rig.wait(minutes=6)
    assert ("Resolved" in text_of(card), "is on it" in text_of(card)) == (True, False)
    assert control(card, "postmortem")
    assert "already over" in await channel.click_for_reply(stale, "own")
    rig.api.put(fault("cart"))
    await rig.wait(seconds=5)
    assert ("came back" in text_of(card), "is on it" in text_of(card)) == (True, False)


async def test_a_pause_is_told_once_and_takes_the_approve_buttons_away(rig, channel):
    rig.api.put(fault("cart", mend=["mended"]))
    await rig.start()
    card = await channel.card("cart is broken", button="approve")
    assert re.search(r"<!date\^\d+\^[^|]*\{ago\}\|[^>]*UTC>", text_of(card))

    await channel.ask("pause <!channel> freeze, password=hunter2")
    assert "already paused" in await channel.ask("pause again", SECOND_APPROVER)
    await rig.wait(seconds=5)
    (notice,) = channel.cards("paused all fixes")
    assert (live_markup(notice), "freeze" in text_of(notice)) == ({f"@{APPROVER}"}, True)
    assert (control(card, "approve"), "freeze" in text_of(card)) == (None, True)
    assert "fix ready" not in await channel.ask("incidents")
    assert "hunter2" not in str([channel.workspace.messages, await rig.events("paused")])

    await channel.ask("resume", SECOND_APPROVER)
    await rig.wait(seconds=5)
    assert control(card, "approve")
    assert len(channel.cards(f"<@{SECOND_APPROVER}> lifted the pause")) == 1

    for _ in range(2):
        await rig.leader.close()
        await rig.start(paused=True)
    assert control(card, "approve") is None
    assert len(channel.cards("paused in the settings")) == 1


async def test_a_wrong_diagnosis_is_recorded_once_for_each_person(rig, channel):
    rig.api.put(fault("cart"))
    await rig.start()
    card = await channel.card("cart is broken")

    for user, reason in ((VIEWER, "It is DNS <!here>, token=hunter2"), (VIEWER, "again"), (APPROVER, "")):
        reply = await channel.reply_to(channel.fill_in(card, "Wrong diagnosis", reason, user), user)
        assert "svcat-bot capture -n shop" in text_of(reply)
    await rig.wait(seconds=5)

    entries = await rig.events("disputed")
    assert [(e["actor"], e["detail"]["code"]) for e in entries] == [(VIEWER, "broken"), (APPROVER, "broken")]
    assert re.search(f"Disputed +by +{VIEWER} +and +{APPROVER} : It is DNS", text_of(card))
    assert live_markup(card) == {f"@{VIEWER}", f"@{APPROVER}"}
    assert "hunter2" not in str([entries, channel.workspace.messages])

    await channel.click(card, "details")
    details = await channel.modal()
    assert "It is DNS" in text_of(details)
    assert all(control(details, action) for action in ("logs", "events", "postmortem"))


def test_a_card_says_what_changed_and_details_has_the_diff():
    subject = history_of("words").incident.tree.root.subject
    change = Change(subject=subject, at=NOW, summary="image 1.4 → 1.5", diff=("+ image: cart:1.5",))
    for where in ("root", "effect"):
        history = history_of("words", effects=1, changes={where: (change,)})
        card = vars(incident_card(history, SETTINGS))
        assert ("image 1.4 → 1.5" in text_of(card), "+ image" in text_of(card)) == (True, False)
        assert "+ image: cart:1.5" in text_of(details_view(history, SETTINGS))
        assert control(card, "logs")["value"] == control(card, "events")["value"] == "abc"
