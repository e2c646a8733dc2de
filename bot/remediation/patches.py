"""Turns a plan's changes into a JSON patch against the object as it is now."""

import copy
from typing import Any

import msgspec

from bot.cluster.decoding import without_nulls
from bot.model.plans import Change
from bot.model.pointers import key_in, segments, value_at

Json = dict[str, Any]


class Diverged(Exception):
    """The object is not what the plan was made for."""


def same(left: Any, right: Any) -> bool:
    """A field that is empty counts as absent, as the API server leaves it out. Inside a value, `false` counts."""
    return bool((_plain(left) or None) == (_plain(right) or None))


def holds(actual: Any, wanted: Any) -> bool:
    """Like `same`, but allowing for the defaults that the server adds."""
    if isinstance(wanted, dict) and isinstance(actual, dict):
        return all(holds(actual.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list | tuple) and isinstance(actual, list) and len(wanted) == len(actual):
        return all(map(holds, actual, wanted))
    return same(actual, wanted)


def json_patch(current: Json, changes: tuple[Change, ...]) -> list[Json]:
    """It carries the object's version, so it applies to exactly what was checked here or not at all."""
    document = copy.deepcopy(current)
    version = current["metadata"]["resourceVersion"]
    operations = [{"op": "replace", "path": "/metadata/resourceVersion", "value": version}]
    for change in changes:
        if not same(value_at(current, change.path), change.before):
            raise Diverged(f"{change.path} has been changed since")
        operations += _apply(document, change)
    return operations


def _apply(holder: Any, change: Change) -> list[Json]:
    path, pointer, value = segments(change.path), "", msgspec.to_builtins(change.after)
    for depth, segment in enumerate(path):
        key = key_in(holder, segment)
        if key is None:
            return [] if value is None else [_add(holder, pointer, path[depth:], value)]
        pointer += f"/{_escaped(str(key))}"
        if depth < len(path) - 1:
            holder = holder[key]
        elif value is None:
            del holder[key]
            return [{"op": "remove", "path": pointer}]
        else:
            holder[key] = copy.deepcopy(value)
    return [{"op": "replace", "path": pointer, "value": value}]


def _add(holder: Any, pointer: str, missing: tuple[str, ...], value: Any) -> Json:
    if any(segment.startswith("[") for segment in missing[:-1]) or not isinstance(holder, dict | list):
        raise Diverged(f"{pointer}/{missing[0]} is not there")
    for segment in reversed(missing[1:]):
        value = [value] if segment.startswith("[") else {segment: value}
    if isinstance(holder, list):
        holder.append(copy.deepcopy(value))
        return {"op": "add", "path": f"{pointer}/-", "value": value}
    holder[missing[0]] = copy.deepcopy(value)
    return {"op": "add", "path": f"{pointer}/{_escaped(missing[0])}", "value": value}


def _escaped(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")


def _plain(value: Any) -> Any:
    return without_nulls(msgspec.json.decode(msgspec.json.encode(value)))
