"""A modal that asks one thing about an incident. Its submission arrives as a click."""

from bot.model.words import shorten
from bot.slack import blocks as b
from bot.slack.api import SlackApi, SlackError
from bot.slack.blocks import Block, Message
from bot.slack.interactions import Click, view_metadata
from bot.store.incidents import Headline


async def ask(
    api: SlackApi, click: Click, incident: Headline, action: str, labels: tuple[str, str], field: Block
) -> Message | None:
    """`labels` are the modal's title and its submit button."""
    title, submit = labels
    view = {
        "type": "modal",
        "callback_id": action,
        "private_metadata": view_metadata(click.channel, incident.id),
        "title": b.plain(title, 24),
        "submit": b.plain(submit, 24),
        "close": b.plain("Cancel", 24),
        "blocks": [b.rich(b.line(b.bold(shorten(incident.title, 200)))), field],
    }
    try:
        await api.call("views.open", trigger_id=click.trigger, view=view)
    except SlackError as error:
        return b.reply(f"Slack did not open the form ({error.code}). Try again.")
    return None
