"""Values as YAML text."""

import json
import re
from typing import Any

import yaml

_PLAIN = re.compile(r"(?:--?)?[\w/][\w./@=+-]*(?::[\w./@=+-]+)*", re.ASCII)
# Text to PyYAML, but not to every parser that Kubernetes' tools use.
_MISREAD = re.compile(r"(?i)[yn]|-?[\d_.]+e[+-]?\d+|-?0o?[\d_]+")


def inline(value: Any, quote: str = "") -> str:
    """On one line, in those quotes if it is text. With double quotes it is JSON."""
    if isinstance(value, str) and quote == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, str) and not quote and _is_plain(value):
        return value
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(k, quote)}: {inline(v, quote)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(inline(item, quote) for item in value) + "]"
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def block(value: Any) -> list[str]:
    if not is_nested(value):
        return [inline(value)]
    lines = []
    if isinstance(value, list):
        for first, *rest in map(block, value):
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
        return lines
    for key, item in value.items():
        if is_nested(item):
            lines += [f"{inline(key)}:", *(f"  {line}" for line in block(item))]
        else:
            lines.append(f"{inline(key)}: {inline(item)}")
    return lines


def is_nested(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _is_plain(text: str) -> bool:
    tag = yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
    return bool(_PLAIN.fullmatch(text) and tag.endswith(":str") and not _MISREAD.fullmatch(text))
