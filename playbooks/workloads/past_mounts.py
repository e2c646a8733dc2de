"""Whether a pod that is gone got its volumes in the end. Only its warnings are left, so silence must tell."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from bot.playbook import Event

_FAILS_AT_ONCE = re.compile(
    r'(secret|configmap) "[^"]*" not found|failed to sync (secret|configmap) cache|" not registered'
)
_VOLUME = re.compile(r'for volume "[^"]*"')
_CONTAINERS = ("containers", "initContainers")
_FIRST_WAIT = timedelta(milliseconds=500)
_ORDINARY_TRIES = 2
_MANY_EVENTS = 20  # after 25 about one pod, the kubelet records only one in five minutes
_LONGEST_GAP = timedelta(minutes=10)  # that, and a driver's call that hangs, and the wait after it


def is_ordinary_start(failures: Sequence[Event]) -> bool:
    return all(each.times <= _ORDINARY_TRIES and _FAILS_AT_ONCE.search(each.message) for each in failures)


def mounted_by(failures: Sequence[Event], moment: datetime) -> bool:
    """Another failure would have been on record by then."""
    gap = _LONGEST_GAP
    all_recorded = sum(each.times for each in failures) < _MANY_EVENTS
    if all_recorded and all(_FAILS_AT_ONCE.search(each.message) for each in failures):
        gap = min(gap, 2 * _longest_wait(failures))
    return all(each.last_seen and each.last_seen <= moment - gap for each in failures)


def _longest_wait(failures: Sequence[Event]) -> timedelta:
    """The kubelet doubles its wait with each failure of a volume, whatever the message."""
    tries = Counter[str]()
    for each in failures:
        tries["".join(_VOLUME.findall(each.message))] += each.times
    return _FIRST_WAIT * (1 << min(max(*tries.values(), 1) - 1, _MANY_EVENTS))


def mounts_the_same(new: dict[str, Any], old: dict[str, Any]) -> bool:
    """Of two pod specs. Outside the containers, much can decide a mount: the account, the node, the group."""
    return _mounted(old) <= _mounted(new) and all(
        old.get(key) == new.get(key) for key in {*old, *new} if key not in _CONTAINERS
    )


def _mounted(spec: dict[str, Any]) -> set[str]:
    containers = [container for key in _CONTAINERS for container in spec.get(key) or ()]
    return {
        use["name"]
        for each in containers
        for key in ("volumeMounts", "volumeDevices")
        for use in each.get(key) or ()
    }
