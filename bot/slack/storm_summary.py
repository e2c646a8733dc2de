"""The one message that stands in for a storm's cards."""

from collections import Counter

from bot.model.words import count, listing, shorten
from bot.slack import blocks as b
from bot.slack.blocks import Message
from bot.slack.incident_list import HELD
from bot.slack.linked_history import SEVERITY_MARKS
from bot.store import storms
from bot.store.database import Tx


async def summary_message(tx: Tx, channel: str) -> Message:
    found = await storms.held_incidents(tx, channel)
    if not found:
        return b.reply("🌤 The storm has passed: its incidents have ended, or have their own cards now.")
    title = f"🌩 {count(len(found), 'more incident')} than this channel has cards for"
    kinds = Counter((each.severity, each.code) for each in found)
    lines = []
    for (severity, code), number in list(kinds.items())[:8]:
        names = (
            shorten(each.subject.partition("/")[2], 40)
            for each in found
            if (each.severity, each.code) == (severity, code)
        )
        lines.append([f"{SEVERITY_MARKS[severity]} ", b.bold(f"{number:,} {code}"), f"  {listing(names, 3)}"])
    clusters = listing(sorted({shorten(each.cluster, 40) for each in found}))
    blocks = [
        b.header(title),
        b.rich(
            b.line(f"Too much is wrong at once in {clusters} for a card each. The worst are above."),
            *b.bullets(lines),
        ),
        b.actions(b.button("List them", "list", f"1 {HELD}{channel}")),
        b.context("None is lost: the list posts any one's card with its buttons."),
    ]
    return Message(b.escaped(title), b.cut_to_fit(blocks))
