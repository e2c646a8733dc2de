"""Writes the settings' rules into the chart's values schema: `python -m bot.cli.chart_schema FILE`.

They are its `allOf`. The rest of the file describes what the templates read, and is written by hand.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from bot.settings.json_schema import Json, field_schema, section_of
from bot.settings.schema import Settings

_CREDENTIAL = {"pattern": "(?i)token|secret|password|key|header|auth", "not": {"pattern": "_file$"}}
_HAS_CREDENTIAL = {"not": {"propertyNames": {"not": _CREDENTIAL}}}
# What the templates refuse with a message that names the cure. Helm would never get to it if the schema did too.
_LEFT_TO_TEMPLATES: dict[tuple[str, ...], Json] = {
    ("slack", "channel"): {"const": ""},
    ("clusters",): {
        "contains": {"required": ["alertmanager"], "properties": {"alertmanager": _HAS_CREDENTIAL}}
    },
    ("notifiers",): {"contains": _HAS_CREDENTIAL},
    ("repositories",): {"contains": _HAS_CREDENTIAL},
    ("links",): {"contains": _HAS_CREDENTIAL},
}


def with_settings(schema: Json) -> Json:
    return {**schema, "allOf": list(_rules(Settings, ()))}


def _rules(section: type[BaseModel], path: tuple[str, ...]) -> Iterator[Json]:
    """One for each setting, since a variable in `extraEnv` can replace any one, whatever the values say of it."""
    keys: Json = {key: {} for key in section.model_fields}
    yield _at(path, {"type": ["object", "null"], "properties": keys, "additionalProperties": False})
    for key, field in section.model_fields.items():
        if inner := section_of(field):
            yield from _rules(inner, (*path, key))
            continue
        schema = field_schema(field)
        if left := _LEFT_TO_TEMPLATES.get((*path, key)):
            schema = {"if": {"type": schema["type"][0], **left}, "else": schema}
        rule: Json = {"properties": {key: schema}}
        if field.is_required():
            rule["required"] = [key]
        yield {"if": _overridden((*path, key)), "else": _at(path, rule)}


def _at(path: tuple[str, ...], rule: Json) -> Json:
    for key in reversed(("config", *path)):
        rule = {"properties": {key: rule}}
    return rule


def _overridden(path: tuple[str, ...]) -> Json:
    sections = [f"{'__'.join(path[:length])}$" for length in range(1, len(path))]
    names = "|".join([*sections, f"{'__'.join(path)}(__|$)"]).upper()
    variable = {"required": ["name"], "properties": {"name": {"pattern": f"(?i)^SVCAT_({names})"}}}
    return {"required": ["extraEnv"], "properties": {"extraEnv": {"contains": variable}}}


def _text(schema: Json) -> str:
    """Each generated rule takes one line, so that the part that people edit stays readable."""
    by_hand = json.dumps({key: value for key, value in schema.items() if key != "allOf"}, indent=2)
    rules = ",\n".join(f"    {json.dumps(rule)}" for rule in schema["allOf"])
    return by_hand.removesuffix("\n}") + f',\n  "allOf": [\n{rules}\n  ]\n}}\n'


if __name__ == "__main__":
    file = Path(sys.argv[1])
    file.write_text(_text(with_settings(json.loads(file.read_text()))))
