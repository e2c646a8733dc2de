"""JSON pointers in which `[name=web]` picks the list item of that name."""

from typing import Any


def segments(pointer: str) -> tuple[str, ...]:
    return tuple(part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:])


def value_at(document: Any, pointer: str) -> Any:
    for segment in segments(pointer):
        key = key_in(document, segment)
        if key is None:
            return None
        document = document[key]
    return document


def key_in(holder: Any, segment: str) -> Any:
    if isinstance(holder, dict):
        return segment if holder.get(segment) is not None else None
    if not isinstance(holder, list):
        return None
    if segment.isdecimal():
        return int(segment) if int(segment) < len(holder) else None
    field, _, wanted = segment.strip("[]").partition("=")
    return next(
        (n for n, item in enumerate(holder) if isinstance(item, dict) and item.get(field) == wanted), None
    )
