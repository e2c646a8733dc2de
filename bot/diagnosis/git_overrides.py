"""What an Application's or Kustomization's own settings may change in an object, and who else is near."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from bot.model.managers import Neighbour
from bot.model.objects.sources import InlinePatch
from bot.model.pointers import by_key, escaped
from bot.model.refs import Ref

_EVERYTHING = ""
_MOST_FIELDS = 200
_MOST_NEIGHBOURS = 50  # overlays are also found in the repository itself


def patched_fields(patches: Iterable[InlinePatch], ref: Ref) -> Iterator[str]:
    """When in doubt, a patch counts as one for the object."""
    for patch in patches:
        if patch.target and not _may_name(patch.target.kind, patch.target.name, ref):
            continue
        try:
            for document in yaml.load_all(patch.patch, yaml.BaseLoader):
                yield from _fields_of(document, patch.target is not None, ref)
        except (yaml.YAMLError, RecursionError, LookupError, TypeError):
            yield _EVERYTHING


def _fields_of(patch: Any, targeted: bool, ref: Ref) -> list[str]:
    if isinstance(patch, list):
        return [str(operation["path"]) for operation in patch if operation["op"] != "test"]
    if not targeted and not _may_name(patch["kind"], patch["metadata"]["name"], ref):
        return []
    fields = [pointer for _, pointer in zip(range(_MOST_FIELDS), _leaves("", patch), strict=False)]
    return fields if len(fields) < _MOST_FIELDS else [_EVERYTHING]


def _leaves(pointer: str, value: Any) -> Iterator[str]:
    parts = by_key(value)
    if not parts or "$patch" in parts:
        yield pointer
        return
    for key, item in parts.items():
        yield from _leaves(f"{pointer}/{escaped(key)}", item)


def _may_name(kind: str, name: str, ref: Ref) -> bool:
    """Either may be a pattern, and the name may since have gained a prefix or suffix."""
    other_kind = re.fullmatch(r"\w+", kind) and kind != ref.kind
    other_name = re.fullmatch(r"[\w-]+", name) and name not in ref.name
    return not (other_kind or other_name)


def marked_fields(labels: Iterable[str], annotations: Iterable[str], *holders: str) -> Iterator[str]:
    for sort, keys in (("labels", labels), ("annotations", annotations)):
        yield from (f"{holder}/{sort}/{escaped(key)}" for key in keys for holder in holders)


def folder(*parts: str) -> str:
    """From the repository's root."""
    return posixpath.normpath("/".join(parts).lstrip("/"))


def repository_key(url: str) -> str:
    """The same over HTTPS and SSH."""
    address = url.lower().rpartition("://")[2].removeprefix("git@").rstrip("/").removesuffix(".git")
    return re.sub(r":(\d+/)?", "/", address, count=1)


def nearest(neighbours: Iterable[Neighbour], path: str) -> tuple[Neighbour, ...]:
    def distance(each: Neighbour) -> tuple[bool, int]:
        above = each.path == "." or f"{path}/".startswith(f"{each.path}/")
        return not above, -len(posixpath.commonprefix([each.path, path]))

    return tuple(sorted(neighbours, key=distance)[:_MOST_NEIGHBOURS])
