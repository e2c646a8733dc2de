"""App Home's lists: what awaits approval, what else is open, and what is silenced."""

from collections.abc import Sequence

from bot.model.words import shorten
from bot.slack import blocks as b
from bot.slack.blocks import Block, Span
from bot.slack.incident_rows import IncidentRows
from bot.store import offers, silences
from bot.store.database import Tx
from bot.store.incidents import Headline
from bot.store.silences import Silence

_MOST_ROWS = 15  # two blocks each, in two lists, of a view's hundred
_MOST_SILENCES = 10


async def home_lists(tx: Tx, rows: IncidentRows, found: Sequence[Headline]) -> list[Block]:
    awaiting = await offers.incidents_awaiting_approval(tx)
    waiting = [each for each in found if each.id in awaiting and not each.dismissed_by]
    others = [each for each in found if each.id not in awaiting or each.dismissed_by]
    blocks = []
    for title, listed in (("Awaiting approval", waiting), ("Other open incidents", others)):
        blocks.append(b.header(f"{title} ({len(listed):,})"))
        blocks += await rows.blocks(tx, listed[:_MOST_ROWS]) or [b.rich(b.line("Nothing."))]
        blocks += _rest(len(listed) - _MOST_ROWS, "incidents")
    if active := await silences.active(tx):
        blocks.append(b.header(f"Silences ({len(active):,})"))
        blocks.append(b.rich(*b.bullets(map(_silence, active[:_MOST_SILENCES]))))
        blocks += _rest(len(active) - _MOST_SILENCES, "silences")
    return blocks


def _silence(silence: Silence) -> list[Span]:
    why = f": {shorten(silence.reason, 200)}" if silence.reason else ""
    return [b.code(silence.pattern), b.when(silence.until, " until "), ", by ", b.person(silence.actor), why]


def _rest(number: int, command: str) -> list[Block]:
    return [b.context(f"And {number:,} more; see /svcat {command}.")] if number > 0 else []
