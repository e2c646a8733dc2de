"""Keeps a cluster's text inert in a terminal, in Markdown and in a spreadsheet."""

import re

from bot.model.markup import markdown_block as markdown_block
from bot.model.markup import markdown_text as markdown_text
from bot.model.markup import printable as printable


def cell(value: object) -> str:
    """A leading apostrophe stops a spreadsheet from reading a formula, or rounding a hash made of digits."""
    text = printable("" if value is None else str(value))
    risky = (
        text.lstrip()[:1] in tuple("=+-@＝＋－＠")
        or text[:1] in ("\t", "\n")
        or re.fullmatch(r"\d+(e\d+)?", text)
    )
    return f"'{text}" if risky and isinstance(value, str) else text
