"""Keeps commands, arguments, variables and headers out of what is shown: no pattern finds every password."""

import json
import re
from collections.abc import Iterator
from typing import Any

from bot.model.masking import MASK, SECRET_KEY, SECRET_NAME, mask

Path = tuple[str, ...]

# By a field's name, so that custom resources' `extraArgs` and `envVars` count too.
COMMAND = re.compile(r"(?:^|(?<=[a-z])(?=[A-Z]))(?i:commands?|cmd|args|arguments|flags|opts|scripts?)$")
VARIABLES = re.compile(r"(?:^|(?<=[a-z])(?=[A-Z]))(?i:envs?|environment|vars|variables|headers)$")
_WHOLE_OBJECT = "kubectl.kubernetes.io/last-applied-configuration"

_HOST = r"(?:[a-z\d](?:[a-z\d.-]{0,251}[a-z\d])?|\[[\da-f:]+\])"
# With an @ further on, what looks like a host could be a user or a part of a password.
_URL = re.compile(
    rf"(?:-[\w.-]+=)?[a-z][a-z\d+.:-]*://(?:[^/?#\s]*@)?({_HOST}(?::\d{{1,5}})?)(?:[/?;][^@\s]*)?", re.I
)
_ADDRESS_NAME = re.compile(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:host(?:name)?|addr(?:ess)?|server|endpoint|broker|url|port)[sS]?\]?$"
)
_ADDRESS = re.compile(rf"{_HOST}(?::\d{{1,5}})?")
_WORD = re.compile(r"""[^\s"'\\=,;]{6,}""")


def concealed(path: Path, value: Any) -> Any:
    """The value at that path as it may be shown: of the same shape, without what could be a credential."""
    if isinstance(value, dict | list | tuple):
        parts = [(key, concealed(below, item)) for key, below, item in _parts(path, value)]
        return dict(parts) if isinstance(value, dict) else [item for _, item in parts]
    if value is None or isinstance(value, bool):
        return value
    if path[-1] == "caBundle":
        return "(a certificate)"
    if _is_withheld(path, value):
        return _address_in(path, str(value))
    if path[-2:] == ("httpGet", "path") and isinstance(value, str) and "?" in value:
        return f"{mask(value.partition('?')[0])}?{MASK}"
    return mask(value) if isinstance(value, str) else value


def without_withheld(message: str, *documents: Any) -> str:
    """A message about these objects, such as a webhook's refusal, without what it quotes of their values."""
    values = {text for document in documents for text in _withheld_in(("",), document)}
    words = {word for text in values for word in _WORD.findall(text)}
    quoted = {form for text in values if len(text) > 2 for form in (text, json.dumps(text)[1:-1])}
    names = {name for document in documents for name in _names_in(document)}
    for text in sorted((quoted | words) - names, key=len, reverse=True):
        if text in message:
            message = re.sub(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])", MASK, message)
    # A message that was cut short can end in the first half of one.
    return re.sub(r"""[^\s"'\\=,;]+…$""", "…", message)


def _withheld_in(path: Path, value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for _, below, item in _parts(path, value):
            yield from _withheld_in(below, item)
    elif isinstance(value, str) and path[-1] != _WHOLE_OBJECT and concealed(path, value).startswith(MASK):
        yield value


def _names_in(value: Any) -> Iterator[str]:
    """Those of the object and its fields, which a refusal is made of. A script may use the same words."""
    if isinstance(value, dict):
        yield from value
        if isinstance(name := value.get("name"), str):
            yield from (name, *name.split("-"))
    if isinstance(value, dict | list | tuple):
        for _, _, item in _parts((), value):
            yield from _names_in(item)


def _parts(path: Path, value: Any) -> Iterator[tuple[Any, Path, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield key, (*path, str(key)), item
        return
    for number, item in enumerate(value):
        named = isinstance(item, dict) and "name" in item
        yield number, (*path, f"[name={item['name']}]" if named else str(number)), item


def _is_withheld(path: Path, value: Any) -> bool:
    if path[-1] == _WHOLE_OBJECT or any(COMMAND.search(part) for part in path):
        return True
    for depth, part in enumerate(path[:-1]):
        if VARIABLES.search(part):
            # A variable's name, and the place that its value comes from, are no secret.
            inside = path[depth + 2 :]
            return inside != ("name",) and "valueFrom" not in inside
    if path[-1] == "value" and len(path) > 1 and SECRET_NAME.search(path[-2]):
        return True
    return isinstance(value, str) and bool(SECRET_KEY.search(path[-1]))


def _address_in(path: Path, text: str) -> str:
    """Where a workload connects to is often the very fault."""
    if found := _URL.fullmatch(text):
        return f"{MASK} at {found[1]}"
    name = path[-2] if path[-1] == "value" and len(path) > 1 else path[-1]
    named_so = _ADDRESS_NAME.search(name) and not SECRET_NAME.search(name)
    return text if named_so and _ADDRESS.fullmatch(text) else MASK
