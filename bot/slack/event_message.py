"""An object's events in Slack."""

from collections.abc import Sequence

from bot.cluster.live.inspection import MOST_EVENTS
from bot.diagnosis.event_summaries import EventSummary
from bot.model.refs import Ref
from bot.model.words import listing
from bot.slack import blocks as b
from bot.slack.blocks import Message
from bot.slack.state_blocks import event_rows

MOST_EVENTS_SHOWN = 15


def event_message(
    cluster: str, subjects: Sequence[Ref], events: Sequence[EventSummary], total: int, *, partial: bool
) -> Message:
    title = f"Events of {listing(subjects)} in {cluster}"
    unread = f"The namespace has over {MOST_EVENTS:,} events, so some may be missing." if partial else ""
    if not events:
        return b.reply(f"{title}: none. Kubernetes usually keeps them for an hour. {unread}".strip())
    shown = list(events)
    while True:
        some = (
            f"Showing {len(shown)} of {total}, with warnings kept over others." if len(shown) < total else ""
        )
        rows = b.labelled(title, event_rows(shown, subjects, marked=True))
        blocks = [*rows, b.context("Newest first.", some, unread)]
        if b.fits(blocks) or len(shown) == 1:
            return Message(b.escaped(title), blocks)
        shown.remove(min(reversed(shown), key=lambda event: event.is_warning))
