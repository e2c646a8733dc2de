"""What every object has."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Struct, field

from bot.model.refs import Ref, Resource

Time = Annotated[datetime, msgspec.Meta(tz=True)]


class Shape(Struct, rename="camel", gc=False):
    """A part of an object. Fields that are not declared are skipped while decoding."""


class Condition(Shape):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: Time | None = None

    @property
    def true(self) -> bool:
        return self.status == "True"

    @property
    def false(self) -> bool:
        return self.status == "False"


class Status(Shape):
    conditions: tuple[Condition, ...] = ()

    def condition(self, type: str) -> Condition:
        """The condition of that type, or one that is neither true nor false."""
        for condition in self.conditions:
            if condition.type == type:
                return condition
        return Condition(type)


class OwnerReference(Shape):
    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""
    controller: bool = False

    def ref(self, namespace: str) -> Ref:
        group = self.api_version.rpartition("/")[0]
        return Ref(self.kind, "" if self.kind == "Node" else namespace, self.name, group)


class FieldManager(Shape):
    manager: str = ""
    operation: str = ""
    subresource: str = ""
    time: Time | None = None  # of its last write; kept only once the object is being deleted


class Meta(Shape):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    # Blank once cached, so that an update to fields nobody reads compares equal and wakes nothing.
    resource_version: str = ""
    creation_timestamp: Time | None = None
    deletion_timestamp: Time | None = None
    deletion_grace_period_seconds: int | None = None
    labels: dict[str, str] = {}
    owner_references: tuple[OwnerReference, ...] = ()
    finalizers: tuple[str, ...] = ()


class FullMeta(Meta):
    """With what tells who manages the object. Too heavy for pods and events."""

    generation: int = 0
    annotations: dict[str, str] = {}  # long values are blanked
    managed_fields: tuple[FieldManager, ...] = ()

    def __post_init__(self) -> None:
        # Otherwise every write, a node's heartbeat included, would count as a change.
        if self.deletion_timestamp is None:
            for entry in self.managed_fields:
                entry.time = None


class Object(Shape):
    metadata: Meta = field(default_factory=Meta)
    # Both are set by the decoder, never taken from the object.
    served_as: Any = field(default=None, name="\x7fresource")
    fields: Any = field(default=None, name="\x7ffields")  # the paths in `Kind.fields`, as plain JSON

    @property
    def resource(self) -> Resource:
        resource: Resource = self.served_as
        return resource

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace

    @property
    def ref(self) -> Ref:
        return Ref(self.served_as.kind, self.metadata.namespace, self.metadata.name, self.served_as.group)

    @property
    def deleting(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    @property
    def controller(self) -> Ref | None:
        for owner in self.metadata.owner_references:
            if owner.controller:
                return owner.ref(self.metadata.namespace)
        return None


class ManagedObject(Object):
    metadata: FullMeta = field(default_factory=FullMeta)
    # All of it as it came, from the decoder to the cache and no further, for kinds whose changes are followed.
    source: Any = field(default=None, name="\x7fsource")


class Unreadable(ManagedObject):
    """Stands for an object that does not fit its struct, so that nobody takes it for absent or healthy."""

    why: str = field(default="", name="\x7fwhy")

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{self.ref} cannot be read: {self.why}")


class Requirement(Shape):
    key: str = ""
    operator: str = ""
    values: tuple[str, ...] = ()

    def matches(self, labels: dict[str, str]) -> bool:
        if self.operator in ("Exists", "DoesNotExist"):
            return (self.key in labels) == (self.operator == "Exists")
        return (labels.get(self.key) in self.values) == (self.operator == "In")


class Selector(Shape):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[Requirement, ...] = ()

    def matches(self, labels: dict[str, str]) -> bool:
        return self.match_labels.items() <= labels.items() and all(
            requirement.matches(labels) for requirement in self.match_expressions
        )


class ObjectReference(Shape):
    api_version: str = ""
    kind: str = ""
    namespace: str = ""
    name: str = ""
    uid: str = ""
    field_path: str = ""


def earliest(moments: Iterable[datetime | None]) -> datetime | None:
    return min(filter(None, moments), default=None)


def latest(moments: Iterable[datetime | None]) -> datetime | None:
    return max(filter(None, moments), default=None)
