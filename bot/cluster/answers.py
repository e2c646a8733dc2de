"""Shapes raw material into the answers to checks, alike for live clusters and dumps."""

import re
from datetime import datetime
from typing import Any

from bot.cluster.decoding import LAST_APPLIED, Decoder
from bot.model.checks import LogLine
from bot.model.kinds import Kind
from bot.model.objects.meta import ManagedObject
from bot.model.oddities import plausible
from bot.model.refs import Resource

LOG_LINES = 200
_LONGEST_LINE = 4000
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d) ")
_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def log_lines(text: str) -> tuple[LogLine, ...]:
    lines = []
    for line in text.rsplit("\n", LOG_LINES + 1)[-LOG_LINES - 1 :]:
        time = None
        if stamp := _STAMP.match(line):
            time, line = _parsed(stamp[0].strip()), line[stamp.end() :]
        if line.strip():
            lines.append(LogLine(time, _CONTROL.sub("", line[:_LONGEST_LINE])))
    return tuple(lines)


def _parsed(stamp: str) -> datetime | None:
    try:
        return plausible(datetime.fromisoformat(stamp))
    except ValueError:
        return None


def bare_metadata(resource: Resource, document: dict[str, Any]) -> ManagedObject:
    """Annotations go too: they can hold a copy of a Secret's data."""
    metadata = {k: v for k, v in document["metadata"].items() if k not in ("annotations", "resourceVersion")}
    return Decoder(Kind(resource, ManagedObject)).from_dict({"metadata": metadata})


def restorable(document: dict[str, Any]) -> dict[str, Any]:
    """The object as one would create it: without its status and what the server assigns."""
    old = document.get("metadata", {})
    kept = ("name", "namespace", "labels", "annotations", "ownerReferences", "finalizers")
    metadata = {key: old[key] for key in kept if old.get(key)}
    if "annotations" in metadata:
        metadata["annotations"] = {k: v for k, v in old["annotations"].items() if k != LAST_APPLIED}
    return {**{key: value for key, value in document.items() if key != "status"}, "metadata": metadata}
