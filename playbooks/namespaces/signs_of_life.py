"""Traces of a controller that is no workload in sight: it runs outside the cluster, or under another name."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from bot.playbook import EVENT, POD, Event, FieldManager, Lease, ManagedObject, Unknown, View
from playbooks.common.backends_names import SHARED_NAMESPACES, words

# They write whatever is being deleted, and take no other controller's finalizer off it.
_PLATFORM = {
    *("kube-controller-manager", "kube-apiserver", "kube-scheduler", "kubelet"),
    *("hyperkube", "kubelite", "k3s", "cluster-policy-controller", "svcat-bot"),
}
_PEOPLES_TOOLS = {"kubectl", "oc", "k9s"}
_PLATFORMS_STATUS = {"pods", "namespaces"}
_LEASE_FRESH = timedelta(minutes=3)  # the list of leases can be a minute old


def activity(view: View, holders: Sequence[ManagedObject]) -> Iterator[str]:
    """However old: a controller that fails alike at each retry changes nothing after its first write."""
    for holder in holders:
        if (deleted := _deleted_at(holder)) is None:
            continue
        for entry in holder.metadata.managed_fields:
            if _since_deletion(entry.time, holder, deleted) and _may_be_controller(entry, holder):
                yield f"{entry.manager or 'A client'} has written {holder.ref} since its deletion"
        for event in _events_on(view, holder):
            if _since_deletion(event.last_seen, holder, deleted):
                yield f"Something has reported {event.reason} on {holder.ref} since its deletion"


def renewed(view: View, leases: Sequence[Lease], clues: set[str], homes: set[str]) -> Iterator[str]:
    """`homes` are the namespaces of the service accounts that were made for the controller."""
    for lease in leases:
        if lease.namespace == "kube-node-lease":
            continue
        named = clues & words(f"{lease.name} {lease.spec.holder_identity}")
        fresh = _LEASE_FRESH + timedelta(seconds=lease.spec.lease_duration_seconds)
        if (named or _held_from_outside(view, lease, clues, homes)) and view.within(
            lease.spec.renew_time, fresh
        ):
            yield f"{lease.ref} is being renewed, so its controller may be running"


def _events_on(view: View, holder: ManagedObject) -> Sequence[Event]:
    if holder.ref.kind_id == POD.id or not view.sees(EVENT, holder.namespace):
        return ()  # a pod's events are the kubelet's
    # The cache keeps only warnings, and a controller at work also reports routine steps.
    every = view.query(EVENT, holder.namespace or "default")
    if isinstance(every, Unknown):
        return view.events(holder)
    about = holder.resource.kind, holder.name
    return [event for event in every if (event.involved_object.kind, event.involved_object.name) == about]


def _held_from_outside(view: View, lease: Lease, clues: set[str], homes: set[str]) -> bool:
    home = lease.namespace
    if home in SHARED_NAMESPACES or not (home in homes or clues & words(home)):
        return False
    return not any(lease.spec.holder_identity.startswith(pod.name) for pod in view.list(POD, home))


def _deleted_at(obj: ManagedObject) -> datetime | None:
    """The timestamp is when the grace period ends."""
    meta = obj.metadata
    grace = timedelta(seconds=meta.deletion_grace_period_seconds or 0)
    return meta.deletion_timestamp - grace if meta.deletion_timestamp else None


def _since_deletion(moment: datetime | None, obj: ManagedObject, deleted: datetime) -> bool:
    # Times are whole seconds, and a controller reacts within one.
    return moment is not None and moment >= deleted and moment != obj.metadata.creation_timestamp


def _may_be_controller(entry: FieldManager, obj: ManagedObject) -> bool:
    if entry.manager in _PLATFORM:
        return False
    if entry.subresource == "status":
        return str(obj.resource) not in _PLATFORMS_STATUS
    return entry.manager.partition("-")[0] not in _PEOPLES_TOOLS
