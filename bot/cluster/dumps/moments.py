"""When a dump was taken."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from bot.model.pointers import value_at

_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.\d+)? ?(Z|[+-]\d\d:?\d\d)?")
_HAPPENED = {
    "creationTimestamp", "lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime", "lastProbeTime",
    "firstTimestamp", "lastTimestamp", "eventTime", "lastObservedTime", "startedAt", "finishedAt",
    "startTime", "startedTime", "completionTime", "renewTime", "lastScheduleTime", "lastSuccessfulTime",
}  # fmt: skip
_FAR_AHEAD = timedelta(hours=3)
_AHEAD_OF_HEARTBEATS = timedelta(minutes=10)  # a node reports every five


def moments_in_text(text: str) -> Iterator[datetime]:
    """RFC 3339, or Go's own format as in a must-gather's `timestamp`."""
    for day, time, zone in _MOMENT.findall(text):
        try:
            yield datetime.fromisoformat(f"{day}T{time}{zone or 'Z'}").astimezone(UTC)
        except (ValueError, OverflowError):
            continue


def past_moments(value: Any) -> Iterator[datetime]:
    """The moments an object records as having happened, which leaves out deadlines and expiry dates."""
    if isinstance(value, list):
        for item in value:
            yield from past_moments(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in _HAPPENED and isinstance(item, str):
                yield from moments_in_text(item)
            elif key == "deletionTimestamp" and isinstance(item, str):
                grace = value.get("deletionGracePeriodSeconds")
                ahead = timedelta(seconds=grace if isinstance(grace, int) and 0 < grace < 2**31 else 0)
                yield from (moment - ahead for moment in moments_in_text(item) if moment.year > 1970)
            elif isinstance(item, dict | list):
                yield from past_moments(item)


def candidate_times(objects: Iterable[tuple[str, dict[str, Any]]]) -> list[datetime]:
    """The newest moment, and if one clock alone is that far on, the newest of the rest. Takes kinds and objects."""
    newest: dict[tuple[str, str], datetime] = {}
    beating = set()
    for kind, obj in objects:
        clock = _clock_of(kind, obj)
        for moment in past_moments(obj):
            newest[clock] = max(moment, newest.get(clock, moment))
        if kind == "Node" and _reports_ready(obj):
            beating.add(clock)
    if not newest:
        return []
    ahead = max(newest, key=newest.__getitem__)
    node = ahead[1]
    if node and any(name != node for _, name in beating):
        rest, lead = [moment for (_, name), moment in newest.items() if name != node], _AHEAD_OF_HEARTBEATS
    elif ahead[0] == "events":
        rest, lead = [moment for clock, moment in newest.items() if clock != ahead], _FAR_AHEAD
    else:
        return [newest[ahead]]
    return [newest[ahead], max(rest)] if rest and newest[ahead] - max(rest) > lead else [newest[ahead]]


def _clock_of(kind: str, obj: dict[str, Any]) -> tuple[str, str]:
    """What sort of record it is, and the node whose clock dates it, if one does."""
    if kind == "Event":
        about_node = value_at(obj, "/involvedObject/kind") == "Node"
        node = value_at(obj, "/source/host") or (about_node and value_at(obj, "/involvedObject/name"))
        return "events", str(node or "")
    is_nodes = kind == "Node" or value_at(obj, "/metadata/namespace") == "kube-node-lease"
    return "objects", str(value_at(obj, "/metadata/name" if is_nodes else "/spec/nodeName") or "")


def _reports_ready(node: dict[str, Any]) -> bool:
    ready = "/status/conditions/[type=Ready]"
    return value_at(node, f"{ready}/status") == "True" and bool(value_at(node, f"{ready}/lastHeartbeatTime"))
