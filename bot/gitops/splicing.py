"""Sets, adds or removes one field in YAML or JSON text, and leaves every other byte."""

import re
from dataclasses import dataclass, replace
from typing import Any

import yaml

from bot.gitops.documents import Alias, children, documents_of, nodes_of, span
from bot.gitops.edits import NoEdit
from bot.gitops.spelling import block, inline, is_nested
from bot.model.pointers import identical, key_in

Path = tuple[str, ...]
_LINE_END = re.compile(r"\r?\n|\Z")


@dataclass(frozen=True)
class Splice:
    start: int
    end: int
    text: str
    # What a diff needs: the entry's key (a number in a list), its values, and where it begins.
    key: str | int
    old: Any
    new: Any
    at: int
    column: int
    quote: str = ""
    depth_above: int = 0  # how far the entry lies above the field, where parents were added or emptied

    def applied(self, text: str) -> str:
        return text[: self.start] + self.text + text[self.end :]


def splice(text: str, file: str, document: int, path: Path, value: Any) -> Splice:
    """`None` removes the field. The result is parsed, and must differ in that field alone."""
    wanted = documents_of(text, file)
    node, holder = nodes_of(text, file)[document], wanted[document]
    while True:
        _refuse_shared(text, file, node)
        key: Any = path[0] if isinstance(holder, dict) and path[0] in holder else key_in(holder, path[0])
        depth_above = len(path) - 1
        if key is None or len(path) == 1 or holder[key] is None:
            break
        if value is None and len(path) == 2 and is_nested(holder[key]) and len(holder[key]) == 1:
            path, value = path[:1], type(holder[key])()  # block style cannot spell what is empty
            break
        node, holder, path = children(node)[key][1], holder[key], path[1:]
    if not isinstance(holder, dict | list):
        raise NoEdit(f"{file} has a single value where the field belongs")
    for segment in reversed(path[1:]):
        value = [value] if segment.startswith("[") else {segment: value}
    if key is None:
        key = path[0] if isinstance(holder, dict) else len(holder)
        made = _added(text, node, key, value)
        if isinstance(holder, list):
            holder.append(None)
        holder[key] = value
    elif value is None:
        made = _removed(text, node, key, holder.pop(key))
    else:
        _refuse_shared(text, file, children(node)[key][1])
        made = _replaced(text, node, key, holder[key], value)
        holder[key] = value
    if not _reads_as(made.applied(text), wanted):
        raise NoEdit(f"the way {file} is written lets no edit change that field alone")
    return replace(made, depth_above=depth_above)


def _reads_as(text: str, wanted: list[Any]) -> bool:
    try:
        return identical(documents_of(text, ""), wanted)
    except NoEdit:
        return False


def _refuse_shared(text: str, file: str, node: yaml.Node) -> None:
    start, end = span(node)
    if isinstance(node, Alias) or "<<" in children(node) or text[start:end].startswith(("&", "!")):
        raise NoEdit(f"{file} holds the field under a YAML anchor, alias or tag")


def _replaced(text: str, parent: yaml.Node, key: Any, old: Any, value: Any) -> Splice:
    first, node = children(parent)[key]
    start, end = span(node)[0], _content_end(text, node)
    quote = text[start] if text[start:end].startswith(("'", '"')) else ""
    quote = '"' if _is_json(text) else quote
    column = _entry_column(text, parent, first)
    if _is_flow(parent) or _is_flow(node) or not (is_nested(old) or is_nested(value)):
        new = inline(value, quote) if start < end else f" {inline(value, quote)}"
    else:
        start = _entry_start(text, parent, first)
        new = _indented(text, column, key, value).lstrip()
    return Splice(start, end, new, key, old, value, span(first)[0], column, quote)


def _added(text: str, parent: yaml.Node, key: Any, value: Any) -> Splice:
    entries = list(children(parent).values())
    if not _is_flow(parent):
        column = _entry_column(text, parent, entries[0][0])
        end = _line_end(text, _content_end(text, parent))
        return Splice(end, end, _indented(text, column, key, value), key, None, value, end + 2, column)
    quote = '"' if _is_json(text) else ""
    new = inline(value, quote) if isinstance(key, int) else f"{inline(key, quote)}: {inline(value, quote)}"
    end, column = span(parent)[0] + 1, 0
    if entries:
        first, last = entries[-1]
        lead = text[_line_start(text, span(first)[0]) : span(first)[0]]
        new = f", {new}" if lead.strip() else f",{_newline(text)}{lead}{new}"
        end, column = span(last)[1], 0 if lead.strip() else len(lead)
    return Splice(end, end, new, key, None, value, end, column, quote)


def _removed(text: str, parent: yaml.Node, key: Any, old: Any) -> Splice:
    entries = children(parent)
    position, ordered = list(entries).index(key), list(entries.values())
    first, node = entries[key]
    start, end = _entry_start(text, parent, first), _content_end(text, node)
    if _is_flow(parent) and position:
        start = span(ordered[position - 1][1])[1]
    elif _is_flow(parent) or text[_line_start(text, start) : start].strip():
        end = _entry_start(text, parent, ordered[1][0]) if len(ordered) > 1 else end
    else:
        start, end = _line_start(text, start), text.find("\n", end) + 1 or len(text)
    return Splice(start, end, "", key, old, None, span(first)[0], _entry_column(text, parent, first))


def _indented(text: str, column: int, key: Any, value: Any) -> str:
    lines = block([value] if isinstance(key, int) else {key: value})
    return "".join(f"{_newline(text)}{' ' * column}{line}" for line in lines)


def _content_end(text: str, node: yaml.Node) -> int:
    """A block's own end mark lies after the comments and blank lines that follow it."""
    while not _is_flow(node) and (entries := children(node)):
        node = list(entries.values())[-1][1]
    start, end = span(node)
    return start + len(text[start:end].rstrip(" \r\n"))


def _entry_start(text: str, parent: yaml.Node, first: yaml.Node) -> int:
    start = span(first)[0]
    dashed = isinstance(parent, yaml.SequenceNode) and not _is_flow(parent)
    return text.rfind("-", 0, start) if dashed else start


def _entry_column(text: str, parent: yaml.Node, first: yaml.Node) -> int:
    start = _entry_start(text, parent, first)
    lead = text[_line_start(text, start) : start]
    return 0 if _is_flow(parent) and lead.strip() else len(lead)


def _is_flow(node: yaml.Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and bool(node.flow_style)


def _is_json(text: str) -> bool:
    return bool(re.match(r'[\s\[]*\{\s*"', text))


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _line_end(text: str, position: int) -> int:
    return next(_LINE_END.finditer(text, position)).start()
