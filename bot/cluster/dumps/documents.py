"""Finds the YAML or JSON documents in a file as people save it: pasted or joined."""

import json
import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from bot.cluster.dumps import yaml_data
from bot.cluster.dumps.files import LimitExceeded, Unreadable

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# A shell prompt with or without its command, a code fence, or a remark of kubectl's, on a line of its own.
_NOT_DATA = re.compile(
    r"\n(?:(?:(?![\w.-]+: |[ \t\"#-])[^\n]{0,160}?)?[$%>❯#](?: ?(?:sudo )?(?:kubectl|oc|k|cat)\b[^\n]*| *)"
    r"(?<![:-] >)|(?:kubectl|oc) [^\n]*|```\w*|(?:Warning: |Error from server|No resources found|[EIW]\d{4} "
    r"|Cluster info dumped to |error: |Unable to connect to the server|The connection to the server )[^\n]*)"
    r"(?=\n|\Z)"
)
_FIRST_LINE = re.compile(
    r"""^[ \t]*(?:---|\{|\[\s*(?:[{\]]|\Z)|(?:- +)?["']?(?:apiVersion|kind|metadata|items|spec|status)["']?:)""",
    re.M,
)
_KEY_LINE = re.compile(r"\s*(?:- +)?[a-z]\w*:(?:\s|$)")
# These are most of a CRD and much of everything else, and next to nothing in them is read.
_BULK = re.compile(r"\n( +)(fieldsV1|openAPIV3Schema):(?:\n\1 [^\n]*|\n(?=\n))+")
_LIST_ITEM = re.compile(r"\n(?=\S)")
_JSON_KEY = re.compile(r'\{\s*"')
# All that follows the fault is an unfinished value, and at most what stood in for a prompt.
_LAST_LINE = re.compile(r"[^\n}]*(?:\s|---)*")
_JSON_SEPARATOR = re.compile(r"[\s,]*(?:---\s*)*")

_TOO_DEEP = f"it nests deeper than the limit of {yaml_data.DEEPEST} levels"


class BrokenOff(Unreadable):
    """A stream that ends in the middle of a document."""

    def __init__(self, whole: list[Any]) -> None:
        super().__init__("it is cut short")
        self.whole = whole


def as_text(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n").replace("\r", "\n")


def parse(text: str, *, pasted: bool = True) -> list[Any]:
    """`pasted` allows for a terminal's additions, which tools that write dumps do not make."""
    if pasted:
        text = _without_terminal(text)
    start = _JSON_SEPARATOR.match(text)
    with _explained():
        if start and text[start.end() : start.end() + 1] in ("{", "["):
            try:
                return _json_stream(text, start.end())
            except json.JSONDecodeError:
                pass  # flow-style YAML begins alike, and libyaml names the line just as well
        try:
            return _yaml_stream(text)
        except yaml.MarkedYAMLError as error:
            whole = text.rpartition("\n---")[0]
            if whole.strip() and error.problem_mark and error.problem_mark.line >= text.count("\n"):
                raise BrokenOff(_yaml_stream(whole)) from error
            raise


def parse_exactly(text: str) -> list[Any]:
    """For the bot's own YAML, of which nothing is to be left out or allowed for."""
    with _explained():
        return yaml_data.load_all(text)


def without_routine_events(text: str) -> str:
    """Most of a must-gather's YAML is Normal events that the cache would drop; this spares parsing them."""
    return "\n".join(
        item
        for item in _LIST_ITEM.split(text)
        if not item.endswith("\n  type: Normal") or "probe" in item or "NotTriggerScaleUp" in item
    )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except RecursionError as error:
        raise LimitExceeded(_TOO_DEEP) from error
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml's own limit, met while it looks ahead
            raise LimitExceeded(_TOO_DEEP) from error
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise Unreadable(f"{line}{error.problem}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise Unreadable(" ".join(str(error).split())) from error


def _without_terminal(text: str) -> str:
    # Lines are replaced, never removed, so that errors name the line as the user sees it.
    text = _NOT_DATA.sub(
        "\n---", "\n" + _COLOUR.sub("", text).replace("\ufeff", "").replace("\xa0", " ").rstrip("\x1a")
    )[1:]
    if first := _FIRST_LINE.search(text):
        above = text[: first.start()]
        if not any(_KEY_LINE.match(line) for line in above.splitlines()):
            text = "\n" * above.count("\n") + text[first.start() :]
    return textwrap.dedent(text) if text.lstrip("\n")[:1] in (" ", "\t") else text


def _json_stream(text: str, position: int) -> list[Any]:
    decoder = json.JSONDecoder()
    documents: list[Any] = []
    while position < len(text):
        try:
            document, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            if _LAST_LINE.fullmatch(text, error.pos) and error.lineno > 1 and _JSON_KEY.match(text, position):
                raise BrokenOff(documents) from error
            if documents and _JSON_KEY.match(text, position):
                raise Unreadable(f"line {error.lineno}: {error.msg}") from error
            raise
        documents.append(document)
        separator = _JSON_SEPARATOR.match(text, position)
        position = separator.end() if separator else position
    return documents


def _outline(bulk: re.Match[str]) -> str:
    """Which keys of the spec a manager owns stays, and whether any data, since they tell who made a change."""
    indent = bulk[1]
    spec = re.search(rf"\n{indent}  f:spec:((?:\n{indent}   [^\n]*)+)", bulk[0])
    keys = re.findall(rf"\n{indent}    (f:\w+):", spec[1]) if spec else []
    owned: dict[str, Any] = {"f:spec": {key: {} for key in keys}} if keys else {}
    owned |= {key: {".": {}} for key in re.findall(rf"\n{indent}  (f:data|f:binaryData):", bulk[0])}
    return f"\n{indent}{bulk[2]}: {json.dumps(owned)}"


def _yaml_stream(text: str) -> list[Any]:
    pruned, cuts = _BULK.subn(_outline, text)
    try:
        return yaml_data.load_all(pruned)
    except yaml.YAMLError:
        if not cuts:
            raise
        return yaml_data.load_all(text)
