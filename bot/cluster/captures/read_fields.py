"""Which fields of a kind the loaded playbooks read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from msgspec import inspect

from bot.model.kinds import Kind

Path = tuple[str, ...]  # keys only: a list's items share its path


@dataclass(frozen=True)
class ReadFields:
    paths: frozenset[Path] = frozenset()  # each is read with all that lies below it
    parents: frozenset[Path] = frozenset()

    def names(self, path: Path) -> bool:
        """A playbook asks for this very field, or for one inside it."""
        return path in self.paths or path in self.parents

    def covers(self, path: Path) -> bool:
        return any(path[:length] in self.paths for length in range(1, len(path) + 1))


@cache
def read_fields(kind: Kind[Any]) -> ReadFields:
    declared = _paths(inspect.type_info(kind.model), (), ())
    paths = frozenset({("apiVersion",), ("kind",), *declared, *kind.fields})
    return ReadFields(paths, frozenset(path[:length] for path in paths for length in range(len(path))))


def _paths(node: inspect.Type, path: Path, within: tuple[type, ...]) -> Iterator[Path]:
    if isinstance(node, inspect.StructType) and node.cls not in within:
        for field in node.fields:
            yield from _paths(field.type, (*path, field.encode_name), (*within, node.cls))
    elif isinstance(node, inspect.UnionType):
        for option in node.types:
            if not isinstance(option, inspect.NoneType):
                yield from _paths(option, path, within)
    elif isinstance(node, inspect.CollectionType):
        yield from _paths(node.item_type, path, within)
    else:
        yield path
