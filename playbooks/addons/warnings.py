"""An object's Warning events, which often hold the error that its status leaves out."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from bot.playbook import Event, Object, View
from playbooks.common.quoting import one_line

# Controllers back off to about 17 minutes between tries, and repeats of an event are rate-limited.
_RECENT = timedelta(minutes=30)
_ROUTINE = "the object has been modified"


def recent_warnings(view: View, obj: Object) -> list[Event]:
    """The newest first."""
    return newest_first(
        event
        for event in view.events(obj)
        if event.type == "Warning" and _ROUTINE not in event.message and view.within(event.last_seen, _RECENT)
    )


def warnings_since(view: View, obj: Object, since: datetime | None) -> list[Event]:
    """Of any age, for an object that has been failing since then."""
    slack = timedelta(minutes=1)
    return newest_first(
        event
        for event in view.events(obj)
        if event.type == "Warning"
        and _ROUTINE not in event.message
        and (since is None or event.last_seen is None or event.last_seen >= since - slack)
    )


def newest_first(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda e: -moment.timestamp() if (moment := e.last_seen) else 0)


def quoted(events: Iterable[Event], most: int = 2) -> list[str]:
    return list(dict.fromkeys(f"{each.type} {each.reason}: {one_line(each.message)}" for each in events))[
        :most
    ]
