"""A digest as a Slack message."""

from contextlib import aclosing

from bot.digest.outline import outline
from bot.errors import UserError
from bot.model.digests import Digest
from bot.settings.loading import load_tokens
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.api import SlackApi, SlackError
from bot.slack.blocks import Message


def digest_message(digest: Digest) -> Message:
    described = outline(digest)
    if digest.quiet:
        return b.reply(" ".join([f"🌿 {described.title}", *described.lead]))
    blocks = [b.header(f"📋 {described.title}"), b.rich(b.line("\n".join(described.lead)))]
    for name, items in described.sections.items():
        lines = [
            [*(span for who in item.people for span in (b.person(who), " ")), item.text] for item in items
        ]
        blocks += b.labelled(name, lines)
    return Message(b.escaped(f"Digest: {described.lead[0]}"), b.cut_to_fit(blocks))


async def post_digests(settings: Settings, digests: list[tuple[str, Digest]]) -> None:
    """Straight to Slack, for `svcat-bot digest --send`, which cannot count on a running service."""
    async with aclosing(SlackApi(settings.slack, load_tokens(settings.slack))) as api:
        for channel, digest in digests:
            try:
                await api.post(channel, digest_message(digest))
            except SlackError as error:
                raise UserError(f"Slack did not take the digest for {channel}: {error}") from error
