"""Turns a plan's changes into a JSON patch against the object as it is now."""

import copy
import re
from fractions import Fraction
from typing import Any

import msgspec

from bot.model.plans import Change
from bot.model.pointers import escaped, identical, key_in, plain, segments, value_at
from bot.model.refs import split_api_version

Json = dict[str, Any]

_FACTORS = {
    **{unit: Fraction(1000) ** power for power, unit in enumerate(("n", "u", "m", "", *"kMGTPE"), -3)},
    **{f"{unit}i": Fraction(1024) ** power for power, unit in enumerate("KMGTPE", 1)},
}
_QUANTITY = re.compile(
    rf"([+-]?(?:\d{{1,30}}\.?\d{{0,30}}|\.\d{{1,30}})(?:[eE][+-]?\d\d?)?)({'|'.join(_FACTORS)})"
)


class Diverged(Exception):
    """The object is not what the plan was made for."""


def same(left: Any, right: Any) -> bool:
    """Null is absent. `false`, 0 and an empty value are each something else."""
    return identical(plain(left), plain(right))


def holds(actual: Any, wanted: Any, *, zeros_dropped: bool = False) -> bool:
    """Like `same`, but allowing for the defaults that the server adds, and its way to write a quantity."""
    if isinstance(wanted, dict) and (isinstance(actual, dict) or (actual is None and zeros_dropped)):
        fields = actual or {}
        return all(holds(fields.get(k), value, zeros_dropped=zeros_dropped) for k, value in wanted.items())
    if isinstance(wanted, list | tuple) and isinstance(actual, list) and len(wanted) == len(actual):
        return all(holds(*pair, zeros_dropped=zeros_dropped) for pair in zip(actual, wanted, strict=True))
    if actual is None and zeros_dropped:
        return not wanted
    return same(actual, wanted) or _is_canonical_form(actual, wanted)


def drops_zeros(group: str, path: str) -> bool:
    """Kubernetes' own types leave out most fields that are `false`, 0 or empty. Custom resources keep them."""
    return "." not in group or group.endswith((".k8s.io", ".openshift.io")) or path.startswith("/metadata/")


def is_as_before(actual: Any, change: Change, *, zeros_dropped: bool) -> bool:
    """A playbook reads an absent field as its type's zero, and may call an empty one absent."""
    if actual is None:
        return change.before is None or (zeros_dropped and not change.before)
    return same(actual, change.before) or (change.before is None and actual in ("", [], {}))


def json_patch(current: Json, changes: tuple[Change, ...]) -> list[Json]:
    """It carries the object's version, so it applies to exactly what was checked here or not at all."""
    document = copy.deepcopy(current)
    version = current["metadata"]["resourceVersion"]
    operations = [{"op": "replace", "path": "/metadata/resourceVersion", "value": version}]
    group, _ = split_api_version(current.get("apiVersion", ""))
    for change in changes:
        actual = value_at(current, change.path)
        if not is_as_before(actual, change, zeros_dropped=drops_zeros(group, change.path)):
            raise Diverged(f"{change.path} has been changed since")
        operations += _apply(document, change)
    return operations


def _apply(holder: Any, change: Change) -> list[Json]:
    path, pointer, value = segments(change.path), "", msgspec.to_builtins(change.after)
    for depth, segment in enumerate(path):
        key = key_in(holder, segment)
        if key is None:
            return [] if value is None else [_add(holder, pointer, path[depth:], value)]
        pointer += f"/{escaped(str(key))}"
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
    return {"op": "add", "path": f"{pointer}/{escaped(missing[0])}", "value": value}


def _is_canonical_form(actual: Any, wanted: Any) -> bool:
    """The server stores 1024Mi as 1Gi and 0.5 as 500m, never with a point: version 1.10 is not 1.1."""
    stored = isinstance(actual, str) and "." not in actual and _QUANTITY.fullmatch(actual)
    given = _QUANTITY.fullmatch(str(wanted))
    if not stored or not given:
        return False
    return Fraction(stored[1]) * _FACTORS[stored[2]] == Fraction(given[1]) * _FACTORS[given[2]]
