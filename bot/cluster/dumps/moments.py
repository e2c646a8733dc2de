"""When a dump was taken."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.\d+)? ?(Z|[+-]\d\d:?\d\d)?")
_HAPPENED = {
    "creationTimestamp", "lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime", "lastProbeTime",
    "firstTimestamp", "lastTimestamp", "eventTime", "lastObservedTime", "startedAt", "finishedAt",
    "startTime", "startedTime", "completionTime", "renewTime", "lastScheduleTime", "lastSuccessfulTime",
}  # fmt: skip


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
