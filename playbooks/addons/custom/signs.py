"""Finds the signs of failure in a status of any shape."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import Struct

from playbooks.addons.custom import words
from playbooks.addons.custom.words import ERROR, SWITCHED_OFF, UNDER_WAY, spaced
from playbooks.common.quoting import one_line

Json = dict[str, Any]

_DEEPEST = 3
_MOST_ITEMS = 50
_STATE_KEYS = ("phase", "state", "status", "health", "robustness")
_MESSAGE_KEYS = (
    "message",
    "errorMessage",
    "failureMessage",
    "phaseReason",
    "error",
    "lastError",
    "description",
    "reason",
)
_ERROR_KEYS = ("error", "errors", "errorMessage", "failureMessage", "failureReason", "validationErrors")
_OF_THE_PAST = ("last", "previous", "history", "recent", "atprovider", "canary")


class Sign(Struct, frozen=True, gc=False):
    line: str  # as evidence
    message: str
    since: datetime | None = None
    names_error: bool = False  # as opposed to merely not being ready


def text(value: Any) -> str:
    return value[:2000] if isinstance(value, str) else str(value) if isinstance(value, bool) else ""


def moment(value: Any) -> datetime | None:
    try:
        found = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return found.replace(tzinfo=found.tzinfo or UTC) if 1970 < found.year < 9000 else None


def conditions_in(value: Any) -> list[Json]:
    """A list, or a map by type. Where a type is appended again and again, the last counts."""
    if isinstance(value, dict):
        value = [{"type": key, **each} for key, each in value.items() if isinstance(each, dict)]
    found = (
        [each for each in value[-_MOST_ITEMS:] if isinstance(each, dict)] if isinstance(value, list) else []
    )
    found.sort(key=lambda each: since.timestamp() if (since := _time_of(each)) else 0)
    return list({text(each.get("type")): each for each in found}.values())


def states_in(status: Json) -> Iterator[tuple[str, str]]:
    for key, value in status.items():
        name = spaced(str(key))
        if isinstance(value, str) and name.endswith(_STATE_KEYS) and not name.startswith(_OF_THE_PAST):
            yield key, text(value)


def main_states(status: Json) -> list[str]:
    """Those about the whole object, in lower-case words."""
    return [spaced(text(status.get(key))) for key in (*_STATE_KEYS, "printableStatus")]


def well_since(status: Json) -> tuple[bool, datetime | None]:
    """Whether it says that it works as a whole, and since when."""
    by_type = {text(each.get("type")): each for each in conditions_in(status.get("conditions"))}
    if overall := next((by_type[type] for type in words.OVERALL if type in by_type), None):
        failed = any(map(words.FAILED_STATE.search, main_states(status)))
        return text(overall.get("status")) == "True" and not failed, _time_of(overall)
    states = [spaced(value) for _, value in states_in(status)]
    good = (
        any(map(words.GOOD_STATE.match, states))
        or status.get("ready") is True
        or status.get("readyToUse") is True
    )
    return good and not any(map(words.FAILED_STATE.search, states)), None


def signs_in(status: Json, generation: int, path: str = "", depth: int = 0) -> Iterator[Sign]:
    well, since = well_since(status)
    if any(map(SWITCHED_OFF.search, main_states(status))):
        return
    for condition in conditions_in(status.get("conditions")):
        observed = condition.get("observedGeneration")
        if not (isinstance(observed, int) and 0 < observed < generation):
            yield from _of_condition(condition, path, well, since)
    if not well:
        yield from _of_fields(status, path)
    for key, value in status.items() if depth < _DEEPEST else ():
        if key == "conditions" or str(key).lower().startswith(_OF_THE_PAST) or str(key).endswith("History"):
            continue
        if str(key).endswith("Conditions") and not well:
            yield from signs_in({"conditions": value}, generation, f"{path}{key}: ", _DEEPEST)
        elif isinstance(value, dict) and (not well or "health" in value):
            yield from signs_in(value, generation, f"{path}{key}: ", depth + 1)
        elif isinstance(value, list) and not well:
            # Of a list's items only conditions count: their states are often records of single tries.
            for item in (
                each for each in value[:_MOST_ITEMS] if isinstance(each, dict) and "conditions" in each
            ):
                name = f"{path}{key} {text(item.get('name'))}".strip()
                yield from signs_in({"conditions": item["conditions"]}, generation, f"{name}: ", _DEEPEST)


def _of_condition(condition: Json, path: str, well: bool, well_at: datetime | None) -> Iterator[Sign]:
    type, status, reason, message = (
        text(condition.get(key)) for key in ("type", "status", "reason", "message")
    )
    name, why, since = spaced(type), spaced(reason), _time_of(condition)
    error = bool(ERROR.search(why) or ERROR.search(message))
    error |= type in words.REQUIRED and bool(words.ABSENT.search(message))
    if SWITCHED_OFF.search(why) or condition.get("severity") == "Info":
        return
    if not error and (
        UNDER_WAY.search(why) or SWITCHED_OFF.search(message) or UNDER_WAY.search(message[:80])
    ):
        return
    if words.BAD_WHEN_TRUE.search(name):
        failing = status == "True" or (not status and bool(message))
        error = error or not name.endswith(("not ready", "unavailable", "degraded"))
    elif type in words.REQUIRED:
        failing = status in ("False", "Degraded") or (status == "Unknown" and error)
    else:
        failing = status == "False" and not words.NOT_BAD_WHEN_FALSE.search(name)
        failing &= bool(ERROR.search(why)) if well else error
    # Some operators leave an old failure in place when they report success.
    superseded = well and since and well_at and well_at - since > timedelta(minutes=1)
    kept_current = type in words.REQUIRED or (status == "False" and words.ONGOING.search(f"{name} {why}"))
    if failing and (kept_current or not superseded):
        line = f"{path}{type}" + (f"={status}" if status else "") + (f" ({reason})" if reason else "")
        yield Sign(
            f"{line}: {one_line(message)}" if message else line, message or reason or line, since, error
        )


def _of_fields(status: Json, path: str) -> Iterator[Sign]:
    message = next(filter(None, (_message(status.get(key)) for key in _MESSAGE_KEYS)), "") or _details(status)
    since = moment(status.get("lastTransitionTime"))
    for key, value in states_in(status):
        if words.FAILED_STATE.search(spaced(value)) and not UNDER_WAY.match(spaced(value)):
            line = f"{path}{key} is {one_line(value)}"
            error = not spaced(value).endswith("not ready") or bool(ERROR.search(message))
            yield Sign(f"{line}: {one_line(message)}" if message else line, message or line, since, error)
    for key in _ERROR_KEYS:
        if (said := _message(status.get(key))) and said.lower() not in (
            "none",
            "null",
            "false",
            "0",
            "<nil>",
        ):
            yield Sign(f"{path}{key}: {one_line(said)}", said, since, names_error=True)
    if ERROR.search(message) and (
        status.get("ready") is False or UNDER_WAY.search(spaced(text(status.get("phase"))))
    ):
        yield Sign(f"{path}{one_line(message)}", message, since, names_error=True)


def _message(value: Any) -> str:
    if isinstance(value, list):
        value = value[0] if value else ""
    if isinstance(value, dict):
        value = value.get("message") or value.get("description")
    return text(value) if isinstance(value, str) else ""


def _details(status: Json) -> str:
    details = status.get("details")
    return (
        "; ".join(filter(None, map(_message, list(details.values())[:4])))
        if isinstance(details, dict)
        else ""
    )


def _time_of(condition: Json) -> datetime | None:
    return moment(condition.get("lastTransitionTime") or condition.get("lastUpdateTime"))
