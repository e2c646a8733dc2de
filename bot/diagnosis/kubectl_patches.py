"""A step's changes as the smallest patch that `kubectl patch` takes, made without a look at the object."""

from collections.abc import Iterator
from typing import Any

from bot.model.plans import Step
from bot.model.pointers import by_key, escaped, identical, plain, segments
from bot.model.withholding import Path, concealed

Json = dict[str, Any]
Edit = tuple[Path, Any, Any]

_STRATEGIC_GROUPS = ("", "apps", "batch", "admissionregistration.k8s.io")
_MERGED_BY_NAME = ("containers", "initContainers", "env", "volumes", "imagePullSecrets", "webhooks")


class NoCommand(Exception):
    """Says why there is no safe one."""


class Withheld(NoCommand):
    def __init__(self) -> None:
        super().__init__("it would have to spell out values that are withheld here")


class _NeedsTheObject(NoCommand):
    def __init__(self) -> None:
        super().__init__("no single kubectl patch is sure to change just these items of a list")


def shown(path: Path, value: Any) -> Any:
    if not _may_be_shown(path, value):
        raise Withheld
    return value


def patch_for(step: Step) -> tuple[str, Any]:
    """The type and the patch. It is refused by an object that has taken the target's name since."""
    edits = [(segments(c.path), plain(c.before), plain(c.after)) for c in step.changes]
    by_name = any(part.startswith("[") for path, _, _ in edits for part in path)
    # Only a JSON patch can check old values. It cannot find an item by name, or make a parent.
    if not by_name and all(before is not None or _has_parent(path) for path, before, _ in edits):
        operations = [{"op": "test", "path": "/metadata/uid", "value": step.uid}]
        for path, before, after in edits:
            operations += _operations("".join(f"/{escaped(part)}" for part in path), path, before, after)
        return "json", operations
    if by_name and step.resource.group not in _STRATEGIC_GROUPS:
        raise _NeedsTheObject
    patch: Json = {"metadata": {"uid": step.uid}}
    for edit in edits:
        for path, before, after in _leaves(*edit, by_name):
            if by_name and isinstance(before, list) and after is not None:
                raise _NeedsTheObject  # the server might merge the two lists
            _place(patch, path, shown(path, after))
    return "strategic" if by_name else "merge", patch


def _has_parent(path: Path) -> bool:
    return len(path) > 1 and path[-2].isdecimal()


def _operations(pointer: str, path: Path, before: Any, after: Any) -> Iterator[Json]:
    if identical(before, after):
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _operations(f"{pointer}/{escaped(key)}", (*path, key), before.get(key), after.get(key))
    elif _keep_their_order(before, after):
        yield from _item_operations(pointer, path, by_key(before) or {}, by_key(after) or {})
    else:
        # A list of finalizers that has grown since must not be overwritten.
        if before is not None and not isinstance(before, dict) and _may_be_shown(path, before):
            yield {"op": "test", "path": pointer, "value": before}
        if after is None:
            yield {"op": "remove", "path": pointer}
        else:
            yield {"op": "add" if before is None else "replace", "path": pointer, "value": shown(path, after)}


def _item_operations(pointer: str, path: Path, old: Json, new: Json) -> Iterator[Json]:
    for position, (key, item) in reversed(list(enumerate(old.items()))):
        if not identical(item, new.get(key)):
            yield {"op": "test", "path": f"{pointer}/{position}/name", "value": item["name"]}
            yield from _operations(f"{pointer}/{position}", (*path, key), item, new.get(key))
    for position, (key, item) in enumerate(new.items()):
        if key not in old:
            yield {"op": "add", "path": f"{pointer}/{position}", "value": shown((*path, key), item)}


def _keep_their_order(before: Any, after: Any) -> bool:
    old, new = by_key(before), by_key(after)
    if not (isinstance(before, list) and isinstance(after, list) and old and new):
        return False
    return [key for key in old if key in new] == [key for key in new if key in old]


def _leaves(path: Path, before: Any, after: Any, by_name: bool) -> Iterator[Edit]:
    both_maps = isinstance(before, dict) and isinstance(after, dict)
    merged_lists = by_name and path[-1] in _MERGED_BY_NAME and _keep_their_order(before, after)
    if both_maps or merged_lists:
        old, new = by_key(before) or {}, by_key(after) or {}
        for key in old | new:
            yield from _leaves((*path, key), old.get(key), new.get(key), by_name)
    elif not identical(before, after):
        yield path, before, after


def _place(patch: Json, path: Path, value: Any) -> None:
    holder: Any = patch
    for segment, following in zip(path, (*path[1:], ""), strict=True):
        if segment.isdecimal():
            raise _NeedsTheObject
        if following.startswith("["):
            if segment not in _MERGED_BY_NAME or not following.startswith("[name="):
                raise _NeedsTheObject
            items, name = holder.setdefault(segment, []), following[6:-1]
            if not any(item["name"] == name for item in items):
                items.append({"name": name})
            holder = next(item for item in items if item["name"] == name)
        elif not segment.startswith("["):
            holder = holder.setdefault(segment, {} if following else value)
        elif not following:
            if value is not None:
                raise _NeedsTheObject  # the server would put a new item first, not last
            holder["$patch"] = "delete"


def _may_be_shown(path: Path, value: Any) -> bool:
    return identical(concealed(path, value), value)
