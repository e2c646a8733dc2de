"""What the add-ons' objects have in common."""

from msgspec import field

from bot.model.objects.meta import Condition, ManagedObject, Shape
from bot.model.refs import Ref


class ObservedCondition(Condition):
    observed_generation: int = 0


class AddOnStatus(Shape):
    conditions: tuple[ObservedCondition, ...] = ()

    def condition(self, type: str) -> ObservedCondition:
        """The condition of that type, or one without a status."""
        return next((each for each in self.conditions if each.type == type), ObservedCondition(type))


class AddOnObject(ManagedObject):
    status: AddOnStatus = field(default_factory=AddOnStatus)

    @property
    def ready(self) -> ObservedCondition:
        return self.status.condition("Ready")

    def outdates(self, condition: ObservedCondition) -> bool:
        """The spec has changed since the condition was written."""
        return 0 < condition.observed_generation < self.metadata.generation


class Reference(Shape):
    api_version: str = ""
    group: str = ""
    kind: str = ""
    namespace: str = ""
    name: str = ""

    def ref(self, kind: str, namespace: str, group: str) -> Ref:
        """With these defaults. By convention, a kind with `Cluster` in its name has no namespace."""
        kind, group = self.kind or kind, self.group or self.api_version.rpartition("/")[0] or group
        return Ref(kind, "" if "Cluster" in kind else self.namespace or namespace, self.name, group)
