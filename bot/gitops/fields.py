"""A step's changes as single fields, and how a file's value compares with the cluster's."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bot.gitops.edits import NoEdit
from bot.gitops.traced import Path
from bot.model.plans import Step
from bot.model.pointers import by_key, identical, plain, segments
from bot.model.quantities import in_bytes

_HOLD_QUANTITIES = {"limits", "requests", "hard", "sizeLimit"}
# What the API server fills in. Any other value that the files lack was set by someone else.
_DEFAULTS: dict[str, tuple[Any, ...]] = {
    "timeoutSeconds": (1,),
    "periodSeconds": (10,),
    "successThreshold": (1,),
    "failureThreshold": (3,),
    "scheme": ("HTTP",),
    "path": ("/",),
    "protocol": ("TCP",),
    "replicas": (1,),
    "terminationGracePeriodSeconds": (30,),
    "progressDeadlineSeconds": (600,),
    "imagePullPolicy": ("IfNotPresent", "Always"),
    "failurePolicy": ("Fail",),
}


class Field(NamedTuple):
    path: Path
    before: Any
    after: Any

    def __str__(self) -> str:
        short = self.path[3:] if self.path[:3] == ("spec", "template", "spec") else self.path
        return "".join(f"[{each[6:]}" if each.startswith("[name=") else f".{each}" for each in short).lstrip(
            "."
        )

    @property
    def may_be_unwritten(self) -> bool:
        if "webhooks" in self.path and self.path[-1] == "timeoutSeconds":
            return self.before in (None, 10)
        return not self.before or self.before in _DEFAULTS.get(self.path[-1], ())


def fields_of(step: Step) -> list[Field]:
    found: list[Field] = []
    for change in step.changes:
        found += differing(segments(change.path), plain(change.before), plain(change.after))
    return found


def differing(path: Path, before: Any, after: Any) -> Iterator[Field]:
    if identical(before, after):
        return
    old, new = by_key(before), by_key(after)
    if old is not None and new is not None and (old or new):
        _refuse_reordering(path, old, new)
        for key in old | new:
            yield from differing((*path, key), old.get(key), new.get(key))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for number, pair in enumerate(zip(before, after, strict=True)):
            yield from differing((*path, str(number)), *pair)
    else:
        yield Field(path, before, after)


def _refuse_reordering(path: Path, old: dict[str, Any], new: dict[str, Any]) -> None:
    """New items go to the end of a list."""
    matters = path[-1:] == ("initContainers",) or (path[-1:] == ("env",) and "$(" in str(new))
    if matters and [key for key in old | new if key in new] != list(new):
        raise NoEdit(f"the change puts {path[-1]} in another order")


def agrees(path: Path, written: Any, live: Any) -> bool:
    """The cluster's value may have defaults filled in, and spell a quantity in another way."""
    if isinstance(written, dict) and isinstance(live, dict):
        return all(agrees((*path, key), value, live.get(key)) for key, value in written.items())
    if isinstance(written, list) and isinstance(live, list) and len(written) == len(live):
        return all(agrees(path, *pair) for pair in zip(written, live, strict=True))
    if live is None:
        return not written
    if _HOLD_QUANTITIES.intersection(path) and (amount := in_bytes(written)) is not None:
        return round(amount * 1000) == round((in_bytes(live) or 0) * 1000)
    return identical(written, live)


def overlap(one: Path, other: Path) -> bool:
    """Whether one may lie within the other. A position in a list may be that of any item."""
    return all(
        left == right or (_is_item(left) and _is_item(right) and not left[0] == right[0] == "[")
        for left, right in zip(one, other, strict=False)
    )


def _is_item(segment: str) -> bool:
    return segment.isdecimal() or segment == "-" or segment.startswith("[")
