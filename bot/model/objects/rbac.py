"""Roles and their bindings, namespaced or not."""

from msgspec import field

from bot.model.objects.meta import ManagedObject, Selector, Shape


class PolicyRule(Shape):
    api_groups: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()
    resource_names: tuple[str, ...] = ()
    verbs: tuple[str, ...] = ()
    non_resource_urls: tuple[str, ...] = field(default=(), name="nonResourceURLs")


class AggregationRule(Shape):
    cluster_role_selectors: tuple[Selector, ...] = ()


class Role(ManagedObject):
    rules: tuple[PolicyRule, ...] = ()
    aggregation_rule: AggregationRule | None = None


class Subject(Shape):
    kind: str = ""
    name: str = ""
    namespace: str = ""


class RoleRef(Shape):
    kind: str = ""
    name: str = ""


class Binding(ManagedObject):
    role_ref: RoleRef = field(default_factory=RoleRef)
    subjects: tuple[Subject, ...] = ()
