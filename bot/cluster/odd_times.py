"""Takes times such as 9999-12-31 out of a decoded object, wherever its struct has a time."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

from msgspec import Struct
from msgspec.structs import force_setattr

from bot.model.oddities import EARLIEST, LATEST


@cache
def time_clearer(model: type[Struct]) -> Callable[[Any], None]:
    """It runs on every event, so it visits only the fields that can lead to a time."""
    hints = get_type_hints(model)
    fields = {name: hints[name] for name in model.__struct_fields__}
    times = [name for name, hint in fields.items() if datetime in (hint, *get_args(hint))]
    holders = [name for name, hint in fields.items() if name not in times and _leads_to_time(hint, set())]

    def clear(struct: Any) -> None:
        for name in times:
            moment = getattr(struct, name)
            if type(moment) is datetime and not EARLIEST.year < moment.year < LATEST.year:
                force_setattr(struct, name, _instead(moment, name, fields[name]))
        for name in holders:
            value = getattr(struct, name)
            if isinstance(value, Struct):
                time_clearer(type(value))(value)
            elif isinstance(value, tuple | list | dict):
                for each in value.values() if isinstance(value, dict) else value:
                    if isinstance(each, Struct):
                        time_clearer(type(each))(each)

    return clear


def _instead(moment: datetime, name: str, hint: Any) -> datetime | None:
    earliest, latest = (each if moment.tzinfo else each.replace(tzinfo=None) for each in (EARLIEST, LATEST))
    if earliest <= moment <= latest:
        return moment
    # Whatever its time, an object that has one is being deleted.
    if type(None) in get_args(hint) and name != "deletion_timestamp":
        return None
    return min(max(moment, earliest), latest)


def _leads_to_time(hint: Any, seen: set[Any]) -> bool:
    return hint is datetime or any(_leads_to_time(part, seen) for part in _parts(hint, seen))


def _parts(hint: Any, seen: set[Any]) -> Iterator[Any]:
    if get_origin(hint):
        yield from get_args(hint)
    elif isinstance(hint, type) and issubclass(hint, Struct) and hint not in seen:
        seen.add(hint)
        yield from get_type_hints(hint).values()
