"""Keeps a cluster's text inert in a terminal and in Markdown."""

import re
from collections.abc import Iterable

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(
    r"[\\`*\[\]<>|&~#!$]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )"
)


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def markdown_text(text: str) -> str:
    """On one line. Trackers notify on `@name` even when it is escaped, hence the zero-width space."""
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split()))).replace("@", "@\u200b")


def markdown_block(lines: Iterable[str], language: str = "text") -> str:
    text = printable("\n".join(lines))
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}"
