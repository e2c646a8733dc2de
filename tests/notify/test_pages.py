"""A whole leader, with PagerDuty and a webhook beside Slack."""

import json

from bot.sandbox.receivers import ROUTING_KEY, SECRET
from bot.sandbox.slack.workspace import APPROVER


async def pass_time(leader, seconds):
    """The second step is the card's head start."""
    await leader.idle()
    await leader.skip(seconds=seconds)
    await leader.skip(seconds=3)


async def test_an_incident_is_one_page_from_its_cause_to_its_end(
    start_leader, channel, pagerduty, hook, tmp_path
):
    notifiers = [pagerduty.setting(tmp_path), hook.setting(tmp_path)]
    leader = await start_leader(notifiers=notifiers, group_wait="30s")
    leader.fault("cart", severity="critical", blames=["db"], log=["card 4111"])
    await pass_time(leader, 10)
    leader.fault("db", severity="critical", log=["password hunter2"])
    leader.fault("docs")
    await pass_time(leader, 1)
    assert not pagerduty.events and not hook.events

    await pass_time(leader, 40)
    (alert,) = pagerduty.alerts
    card = await channel.card("db is broken")
    assert (
        "db is broken" in alert.summary
        and "cart" in alert.triggers[0]["payload"]["custom_details"]["breaks"][0]
    )
    assert alert.triggers[0]["links"][0]["href"].endswith(card["ts"].replace(".", ""))
    assert hook.types == ["incident.triggered"] * 2

    await channel.click(card, "own", APPROVER)
    await leader.idle()
    assert alert.state == "acknowledged"

    leader.mend("cart")
    await leader.heal("db")
    await leader.skip(minutes=6)
    assert [event["event_action"] for event in pagerduty.events] == ["trigger", "acknowledge", "resolve"]
    assert hook.types[2:] == ["incident.acknowledged", "incident.resolved"]
    sent = json.dumps([pagerduty.events, hook.events])
    assert "hunter2" not in sent and "card 4111" not in sent
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("bot.db*"))
    assert ROUTING_KEY.encode() not in stored and SECRET[6:].encode() not in stored
