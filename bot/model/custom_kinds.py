"""Kinds that no playbook names, and that are found in the cluster or the dump instead."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic

from bot.model.kinds import Kind, T
from bot.model.refs import Resource

# A dump need not hold CRDs, so there a custom group is known by not being one of these.
_BUILT_IN_GROUPS = {
    f"{name}.k8s.io"
    for name in (
        "admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization",
        "certificates", "coordination", "discovery", "events", "flowcontrol.apiserver", "internal.apiserver",
        "metrics", "networking", "node", "rbac.authorization", "resource", "scheduling", "storage",
        "storagemigration",
    )
}  # fmt: skip


def is_custom_group(group: str) -> bool:
    return "." in group and group not in _BUILT_IN_GROUPS


@dataclass(frozen=True, eq=False)
class CustomKinds(Generic[T]):
    """Has a playbook run for each object that `keep` accepts, of every custom kind that no playbook watches."""

    model: type[T]
    keep: Callable[[T], bool]
    wanted: Callable[[str, str], bool]  # by group and plural

    def covers(self, group: str, plural: str) -> bool:
        return is_custom_group(group) and self.wanted(group, plural)

    def kind(self, resource: Resource) -> Kind[Any]:
        return Kind(resource, self.model, keep=self.keep, page_size=50)
