"""Kubernetes events as people read them: masked, newest first, and those that say the same as one."""

from collections.abc import Iterable
from datetime import UTC, datetime

from msgspec import Struct

from bot.model.masking import mask
from bot.model.objects.core import Event
from bot.model.words import shorten

_LONGEST_READ = 2000
_LONGEST_MESSAGE = 300
_NEVER = datetime.min.replace(tzinfo=UTC)


class EventSummary(Struct, frozen=True):
    at: datetime | None  # when it last happened
    is_warning: bool
    reason: str
    message: str
    kind: str
    name: str  # of the object that it last happened to
    others: int  # further objects that it happened to
    times: int


def summarize(events: Iterable[Event], most: int) -> tuple[list[EventSummary], int]:
    """At most so many, and how many there are. Where some must go, warnings stay."""
    alike: dict[tuple[str, ...], list[Event]] = {}
    for event in sorted(events, key=lambda event: event.last_seen or _NEVER, reverse=True):
        about = event.involved_object
        words = event.message.replace(about.name, "")
        alike.setdefault((event.type, event.reason, about.kind, words), []).append(event)
    groups = list(alike.values())
    kept = sorted(range(len(groups)), key=lambda number: groups[number][0].type != "Warning")[:most]
    return [_summary(groups[number]) for number in sorted(kept)], len(groups)


def tidied(text: str, most: int = _LONGEST_MESSAGE) -> str:
    """What a controller or a workload wrote, masked and on one line."""
    return shorten(" ".join(mask(text[:_LONGEST_READ]).split()), most)


def _summary(events: list[Event]) -> EventSummary:
    newest = events[0]
    return EventSummary(
        at=newest.last_seen,
        is_warning=newest.type == "Warning",
        reason=tidied(newest.reason, 60),
        message=tidied(newest.message),
        kind=shorten(newest.involved_object.kind, 60),
        name=shorten(newest.involved_object.name, 100),
        others=len({event.involved_object.name for event in events}) - 1,
        times=sum(event.times for event in events),
    )
