"""Changes in Slack: a line for a card, and the whole list for Details and commands."""

from collections.abc import Sequence

from bot.model.changes import Change
from bot.model.words import count, shorten
from bot.slack import blocks as b
from bot.slack.blocks import Block

_MOST_LISTED = 10
_MOST_DIFF_LINES = 8
_LONGEST_DIFF_LINE = 160
_MOST_CHARACTERS = 5000


def changed_line(changes: Sequence[Change], characters: int = 160) -> list[Block]:
    """In about that many characters: the last deploy before the trouble, or else the likeliest other change."""
    if not changes:
        return []
    change = min(changes, key=lambda each: (each.aspect == "replicas", each.later, each.aspect != "template"))
    by = f" by {shorten(change.manager, 30)}" if change.manager else ""
    more = f" · {len(changes) - 1} more in Details" if len(changes) > 1 else ""
    name = (
        change.subject.name if change.aspect == "template" else f"{change.subject.kind} {change.subject.name}"
    )
    what = shorten(f"{name}: {change.summary}", max(40, characters - len(by + more) - 30))
    return [b.rich(b.line(b.bold("Changed "), f"{what} · ", b.when(change.at), f"{by}{more}"))]


def change_details(changes: Sequence[Change], title: str = "What changed") -> list[Block]:
    """Each with its diff, for as many as fit into half a message."""
    if not changes:
        return []
    elements, shown = [b.line(b.bold(title))], 0
    for change in changes[:_MOST_LISTED]:
        longer = [*elements, *_entry(change)]
        if shown and not b.fits(longer, b.MOST_BLOCKS, _MOST_CHARACTERS):
            break
        elements, shown = longer, shown + 1
    left_out = f"{count(len(changes) - shown, 'older change')} not shown. " if shown < len(changes) else ""
    return [b.rich(*elements), b.context(f"{left_out}A change is a fact, not proof of a cause.")]


def _entry(change: Change) -> list[Block]:
    words = [
        f"{change.subject}: {change.summary}",
        f"revision {change.revision}" if change.revision else "",
        f"by {change.manager}" if change.manager else "",
        f"“{change.cause}”" if change.cause else "",
    ]
    told = "".join(f" · {each}" for each in words if each)
    lines = [shorten(line, _LONGEST_DIFF_LINE) for line in change.diff[:_MOST_DIFF_LINES]]
    if len(change.diff) > _MOST_DIFF_LINES:
        lines.append("…")
    return [*b.bullets([[b.when(change.at), told]]), *([b.preformatted(lines)] if lines else [])]
