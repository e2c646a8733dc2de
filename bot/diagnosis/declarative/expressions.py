"""CEL, with its errors sorted: a missing field is no match, and anything else is the playbook's fault."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_optional, ext_strings

from bot.model.words import span

MISSING: Any = object()
_ABSENT = re.compile(r"key not found|no such key|no_such_field|index error", re.IGNORECASE)
_STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_STEP = re.compile(r"""\s*\.\s*\??(\w+)\b(?!\s*\()|\s*\[\??\s*["']([^"'\\]*)["']\s*\]""")
_NAME = re.compile(rf"{_STRING}|(?<![\w.])(object|now)\b")
_BRACE = re.compile(rf"{_STRING}|[{{}}]")


class Mistake(ValueError):
    """Found while loading."""


class Failure(Exception):
    """Found while running."""


@cache
def _environment() -> Any:
    variables = {"object": cel.Type.DYN, "now": cel.Type.TIMESTAMP}
    return cel.NewEnv(variables=variables, extensions=[ext_strings.ExtStrings(), ext_optional.ExtOptional()])


class Expression:
    def __init__(self, source: str) -> None:
        self.source = source.strip()
        try:
            self._program = _environment().compile(self.source)
        except RuntimeError as error:
            cause = re.sub(r"^.*?ERROR: <input>:\d+:\d+: ", "", str(error).splitlines()[0])
            raise Mistake(f"{cause}, in `{' '.join(self.source.split())}`") from None
        names = [found for found in _NAME.finditer(self.source) if found[1]]
        self.uses_now = any(found[1] == "now" for found in names)
        self.paths = {tuple(self._path(found.end())) for found in names if found[1] == "object"}

    @property
    def may_be_boolean(self) -> bool:
        return self._program.return_type() in (cel.Type.BOOL, cel.Type.DYN)

    def value(self, fields: Any, now: datetime | None = None) -> Any:
        try:
            result = self._program.eval(data={"object": fields, "now": now} if now else {"object": fields})
        except RuntimeError as error:
            raise Failure(f"`{self.source}`: {error}") from None
        # An error is returned, not raised, and as a value it is a non-empty string.
        if result.type() == cel.Type.ERROR:
            if _ABSENT.search(str(result.value())):
                return MISSING
            raise Failure(f"`{self.source}`: {result.value()}")
        return result.plain_value()

    def holds(self, fields: Any, now: datetime | None = None) -> bool:
        value = self.value(fields, now)
        if value is not MISSING and not isinstance(value, bool):
            raise Failure(f"`{self.source}` gives {type(value).__name__}, not true or false")
        return value is True

    def _path(self, position: int) -> Iterator[str]:
        while step := _STEP.match(self.source, position):
            yield step[1] or step[2]
            position = step.end()


class Template:
    """Text with `${…}` in it. `$${` is a literal `${`."""

    def __init__(self, text: str) -> None:
        self._parts: list[str | Expression] = []
        while (start := text.find("${")) >= 0:
            if text[start - 1 : start] == "$" and start:
                self._parts.append(text[:start] + "{")
                text = text[start + 2 :]
                continue
            end = _closing_brace(text, start + 2)
            self._parts += filter(None, [text[:start], Expression(text[start + 2 : end])])
            text = text[end + 1 :]
        self._parts += [text] if text else []

    @property
    def expressions(self) -> list[Expression]:
        return [part for part in self._parts if isinstance(part, Expression)]

    def text(self, fields: Any, now: datetime | None, unknown: str | None = "(unknown)") -> str:
        """With `unknown` unset, a missing field makes the whole text empty."""
        values = [part if isinstance(part, str) else part.value(fields, now) for part in self._parts]
        if unknown is None and any(value is MISSING for value in values):
            return ""
        return "".join(str(unknown) if value is MISSING else _as_text(value) for value in values).strip()

    def value(self, fields: Any, now: datetime | None) -> Any:
        """A lone expression keeps its type."""
        if len(self._parts) == 1 and isinstance(self._parts[0], Expression):
            value = self._parts[0].value(fields, now)
            return _as_text(value) if isinstance(value, datetime | timedelta | bytes) else value
        return self.text(fields, now, None) or (MISSING if self.expressions else "")


def _closing_brace(text: str, position: int) -> int:
    depth = 1
    for found in _BRACE.finditer(text, position):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if not depth:
            return found.start()
    raise Mistake(f"the ${{ in {text!r} is never closed")


def _as_text(value: Any) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    if isinstance(value, timedelta):
        return span(value)
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    return value if isinstance(value, str) else json.dumps(value, default=str)
