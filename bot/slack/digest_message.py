"""A digest as a Slack message."""

from bot.digest.outline import outline
from bot.digest.report import Digest
from bot.slack import blocks as b
from bot.slack.blocks import Message


def digest_message(digest: Digest) -> Message:
    described = outline(digest)
    if digest.quiet:
        return b.reply(f"🌿 {described.title}")
    blocks = [b.header(f"📋 {described.title}"), b.rich(b.line("\n".join(described.lead)))]
    for name, items in described.sections.items():
        lines = [
            [*(span for who in item.people for span in (b.person(who), " ")), item.text] for item in items
        ]
        blocks += b.labelled(name, lines)
    return Message(b.escaped(f"Digest: {described.lead[0]} · {digest.open} open"), b.cut_to_fit(blocks))
