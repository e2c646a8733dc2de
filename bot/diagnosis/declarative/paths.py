"""Which fields an expression names, so that the cache keeps those and no others."""

import re
from collections.abc import Iterator

FieldPath = tuple[str, ...]

STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_STEP = re.compile(r"""\s*\.\s*\??(\w+)\b(?!\s*\()|\s*\[\??\s*["']([^"'\\]*)["']\s*\]""")
_ROOT = re.compile(rf"{STRING}|(?<![\w.])([A-Za-z_]\w*)\b|([)\]])")
_LOOP = re.compile(
    r"(?:\brelated\s*\.\s*\w+|[)\]])\s*\.\s*(?:all|exists|exists_one|filter|map|optMap|optFlatMap)\s*\(\s*(\w+)"
)
_SIGHT_TEST = re.compile(r"\bhas\s*\(\s*related\s*\.\s*\w+\s*\)|\brelated\s*(?:\.\s*\?|\[)")


def paths_from(source: str, variable: str) -> set[FieldPath]:
    """An empty path is a use of the variable itself."""
    return {tuple(_steps(source, found.end())) for found in _ROOT.finditer(source) if found[1] == variable}


def item_paths(source: str) -> set[FieldPath]:
    """What may be read of a related list's items: from a loop's variable, or after an index or a call."""
    variables = set(_LOOP.findall(source))
    starts = (found.end() for found in _ROOT.finditer(source) if found[2] or found[1] in variables)
    return {path for start in starts if (path := tuple(_steps(source, start)))}


def asks_what_is_seen(source: str) -> bool:
    return bool(_SIGHT_TEST.search(re.sub(STRING, "''", source)))


def _steps(source: str, position: int) -> Iterator[str]:
    while step := _STEP.match(source, position):
        yield step[1] or step[2]
        position = step.end()
