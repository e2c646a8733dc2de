"""Makes the writes in a file's text, and a diff of them that is safe to show."""

import yaml

from bot.gitops.documents import children, documents_of, nodes_of, span
from bot.gitops.edits import NoEdit
from bot.gitops.files import BOM
from bot.gitops.places import Write
from bot.gitops.spelling import block, inline, is_nested
from bot.gitops.splicing import Splice, splice
from bot.gitops.traced import Place
from bot.model.masking import mask
from bot.model.withholding import concealed


def rewritten(original: str, writes: list[Write]) -> tuple[str, tuple[str, ...]]:
    unedited = text = original.removeprefix(BOM)
    hunks = []
    for write in sorted(writes, key=_order, reverse=True):
        line = _line_of(unedited, write)
        start, end, made = _spliced(text, write)
        if "$imagepolicy" in text[start + made.end :].partition("\n")[0]:
            raise NoEdit(f"Flux's image automation writes that line of {write.place.file}, and would undo it")
        hunks.append((line, [mask(f"@@ line {line}: {write.field}"), *_diff_lines(made, write)]))
        text = text[:start] + made.applied(text[start:end]) + text[end:]
    return BOM * original.startswith(BOM) + text, tuple(each for _, hunk in sorted(hunks) for each in hunk)


def _spliced(text: str, write: Write) -> tuple[int, int, Splice]:
    place = write.place
    start, end = _region(text, place)
    return start, end, splice(text[start:end], place.file, place.document, place.path, write.value)


def _line_of(text: str, write: Write) -> int:
    start, _, made = _spliced(text, write)
    return text.count("\n", 0, start + made.at) + 1


def _order(write: Write) -> tuple[bool, list[str]]:
    """Reversed, removals come last and from the end of each list, so that no position shifts under a write."""
    return write.value is not None, [segment.zfill(9) for segment in write.place.path if write.value is None]


def _region(text: str, place: Place) -> tuple[int, int]:
    """The lines of an inline patch are YAML themselves, only indented."""
    if not place.inline_at:
        return 0, len(text)
    node = nodes_of(text, place.file)[0]
    for segment in place.inline_at:
        entry = children(node).get(int(segment) if segment.isdecimal() else segment)
        node = entry[1] if entry else node
    start, end = span(node)
    if isinstance(node, yaml.ScalarNode) and text[start] == "|":
        start = text.index("\n", start) + 1
        if "---" not in node.value.split() and documents_of(text[start:end], place.file):
            return start, end
    raise NoEdit(f"the patch in {place.file} is not a literal block with one document")


def _diff_lines(made: Splice, write: Write) -> list[str]:
    """Made from the values, since a comment or a neighbour on the same line may hold a credential."""
    lines, path = [], write.field.path
    for sign, value in (("-", made.old), ("+", made.new)):
        if value is None:
            continue
        shown = concealed(path[: len(path) - made.depth_above] or path, value)
        if is_nested(shown):
            entry = block([shown] if isinstance(made.key, int) else {made.key: shown})
        elif isinstance(made.key, int):
            entry = [f"- {inline(shown, made.quote)}"]
        else:
            entry = [f"{inline(made.key)}: {inline(shown, made.quote)}"]
        lines += [f"{sign}{' ' * made.column}{line}" for line in entry]
    return lines
