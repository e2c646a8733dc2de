"""The settings as JSON Schema, for Helm. It never refuses what the bot accepts.

Pydantic's own schema describes a value after conversion, so it would refuse `hold: 5m` or one string for a list.
Alternatives are a list in `type`, not `anyOf`, so that Helm reports one error for one mistake.
"""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator
from pydantic.fields import FieldInfo

from bot.model.words import DURATION
from bot.settings.alertmanager import by_name
from bot.settings.schema import Approver
from bot.settings.values import Shaped, SlackId, as_list

Json = dict[str, Any]

_START, _END = r"^\s*(?:", r")\s*$"
_BOUNDS = {"ge": "minimum", "le": "maximum"}
_LENGTHS = {
    "string": {"min_length": "minLength", "max_length": "maxLength"},
    "array": {"min_length": "minItems", "max_length": "maxItems"},
}


def field_schema(field: FieldInfo) -> Json:
    schema = _schema(field.annotation, field.metadata)
    return schema if field.is_required() else _or_blank(schema)


def section_of(field: FieldInfo) -> type[BaseModel] | None:
    choices = _choices(field.annotation)
    return choices[0] if len(choices) == 1 and _is_section(choices[0]) else None


def _choices(annotation: Any) -> list[Any]:
    is_union = get_origin(annotation) in (Union, UnionType)
    return [each for each in get_args(annotation) if each is not NoneType] if is_union else [annotation]


def _is_section(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def _schema(annotation: Any, notes: Sequence[Any] = ()) -> Json:
    choices = _choices(annotation)
    if len(choices) > 1:
        return _one_of(
            choices, next(str(note.discriminator) for note in notes if isinstance(note, FieldInfo))
        )
    if get_origin(choices[0]) is Annotated:
        inner, *own = get_args(choices[0])
        return _schema(inner, [*own, *notes])
    schema = _plain(choices[0])
    for note in notes:
        schema = _with_note(schema, note, choices[0])
    return schema


def _plain(annotation: Any) -> Json:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is list:
        return {"type": ["array"], "items": _schema(arguments[0])}
    if origin is dict:
        return {"type": ["object"], "additionalProperties": _or_blank(_schema(arguments[1]))}
    if origin is Literal:
        return {"type": ["string"], "enum": list(arguments)}
    if _is_section(annotation):
        return _section(annotation)
    # Go's patterns cannot look ahead, and a unit's next letter could match nothing anyway.
    duration = DURATION.pattern.replace("(?![a-z])", "")
    scalars: dict[type, Json] = {
        str: {"type": ["string", "number"]},
        Path: {"type": ["string"]},
        int: {"type": ["integer", "string"], "pattern": _whole(r"\+?[\d_]+(\.0*)?")},
        bool: {
            "type": ["boolean", "string", "integer"],
            "pattern": _whole("(?i:true|false|yes|no|on|off|[tfyn01])"),
            "minimum": 0,
            "maximum": 1,
        },
        timedelta: {
            "type": ["string", "number"],
            "pattern": _whole(rf"\d+(\.\d+)?|(?i:{duration})"),
            "minimum": 0,
        },
    }
    return scalars[annotation]


def _section(section: type[BaseModel]) -> Json:
    schema = {
        "type": ["object"],
        "properties": {key: field_schema(field) for key, field in section.model_fields.items()},
        "additionalProperties": False,
    }
    if required := [key for key, field in section.model_fields.items() if field.is_required()]:
        schema["required"] = required
    return (
        _also(schema, "string") | {"pattern": _schema(SlackId)["pattern"]} if section is Approver else schema
    )


def _one_of(sections: list[type[BaseModel]], key: str) -> Json:
    by_tag = {get_args(section.model_fields[key].annotation)[0]: section for section in sections}
    return {
        "type": ["object"],
        "required": [key],
        "properties": {key: {"enum": list(by_tag)}},
        "allOf": [
            {"if": {"required": [key], "properties": {key: {"const": tag}}}, "then": _section(section)}
            for tag, section in by_tag.items()
        ],
    }


def _with_note(schema: Json, note: Any, annotation: Any) -> Json:
    """`note` is a validator or a constraint."""
    if isinstance(note, AfterValidator):
        return schema | {"pattern": _whole(note.func.pattern)} if isinstance(note.func, Shaped) else schema
    if isinstance(note, BeforeValidator):
        if note.func is as_list:
            return _or_one(schema)
        if note.func is by_name:
            return _also(schema, "string")
        if annotation is not timedelta:
            raise NotImplementedError(
                f"Describe here what {note.func} accepts, or the chart would refuse it."
            )
        return schema
    if pattern := getattr(note, "pattern", None):
        return schema | {"pattern": _for_go(pattern)}
    limits = {
        keyword: getattr(note, name)
        for name, keyword in (_BOUNDS | _LENGTHS.get(schema["type"][0], {})).items()
        if hasattr(note, name)
    }
    return schema | {
        keyword: limit.total_seconds() if isinstance(limit, timedelta) else limit
        for keyword, limit in limits.items()
    }


def _or_one(schema: Json) -> Json:
    """What `as_list` takes: also one item, items between commas, or JSON."""
    item = schema["items"]
    one = {key: item[key] for key in ("properties", "additionalProperties", "required") if key in item}
    if shape := "|".join(item.get("enum", ())) or item.get("pattern", "").removeprefix(_START).removesuffix(
        _END
    ):
        one["pattern"] = rf"^\s*\[|^(\s*({shape})?\s*(,|$))*$"
    return _also(schema, "string", *(each for each in ("number", "object") if each in item["type"])) | one


def _or_blank(schema: Json) -> Json:
    """A key with nothing after it is as good as absent."""
    return _also(schema, "null") | ({"enum": [*schema["enum"], None]} if "enum" in schema else {})


def _also(schema: Json, *types: str) -> Json:
    return schema | {"type": list(dict.fromkeys([*schema["type"], *types]))}


def _whole(pattern: str) -> str:
    return _START + _for_go(pattern) + _END


def _for_go(pattern: str) -> str:
    r"""Its \w is only ASCII. Here, one in a class always comes first."""
    return pattern.replace(r"[\w", r"[\p{L}\p{N}_").replace(r"\w", r"[\p{L}\p{N}_]")
