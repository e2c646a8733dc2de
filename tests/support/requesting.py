"""Asking for a fix with a slash command."""

from bot.sandbox.slack.workspace import VIEWER
from tests.support.channel import control

ASKER = VIEWER  # who may ask, and may not approve


async def request(channel, command, user=ASKER, leader=None):
    """The card that the command posts. Name the `leader` if its clock is stopped."""
    before = [card["ts"] for card in channel.cards("Requested by")]
    assert "on its way to" in (reply := await channel.ask(command, user)), reply
    if leader:
        await leader.idle()

    def posted():
        return next((card for card in channel.cards("Requested by") if card["ts"] not in before), None)

    return await channel.until(posted, f"the card for {command}")


def is_high_risk(card):
    return "confirm" in control(card, "approve")
