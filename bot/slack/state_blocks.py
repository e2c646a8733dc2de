"""An object's state and events in Slack."""

from collections.abc import Sequence

from bot.diagnosis.event_summaries import EventSummary
from bot.diagnosis.object_state import ObjectState
from bot.model.refs import Ref
from bot.model.words import count
from bot.slack import blocks as b
from bot.slack.blocks import Block, Span


def state_blocks(state: ObjectState, title: str = "State") -> list[Block]:
    """With its warnings."""
    facts: list[Span | list[Span]] = [*state.facts]
    if state.deleted:
        facts.insert(0, [b.ago(state.deleted, "Being deleted, due ")])
    if state.created:
        facts.append([b.ago(state.created, "Created ")])
    blocks = b.labelled(title, facts or ["It exists, and reports no state."])
    if not state.warnings:
        none = "The bot cannot see its events." if state.warning_count is None else "None lately."
        return [*blocks, b.rich(b.line(b.bold("Warnings  "), none))]
    some = len(state.warnings) < (state.warning_count or 0)
    label = f"Warnings (the newest {len(state.warnings)} of {state.warning_count})" if some else "Warnings"
    return [*blocks, *b.labelled(label, event_rows(state.warnings, [state.ref], marked=False))]


def event_rows(events: Sequence[EventSummary], subjects: Sequence[Ref], *, marked: bool) -> list[list[Span]]:
    rows = []
    for event in events:
        own = [(event.kind, event.name)] == [(ref.kind, ref.name) for ref in subjects] and not event.others
        others = f" and {count(event.others, 'other')}" if event.others else ""
        about = "" if own else f" · {event.kind} {event.name}{others}"
        times = f" · {event.times:,} times" if event.times > 1 else ""
        reason = b.bold(f"{'⚠️ ' if marked and event.is_warning else ''}{event.reason or 'Event'} ")
        rows.append([reason, b.ago(event.at) if event.at else "", f"{times}{about}: {event.message}"])
    return rows
