"""Plans in words and diffs, the same on a card, in a terminal and in the audit log."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from bot.model.plans import Change, Plan, Step
from bot.model.pointers import by_key, identical, segments
from bot.model.withholding import concealed as concealed

Difference = tuple[tuple[str, ...], Any, Any]  # a path, with its old and new value


def plan_lines(plans: Iterable[Plan]) -> list[str]:
    steps = [step for plan in plans for step in plan.steps]
    lines = []
    for number, step in enumerate(steps, 1):
        lines.append(f"{number}. {step}" if len(steps) > 1 else str(step))
        lines += [f"  {line}" for line in step_details(step)]
    return lines


def step_details(step: Step) -> list[str]:
    if step.git:
        shared = [f"also changes {other}" for other in step.git.shared_with]
        return [*step.git.diff, *shared] if step.verb == "commit" else []
    if step.verb == "create" and step.body:
        content = {
            key: value for key, value in step.body.items() if key not in ("apiVersion", "kind", "metadata")
        }
        return [f"+ {key}: {_shown((key,), value)}" for key, value in content.items()]
    return [line for change in step.changes for line in _change_lines(change)]


def _change_lines(change: Change) -> list[str]:
    return [
        difference_line(*each) for each in differences(segments(change.path), change.before, change.after)
    ]


def difference_line(path: tuple[str, ...], before: Any, after: Any) -> str:
    short = path[3:] if path[:3] == ("spec", "template", "spec") and len(path) > 3 else path
    name = "".join(f"[{part[6:]}" if part.startswith("[name=") else f".{part}" for part in short)
    return f"{name.lstrip('.')}: {_shown(path, before)} → {_shown(path, after)}"


def differences(path: tuple[str, ...], before: Any, after: Any) -> Iterator[Difference]:
    """Down to the fields that differ, so that a replaced pod template reads as its one changed line."""
    old, new = by_key(before), by_key(after)
    if old and new and not identical(old, new):
        for key in {**old, **new}:
            yield from differences((*path, key), old.get(key), new.get(key))
    elif not identical(before, after):
        yield path, before, after


def _shown(path: tuple[str, ...], value: Any) -> str:
    if value is None:
        return "(none)"
    hidden = concealed(path, value)
    return (
        hidden
        if isinstance(hidden, str) and hidden.isprintable() and hidden
        else json.dumps(hidden, ensure_ascii=False)
    )
