"""What the fixes that people ask for have in common."""

from collections.abc import Iterable
from typing import TypeVar

from bot.playbook import (
    DAEMON_SET,
    DEPLOYMENT,
    POD,
    REPLICA_SET,
    STATEFUL_SET,
    Finding,
    Kind,
    NoFix,
    Object,
    Ref,
    View,
    Workload,
)

T = TypeVar("T", bound=Object)
_WORKLOADS = {kind.id: kind for kind in (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)}


def finds_nothing(view: View, ref: Ref) -> Iterable[Finding]:
    """For a playbook that only declares such fixes."""
    return ()


def existing(view: View, kind: Kind[T], ref: Ref) -> T:
    found = view.get(kind, ref.name, ref.namespace)
    if not view.sees(kind, ref.namespace or None):
        raise NoFix(f"The bot cannot read {ref} at the moment.")
    if found is None or found.deleting:
        raise NoFix(f"{ref} {'is being deleted' if found else 'no longer exists'}.")
    return found


def existing_workload(view: View, ref: Ref) -> Workload:
    """With its pods in sight."""
    if ref.kind_id not in _WORKLOADS:
        raise NoFix(
            f"{ref} is no Deployment, StatefulSet or DaemonSet, so nothing shows that its pods return."
        )
    workload = existing(view, _WORKLOADS[ref.kind_id], ref)
    if not (view.sees(POD, ref.namespace) and view.sees(REPLICA_SET, ref.namespace)):
        raise NoFix(f"The bot cannot read the pods of {ref} at the moment.")
    return workload
