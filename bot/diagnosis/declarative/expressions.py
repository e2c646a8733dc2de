"""CEL, with its errors sorted: a missing field is no match, and anything else is the playbook's fault."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_optional, ext_strings

from bot.diagnosis.declarative.paths import STRING, paths_from
from bot.diagnosis.failures import Explained
from bot.model.words import span

MISSING: Any = object()
Scope = Mapping[str, Any]  # `object`, `related` and, where it may be used, `now`
_ABSENT = re.compile(r"key not found|no such key|no_such_field|index error", re.IGNORECASE)
_FIELD_OF_NULL = re.compile(r"SELECT to non-message|null_type")
_OWN_RELATED = re.compile(r"\(\s*related\s*,")  # a loop's variable of that name
_BRACE = re.compile(rf"{STRING}|[{{}}]")


class Mistake(ValueError):
    """Found while loading."""


class Failure(Explained):
    """Found while running."""


@cache
def _environment() -> Any:
    variables = {"object": cel.Type.DYN, "related": cel.Type.DYN, "now": cel.Type.TIMESTAMP}
    return cel.NewEnv(variables=variables, extensions=[ext_strings.ExtStrings(), ext_optional.ExtOptional()])


class Expression:
    def __init__(self, source: str) -> None:
        self.source = source.strip()
        try:
            self._program = _environment().compile(self.source)
        except RuntimeError as error:
            cause = re.sub(r"^.*?ERROR: <input>:\d+:\d+: ", "", str(error).splitlines()[0])
            raise Mistake(f"{cause}, in `{' '.join(self.source.split())}`") from None
        self.uses_now = bool(paths_from(self.source, "now"))
        self.paths = paths_from(self.source, "object")
        # Each begins with a lookup's name.
        self.related_paths = set() if _OWN_RELATED.search(self.source) else paths_from(self.source, "related")

    @property
    def may_be_boolean(self) -> bool:
        return self._program.return_type() in (cel.Type.BOOL, cel.Type.DYN)

    def value(self, scope: Scope) -> Any:
        try:
            result = self._program.eval(data=scope)
        except (RuntimeError, ValueError, OverflowError) as error:
            raise Failure(f"`{self.source}`: {error}") from None
        # An error is returned, not raised, and as a value it is a non-empty string.
        if result.type() == cel.Type.ERROR:
            problem = str(result.value())
            if _ABSENT.search(problem) or (self.related_paths and _FIELD_OF_NULL.search(problem)):
                return MISSING
            raise Failure(f"`{self.source}`: {result.value()}")
        return result.plain_value()

    def holds(self, scope: Scope) -> bool:
        value = self.value(scope)
        if value is not MISSING and not isinstance(value, bool):
            raise Failure(f"`{self.source}` gives {type(value).__name__}, not true or false")
        return value is True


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

    def text(
        self, scope: Scope, unknown: str | None = "(unknown)", failed: Callable[[Failure], None] | None = None
    ) -> str:
        """With `unknown` unset, a missing field makes the whole text empty. With `failed`, a failure is one."""

        def value_of(expression: Expression) -> Any:
            try:
                return expression.value(scope)
            except Failure as failure:
                if failed is None:
                    raise
                failed(failure)
                return MISSING

        values = [part if isinstance(part, str) else value_of(part) for part in self._parts]
        if unknown is None and any(value is MISSING for value in values):
            return ""
        return "".join(str(unknown) if value is MISSING else _as_text(value) for value in values).strip()

    def value(self, scope: Scope) -> Any:
        """A lone expression keeps its type."""
        if len(self._parts) == 1 and isinstance(self._parts[0], Expression):
            value = self._parts[0].value(scope)
            return _as_text(value) if isinstance(value, datetime | timedelta | bytes) else value
        return self.text(scope, None) or (MISSING if self.expressions else "")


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
