"""Reads JSON that Go takes and msgspec refuses, so that one object costs no list or watch."""

import math
import re
from typing import TypeVar

import msgspec

T = TypeVar("T")

REFUSED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_DEEPEST = 100
_LONGEST_NUMBER = 100
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]|-?\d[\d.eE+-]*+', re.S)
_ESCAPE = re.compile(r"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.", re.I)


def decode(decoder: msgspec.json.Decoder[T], data: bytes) -> T:
    """For what holds objects: a page of a list, or an event of a watch."""
    try:
        return decoder.decode(data)
    except REFUSED:
        return decoder.decode(mended(data))


def mended(data: bytes) -> bytes:
    """Broken characters are replaced. Numbers beyond a float, and what is nested too deeply, become null."""
    text = _ESCAPE.sub(lambda found: "\ufffd" if found[1] else found[0], data.decode(errors="replace"))
    kept, position, depth = [], 0, 0
    for found in _TOKEN.finditer(text):
        token = found[0]
        if token in "[{":
            depth += 1
            if depth == _DEEPEST:
                kept += [text[position : found.start()], "null"]
        elif token in "]}":
            if depth == _DEEPEST:
                position = found.end()
            depth -= 1
        elif depth < _DEEPEST and token[0] != '"' and _is_out_of_range(token):
            kept += [text[position : found.start()], "null"]
            position = found.end()
    return "".join([*kept, text[position:] if depth < _DEEPEST else ""]).encode()


def _is_out_of_range(number: str) -> bool:
    try:
        return len(number) > _LONGEST_NUMBER or math.isinf(float(number))
    except ValueError:
        return False  # no JSON at all, which the decoder will say
