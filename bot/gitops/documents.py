"""YAML and JSON as nodes that know their place in the text, and as plain data."""

from collections.abc import Iterator
from typing import Any

import yaml
from yaml.composer import Composer
from yaml.constructor import SafeConstructor
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.resolver import Resolver

from bot.gitops.edits import NoEdit

_MOST_NODES = 300_000  # aliases can multiply a small file
_DEEPEST = 100
_TYPED = tuple(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float"))


class Alias(yaml.Node):
    """Its value is the anchored node. PyYAML would give that node itself, with the anchor's marks."""


class _Composer(Composer, CParser, Resolver):
    """libyaml's speed, with the composer in Python, where deep nesting is an error and no crash."""

    def __init__(self, text: str) -> None:
        CParser.__init__(self, text)
        Composer.__init__(self)
        Resolver.__init__(self)

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        marks = event.start_mark, event.end_mark
        node = super().compose_node(parent, index)
        return Alias("", node, *marks) if isinstance(event, yaml.AliasEvent) else node


def nodes_of(text: str, file: str) -> list[yaml.Node]:
    """One for each document. Marks count from the start of `text`, which must have no byte-order mark."""
    composer, nodes = _Composer(text), []
    try:
        while composer.check_node():
            nodes.append(composer.get_node())
    except (yaml.YAMLError, RecursionError) as error:
        raise _unreadable(text, file) from error
    return [node for node in nodes if node]


def documents_of(text: str, file: str) -> list[Any]:
    allowance = iter(range(_MOST_NODES))
    try:
        return [_data(node, allowance, 0) for node in nodes_of(text, file)]
    except ValueError as error:
        raise _unreadable(text, file) from error


def _unreadable(text: str, file: str) -> NoEdit:
    return NoEdit(f"{file} is a template" if "{{" in text else f"{file} is not plain YAML or JSON")


def _data(node: yaml.Node, allowance: Iterator[int], depth: int) -> Any:
    if next(allowance, None) is None or depth > _DEEPEST:
        raise ValueError("too large")
    if isinstance(node, Alias):
        return _data(node.value, allowance, depth + 1)
    if isinstance(node, yaml.SequenceNode):
        return [_data(item, allowance, depth + 1) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        return SafeConstructor().construct_document(node) if node.tag in _TYPED else node.value
    if not all(isinstance(key, yaml.ScalarNode) for key, _ in node.value):
        raise ValueError("a key is not text")
    fields = {key.value: _data(value, allowance, depth + 1) for key, value in node.value}
    if len(fields) < len(node.value):
        raise ValueError("a key is given twice")
    merged = fields.pop("<<", [])
    for defaults in merged if isinstance(merged, list) else [merged]:
        fields = mapping(defaults) | fields
    return fields


def mapping(value: Any) -> dict[str, Any]:
    """A repository can hold anything where a mapping belongs."""
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def span(node: yaml.Node) -> tuple[int, int]:
    return node.start_mark.index, node.end_mark.index


def children(node: yaml.Node) -> dict[Any, tuple[yaml.Node, yaml.Node]]:
    """By key or position: the node with which each entry begins, and its value."""
    if isinstance(node, yaml.MappingNode):
        return {key.value: (key, value) for key, value in node.value}
    return (
        {n: (item, item) for n, item in enumerate(node.value)} if isinstance(node, yaml.SequenceNode) else {}
    )
