"""YAML as Kubernetes means it: JSON's types only, within limits, built straight from libyaml's events."""

import re
from typing import Any

import yaml
from yaml import events

from bot.cluster.dumps.files import LimitExceeded

DEEPEST = 100
MOST_ALIASED_NODES = 1_000_000

_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,18})(\.\d*[1-9])?")
_NO_KEY = object()


def load_all(text: str) -> list[Any]:
    parser: Any = yaml.CBaseLoader(text)
    next_event = parser.get_event
    documents: list[Any] = []
    anchors: dict[str, tuple[Any, int]] = {}
    stack: list[tuple[Any, Any, str | None, int]] = []
    holder: Any = documents
    key: Any = _NO_KEY
    nodes = aliased = 0
    value: Any
    while event := next_event():
        kind = type(event)
        nodes += 1
        if kind is events.ScalarEvent:
            value = event.value
            if event.implicit[0] and (key is not _NO_KEY or type(holder) is list):
                if value in _WORDS:
                    value = _WORDS[value]
                elif value[0] in "-0123456789" and (number := _NUMBER.fullmatch(value)):
                    value = float(value) if number[1] else int(value)
            if event.anchor:
                anchors[event.anchor] = value, 1
        elif kind is events.MappingStartEvent or kind is events.SequenceStartEvent:
            if len(stack) >= DEEPEST:
                raise LimitExceeded(f"its YAML nests deeper than the limit of {DEEPEST} levels")
            stack.append((holder, key, event.anchor, nodes))
            holder, key = {} if kind is events.MappingStartEvent else [], _NO_KEY
            continue
        elif kind is events.MappingEndEvent or kind is events.SequenceEndEvent:
            value = holder
            holder, key, anchor, first = stack.pop()
            if anchor:
                anchors[anchor] = value, nodes - first
        elif kind is events.AliasEvent:
            if event.anchor not in anchors:
                raise yaml.YAMLError(f"line {event.start_mark.line + 1}: undefined alias *{event.anchor}")
            value, size = anchors[event.anchor]
            nodes += size
            aliased += size
            if aliased > MOST_ALIASED_NODES:
                raise LimitExceeded(f"its YAML aliases expand past the limit of {MOST_ALIASED_NODES:,} nodes")
        else:
            continue

        if type(holder) is list:
            holder.append(value)
        elif key is _NO_KEY:
            key = str(value)
            if len(stack) == 1 and key in holder:
                # Outputs joined without `---`: a repeated top-level key begins the next object.
                documents.append(holder)
                holder = {}
        else:
            if key == "<<":
                _merge(holder, value)
            else:
                holder[key] = value
            key = _NO_KEY
    return documents


def _merge(holder: dict[str, Any], sources: Any) -> None:
    for source in sources if isinstance(sources, list) else [sources]:
        if isinstance(source, dict):
            holder.update({key: value for key, value in source.items() if key not in holder})
