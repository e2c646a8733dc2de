"""What an object of any kind says of itself in its status. The text is not masked yet."""

from collections.abc import Iterator
from typing import Any

import msgspec

from bot.model.objects.meta import Object

_MOST_CONDITIONS = 4
_STATE_WORDS = ("phase", "state", "status")


def status_of(obj: Object) -> dict[str, Any]:
    status = msgspec.to_builtins(getattr(obj, "status", None)) or (obj.fields or {}).get("status")
    return status if isinstance(status, dict) else {}


def counts_and_phases(status: dict[str, Any]) -> Iterator[str]:
    """Only counts and words for a state: any other field of an unknown kind could be a credential."""
    words = []
    for key, value in status.items():
        is_count = type(value) is int and value != 0 and key != "observedGeneration"
        if isinstance(value, dict):
            words += [f"{key} {value[word]}" for word in _STATE_WORDS if _is_word(value.get(word))]
        elif is_count or (key in _STATE_WORDS and _is_word(value)):
            words.append(f"{key} {value}")
    if words:
        yield " · ".join(words[:8])


def _is_word(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value) <= 40


def condition_lines(status: dict[str, Any]) -> Iterator[str]:
    listed = status.get("conditions")
    conditions = (
        [each for each in listed if isinstance(each, dict)] if isinstance(listed, list | tuple) else []
    )
    calm = [each for each in conditions if _is_calm(each)]
    for each in [each for each in conditions if each not in calm][:_MOST_CONDITIONS]:
        reason = f" ({each['reason']})" if each.get("reason") else ""
        message = f": {each['message']}" if each.get("message") else ""
        yield f"{each.get('type')}={each.get('status')}{reason}{message}"
    if calm:
        yield ", ".join(f"{each.get('type')}={each.get('status')}" for each in calm)


def _is_calm(condition: dict[str, Any]) -> bool:
    """A guess from its name, which decides only whether its message is worth the room."""
    name = str(condition.get("type"))
    bad_if_true = ("Pressure", "Unavailable", "Degraded", "Fail", "Error", "Stalled", "Remaining", "Target")
    return condition.get("status") == str(not any(word in name for word in bad_if_true))
