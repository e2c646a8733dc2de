"""Namespaces, nodes, events and leases."""

from datetime import datetime

from msgspec import field

from bot.model.objects.meta import ManagedObject, Object, ObjectReference, Shape, Status, Time, latest
from bot.model.objects.pods import Quantities


class NamespaceSpec(Shape):
    finalizers: tuple[str, ...] = ()


class NamespaceStatus(Status):
    phase: str = ""


class Namespace(ManagedObject):
    spec: NamespaceSpec = field(default_factory=NamespaceSpec)
    status: NamespaceStatus = field(default_factory=NamespaceStatus)


class Taint(Shape):
    key: str = ""
    effect: str = ""
    time_added: Time | None = None
    value: str = ""


class NodeSpec(Shape):
    unschedulable: bool = False
    taints: tuple[Taint, ...] = ()


class NodeStatus(Status):
    allocatable: Quantities | None = None


class Node(ManagedObject):
    spec: NodeSpec = field(default_factory=NodeSpec)
    status: NodeStatus = field(default_factory=NodeStatus)

    @property
    def ready(self) -> bool:
        return self.status.condition("Ready").true


class EventSeries(Shape):
    count: int = 0
    last_observed_time: Time | None = None


class Event(Object):
    involved_object: ObjectReference = field(default_factory=ObjectReference)
    type: str = ""
    reason: str = ""
    message: str = ""
    count: int = 1
    first_timestamp: Time | None = None
    last_timestamp: Time | None = None
    event_time: Time | None = None
    series: EventSeries | None = None

    @property
    def first_seen(self) -> datetime | None:
        return self.first_timestamp or self.event_time or self.metadata.creation_timestamp

    @property
    def last_seen(self) -> datetime | None:
        observed = self.series.last_observed_time if self.series else None
        return latest((observed, self.last_timestamp, self.first_seen))

    @property
    def times(self) -> int:
        return max(self.count, self.series.count if self.series else 1)


class LeaseSpec(Shape):
    holder_identity: str = ""
    renew_time: Time | None = None
    lease_duration_seconds: int = 0


class Lease(Object):
    spec: LeaseSpec = field(default_factory=LeaseSpec)
