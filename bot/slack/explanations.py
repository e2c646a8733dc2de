"""The answers of `/svcat explain`, cut so that each part gets its share of one message."""

import json
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.diagnosis.object_state import ObjectState
from bot.model.incidents import CauseTree
from bot.model.words import count, shorten
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.blocks import Block, Span
from bot.slack.change_blocks import change_details
from bot.slack.details import details_blocks, explanation
from bot.slack.endings import ending
from bot.slack.linked_history import SEVERITY_MARKS, LinkedHistory
from bot.slack.state_blocks import state_blocks

_MOST_LISTED = 6
_MOST_IN_FULL = 3
_MOST_CHANGES = 3
_ROOM_FOR_STATE = 6000  # characters; the rest is for what is wrong
_ROOM_FOR_NOTES = 300


class Trouble(Struct, frozen=True):
    cluster: str
    tree: CauseTree
    incident: str  # empty until it is recorded


def object_blocks(state: ObjectState, title: str = "State", *, with_changes: bool = True) -> list[Block]:
    """Its state, warnings and changes. Where they are long, the diffs go first, and then older warnings."""
    # One scaling is enough, or an autoscaler would crowd out every deploy.
    scaled = next((change for change in state.changes if change.aspect == "replicas"), None)
    changes = tuple(c for c in state.changes if c.aspect != "replicas" or c is scaled)[:_MOST_CHANGES]
    brief = [replace(change, diff=()) for change in changes]
    some = (
        f" ({len(changes)} of {len(state.changes)}; see /svcat changes)" if changes != state.changes else ""
    )
    for shown, warnings in ((changes, state.warnings), (brief, state.warnings), (brief, state.warnings[:1])):
        blocks = state_blocks(replace(state, warnings=warnings), title)
        if with_changes:
            none = b.rich(b.line(b.bold("What changed  "), "Nothing that the bot has on record."))
            blocks += change_details(shown, f"What changed{some}") or [none]
        if b.fits(blocks, most_characters=_ROOM_FOR_STATE):
            break
    return blocks


def with_troubles(
    head: list[Block], troubles: Sequence[Trouble], state: list[Block], settings: Settings
) -> list[Block]:
    """A list of what is wrong, the object's state, and then as many diagnoses as there is room for."""
    rows: list[Span] = [_row(each) for each in troubles[:_MOST_LISTED]]
    if len(troubles) > _MOST_LISTED:
        rows.append(f"and {len(troubles) - _MOST_LISTED} more, which /svcat incidents lists")
    blocks, shown, cut = [*head, *b.labelled(count(len(troubles), "incident"), rows), *state], 0, False
    for each in troubles[:_MOST_IN_FULL]:
        parts = explanation(each.cluster, each.tree, settings)
        parts[0].insert(0, b.divider())
        if not _has_room([*blocks, *parts[0]]):
            break
        shown += 1
        for part in parts:
            if _has_room([*blocks, *part]):
                blocks += part
            else:
                cut = True
    if shown < len(troubles) or cut:
        amount = f"Showing the diagnosis of {shown} of {count(len(troubles), 'incident')}"
        blocks.append(b.context(f"{amount}{', in part' if cut else ''}. /svcat explain ID shows any one."))
    return b.cut_to_fit(blocks)


def incident_blocks(history: LinkedHistory, state: list[Block], settings: Settings) -> list[Block]:
    """With the state that its root is in now."""
    incident, details = history.incident, details_blocks(history, settings)
    if incident.state != "open":
        mark = "✅" if incident.state == "resolved" else "⚫"
        details[:1] = [
            b.header(f"{mark} Ended · {incident.cluster} · {incident.title}"),
            b.rich(b.line(f"Incident {incident.id} ", *ending(history))),
            b.context("What follows is how it stood at the time."),
        ]
    state = [b.divider(), *state]
    room = b.MOST_CHARACTERS - _ROOM_FOR_NOTES - len(json.dumps(state))
    return [*b.cut_to_fit(details, b.MOST_BLOCKS - len(state) - 1, room), *state]


def _row(trouble: Trouble) -> str:
    tree = trouble.tree
    id = trouble.incident or "not recorded yet"
    return f"{SEVERITY_MARKS[tree.severity]} {shorten(tree.title, 120)} · {id}"


def _has_room(blocks: list[Block]) -> bool:
    return b.fits(blocks, b.MOST_BLOCKS - 1, b.MOST_CHARACTERS - _ROOM_FOR_NOTES)
