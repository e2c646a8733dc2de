"""JSON pointers in which `[name=web]` picks the list item of that name, and the values they reach."""

from typing import Any

import msgspec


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


def by_key(value: Any) -> dict[str, Any] | None:
    """The parts of a map, or of a list whose items have names of their own, by their pointer's segment."""
    if isinstance(value, list | tuple) and all(isinstance(item, dict) and "name" in item for item in value):
        named = {f"[name={item['name']}]": item for item in value}
        return named if len(named) == len(value) else None
    return value if isinstance(value, dict) else None


def escaped(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")


def identical(left: Any, right: Any) -> bool:
    """Equal as JSON, in which `true` is not 1 and `false` is not 0."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(identical(left[key], right[key]) for key in left)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(map(identical, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def plain(value: Any) -> Any:
    """As JSON has it, and without nulls, which to Kubernetes mean absent."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value if item is not None]
    return msgspec.to_builtins(value)
