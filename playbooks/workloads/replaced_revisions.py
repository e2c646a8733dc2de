"""Whether a revision that has no pod left worked while it had them."""

from datetime import datetime, timedelta

from bot.playbook import EVENT, Event, Index, View
from playbooks.common.volume_failures import VOLUME_FAILURES
from playbooks.workloads.past_mounts import is_ordinary_start, mounted_by, mounts_the_same
from playbooks.workloads.revisions import Revision
from playbooks.workloads.roll_back import template_of

_GENERATED = 5  # letters that end a pod's name
_LONGEST_PREFIX = 58
_EVENTS_LAST = timedelta(minutes=50)  # an hour, less the time between two of a back-off
_BRIEFLY = timedelta(minutes=1)
_LONG = timedelta(hours=1)
_LATELY = timedelta(minutes=30)  # the kubelet records a repeated event ever more rarely
_FAILURES = ("BackOff", "Failed", "FailedCreate", "Killing")
_MANY_PROBES = 20  # fewer are part of an ordinary start
_STILL = timedelta(seconds=30)


def _by_replica_set(event: Event) -> list[tuple[str, str]]:
    about = event.involved_object
    if about.kind == "ReplicaSet":
        return [(about.namespace, _prefix(about.name))]
    return [(about.namespace, about.name[:-_GENERATED])] if about.kind == "Pod" else []


def _prefix(replica_set: str) -> str:
    return f"{replica_set}-"[:_LONGEST_PREFIX]


_WARNINGS = Index(EVENT, _by_replica_set)


def served_well(view: View, old: Revision, new: Revision, replaced: datetime, new_lasted: timedelta) -> bool:
    """It stood long enough to fail as its successor did, and left no warning that it had.

    After a rollback the later revision is the older ReplicaSet, and the one that it replaced never counts.
    """
    replica_set = old.replica_set
    made, namespace = replica_set.metadata.creation_timestamp, replica_set.namespace
    on_record = view.sees(EVENT, namespace) and view.within(replaced, _EVENTS_LAST)
    needed = view.tuning.overridden(max(_BRIEFLY, 2 * new_lasted)) if on_record else _LONG
    if made is None or replaced - made < needed:
        return False
    warnings = [
        event
        for event in view.lookup(_WARNINGS, (namespace, _prefix(replica_set.name)), namespace)
        if _came_shortly_before(event, replaced)
    ]
    if any(_shows_failure(event, replaced) for event in warnings):
        return False
    late = [failures for failures in _volume_failures(warnings) if not is_ordinary_start(failures)]
    if not all(mounted_by(failures, replaced - needed) for failures in late):
        return False
    # A pod that was deleted falls silent too, so the new pods must have mounted the same volumes.
    return not late or mounts_the_same(
        template_of(view, new.replica_set)["spec"], template_of(view, replica_set)["spec"]
    )


def _came_shortly_before(event: Event, replaced: datetime) -> bool:
    first, last = event.first_seen, event.last_seen
    return first is not None and last is not None and first <= replaced and last >= replaced - _LATELY


def _shows_failure(event: Event, replaced: datetime) -> bool:
    if event.reason != "Unhealthy":
        return event.reason in _FAILURES
    to_the_end = event.last_seen is not None and event.last_seen > replaced - _STILL
    return event.times >= (3 if to_the_end else _MANY_PROBES)


def _volume_failures(warnings: list[Event]) -> list[list[Event]]:
    """Those of each pod together, since one fault can go on under another message."""
    by_pod: dict[str, list[Event]] = {}
    for event in warnings:
        if event.reason in VOLUME_FAILURES:
            by_pod.setdefault(event.involved_object.name, []).append(event)
    return list(by_pod.values())
