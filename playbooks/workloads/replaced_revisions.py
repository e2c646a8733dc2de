"""Whether a revision that has no pod left worked while it had them."""

from datetime import datetime, timedelta

from bot.playbook import EVENT, Event, Index, View
from playbooks.workloads.revisions import Revision

_GENERATED = 5  # letters that end a pod's name
_LONGEST_PREFIX = 58
_EVENTS_LAST = timedelta(minutes=50)  # an hour, less the time between two of a back-off
_BRIEFLY = timedelta(minutes=1)
_LONG = timedelta(hours=1)
_LATELY = timedelta(minutes=30)  # the kubelet records a repeated event ever more rarely
_FAILURES = ("BackOff", "Failed", "FailedCreate", "Killing")
_REPEATED = {"FailedMount": 3, "Unhealthy": 20}  # fewer are part of an ordinary start
_STILL = timedelta(seconds=30)


def _by_replica_set(event: Event) -> list[tuple[str, str]]:
    about = event.involved_object
    if about.kind == "ReplicaSet":
        return [(about.namespace, _prefix(about.name))]
    return [(about.namespace, about.name[:-_GENERATED])] if about.kind == "Pod" else []


def _prefix(replica_set: str) -> str:
    return f"{replica_set}-"[:_LONGEST_PREFIX]


_WARNINGS = Index(EVENT, _by_replica_set)


def served_well(view: View, old: Revision, replaced: datetime, new_lasted: timedelta) -> bool:
    """It stood long enough to fail as its successor did, and left no warning that it had.

    After a rollback the later revision is the older ReplicaSet, and the one that it replaced never counts.
    """
    replica_set = old.replica_set
    made, namespace = replica_set.metadata.creation_timestamp, replica_set.namespace
    on_record = view.sees(EVENT, namespace) and view.within(replaced, _EVENTS_LAST)
    needed = view.tuning.overridden(max(_BRIEFLY, 2 * new_lasted)) if on_record else _LONG
    if made is None or replaced - made < needed:
        return False
    warnings = view.lookup(_WARNINGS, (namespace, _prefix(replica_set.name)), namespace)
    return not any(_shows_failure(event, replaced) for event in warnings)


def _shows_failure(event: Event, replaced: datetime) -> bool:
    first, last = event.first_seen, event.last_seen
    if first is None or last is None or last < replaced - _LATELY or first > replaced:
        return False
    if event.reason == "Unhealthy" and event.times >= 3 and last > replaced - _STILL:
        return True
    return event.reason in _FAILURES or (event.reason in _REPEATED and event.times >= _REPEATED[event.reason])
