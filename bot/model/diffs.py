"""Plans in words and diffs, the same on a card, in a terminal and in the audit log."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from bot.model.masking import MASK, SECRET_NAME, mask
from bot.model.plans import Change, Plan, Step
from bot.model.pointers import segments


def plan_lines(plans: Iterable[Plan]) -> list[str]:
    steps = [step for plan in plans for step in plan.steps]
    lines = []
    for number, step in enumerate(steps, 1):
        lines.append(f"{number}. {step}" if len(steps) > 1 else str(step))
        lines += [f"  {line}" for line in step_details(step)]
    return lines


def step_details(step: Step) -> list[str]:
    if step.verb == "create" and step.body:
        content = {
            key: value for key, value in step.body.items() if key not in ("apiVersion", "kind", "metadata")
        }
        return [f"+ {key}: {_shown((key,), value)}" for key, value in content.items()]
    return [line for change in step.changes for line in _change_lines(change)]


def _change_lines(change: Change) -> Iterator[str]:
    for path, before, after in _differences(segments(change.path), change.before, change.after):
        if path[:3] == ("spec", "template", "spec") and len(path) > 3:
            path = path[3:]
        name = "".join(f"[{part[6:]}" if part.startswith("[name=") else f".{part}" for part in path).lstrip(
            "."
        )
        yield f"{name}: {_shown(path, before)} → {_shown(path, after)}"


def _differences(
    path: tuple[str, ...], before: Any, after: Any
) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
    """Down to the fields that differ, so that a replaced pod template reads as its one changed line."""
    old, new = _by_key(before), _by_key(after)
    if old and new and old != new:
        for key in {**old, **new}:
            yield from _differences((*path, key), old.get(key), new.get(key))
    elif before != after:
        yield path, before, after


def _by_key(value: Any) -> dict[str, Any] | None:
    if isinstance(value, list | tuple) and all(isinstance(item, dict) and "name" in item for item in value):
        named = {f"[name={item['name']}]": item for item in value}
        return named if len(named) == len(value) else None
    return value if isinstance(value, dict) else None


def _shown(path: tuple[str, ...], value: Any) -> str:
    if value is None:
        return "(none)"
    hidden = concealed(path, value)
    return (
        hidden
        if isinstance(hidden, str) and hidden.isprintable() and hidden
        else json.dumps(hidden, ensure_ascii=False)
    )


def concealed(path: tuple[str, ...], value: Any) -> Any:
    """Without certificates, credentials, or the values of variables whose names suggest one."""
    if path[-1] == "caBundle":
        return "(a certificate)"
    if path[-1] == "value" and len(path) > 1 and SECRET_NAME.search(path[-2]):
        return MASK
    if isinstance(value, dict):
        return {key: concealed((str(value.get("name", "")), key), item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        flags = [
            isinstance(item, str) and re.fullmatch(r"-[\w-]+", item) and SECRET_NAME.search(item)
            for item in value
        ]
        return [
            MASK if hidden else concealed(path, item)
            for hidden, item in zip([None, *flags], value, strict=False)
        ]
    return mask(value) if isinstance(value, str) else value
