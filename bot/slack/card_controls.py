"""A card's buttons and menus, other than those of its fixes."""

from bot.slack import blocks as b
from bot.slack.blocks import Block
from bot.store.incidents import Headline

SNOOZES = {"1h": "1 hour", "4h": "4 hours", "1d": "A day", "change": "Until it changes"}
_LABELS = {
    "own": "I'm on it",
    "logs": "Logs",
    "events": "Events",
    "details": "Details",
    "dismiss": "Dismiss",
    "reopen": "Reopen",
    "postmortem": "Post-mortem",
    "take-over": "Take over",
    "hand-over": "Hand over…",
    "release": "Release",
    "dispute": "Wrong diagnosis…",
}


def buttons(incident: Headline, *actions: str) -> list[Block]:
    return [b.button(_LABELS[action], action, incident.id) for action in actions]


def while_open(incident: Headline) -> list[Block]:
    claim = () if incident.owner else ("own",)
    shown = buttons(incident, *claim, "logs", "events", "details", "dismiss")
    return [*shown, _snooze(incident), _menu(incident, *_owning(incident), "dispute", "postmortem")]


def while_fixing(incident: Headline) -> list[Block]:
    return [*buttons(incident, "logs", "events", "details"), _menu(incident, *_owning(incident), "dispute")]


def while_muted(incident: Headline) -> list[Block]:
    return [*buttons(incident, "details"), _menu(incident, *_owning(incident), "dispute", "postmortem")]


def when_over(incident: Headline) -> list[Block]:
    return [*buttons(incident, "details", "postmortem"), _menu(incident, "logs", "events", "dispute")]


def _owning(incident: Headline) -> tuple[str, ...]:
    return ("take-over", "hand-over", "release") if incident.owner else ("hand-over",)


def _menu(incident: Headline, *actions: str) -> Block:
    """Each option arrives as a click on a button of that action."""
    options = [b.option(_LABELS[action], f"{action}:{incident.id}") for action in actions]
    return {"type": "overflow", "action_id": "more", "options": options}


def _snooze(incident: Headline) -> Block:
    return {
        "type": "static_select",
        "action_id": "snooze",
        "placeholder": b.plain("Snooze", 75),
        "options": [b.option(label, f"{incident.id}:{key}") for key, label in SNOOZES.items()],
    }
