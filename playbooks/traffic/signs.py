"""When a fault began, and what controllers have said of an object."""

from datetime import datetime, timedelta

from bot.playbook import NAMESPACE, Event, Object, View, latest
from playbooks.common.quoting import one_line

HOLD = timedelta(minutes=5)
_NEW = timedelta(minutes=15)


def start_among(view: View, *objects: Object) -> datetime | None:
    """An edit leaves no time behind, so only a new object dates a mismatch. Otherwise first sight does."""
    newest = latest(each.metadata.creation_timestamp for each in objects)
    return newest if view.within(newest, _NEW) else None


def is_leaving(view: View, obj: Object) -> bool:
    namespace = view.get(NAMESPACE, obj.namespace)
    return obj.deleting or bool(namespace and namespace.deleting)


def last_warning(view: View, obj: Object, reasons: tuple[str, ...] = ()) -> Event | None:
    events = [event for event in view.events(obj) if not reasons or event.reason in reasons]
    return max(events, key=lambda event: event.last_seen.timestamp() if event.last_seen else 0, default=None)


def quote_event(event: Event) -> str:
    return f"{event.reason}: {one_line(event.message)}"
