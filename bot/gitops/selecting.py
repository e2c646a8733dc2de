"""Which objects a patch is for. `None` means that it cannot be told."""

import re
from typing import Any

from bot.gitops.documents import mapping
from bot.gitops.traced import Built
from bot.model.refs import split_api_version

# Patterns come from the repository, and others than these can take for ever to match.
_SIMPLE_PATTERN = re.compile(r"(?:[\w:|()^$-]|(?:\.|\\.|\[[\w-]+\])[*+]?)*")
_REQUIREMENT = re.compile(r"\s*(!?)([\w./-]+)\s*(?:(==?|!=)\s*([\w./-]*))?\s*")


def is_selected(obj: Built, target: dict[str, Any]) -> bool | None:
    if not obj.kind:
        return False if re.fullmatch(r"[\w-]+", str(target.get("name", ""))) else None
    ends = (obj.names[0], obj.names[-1])
    answers = [
        _matches(target.get("group"), obj.group),
        _matches(target.get("version"), obj.version),
        _matches(target.get("kind"), obj.kind),
        _matches(target.get("name"), *(name for _, name in ends)),
        _matches(target.get("namespace"), *(namespace or "default" for namespace, _ in ends)),
        *_meets(target.get("labelSelector"), obj.marks("labels")),
        *_meets(target.get("annotationSelector"), obj.marks("annotations")),
    ]
    return False if False in answers else None if None in answers else True


def is_named(obj: Built, patch: dict[str, Any]) -> bool:
    """A patch without a target names its object, by any name that it has had."""
    metadata = mapping(patch.get("metadata"))
    group, _ = split_api_version(str(patch.get("apiVersion", "")))
    wanted = (metadata.get("namespace") or "default", metadata.get("name"))
    names = [(namespace or "default", name) for namespace, name in obj.names]
    return (group, patch.get("kind")) == (obj.group, obj.kind) and wanted in names


def _matches(pattern: Any, *values: str) -> bool | None:
    text = str(pattern or "")
    if not text:
        return True
    if len(text) > 300 or sum(map(text.count, "*+(")) > 3 or not _SIMPLE_PATTERN.fullmatch(text):
        return None
    try:
        return any(re.fullmatch(text, value[:253]) for value in values)
    except re.error:
        return None


def _meets(selector: Any, marks: dict[str, Any]) -> list[bool | None]:
    requirements = [_REQUIREMENT.fullmatch(part) for part in str(selector or "").split(",") if part]
    if not all(requirements):
        return [None]
    return [
        (marks.get(key) == value) != (operator == "!=") if operator else (key in marks) != bool(negated)
        for negated, key, operator, value in (found.groups() for found in requirements if found)
    ]
