"""Which service accounts may write a resource, and so could take a finalizer off it."""

from collections.abc import Iterator

from bot.diagnosis.interface import View
from bot.model.kinds import CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING, Index
from bot.model.objects.rbac import Binding, Role

RBAC_KINDS = (CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING)

Account = tuple[str, str]  # namespace and name; the name is empty for every account of the namespace

_WRITES = {"update", "patch", "*"}
_FOR_PEOPLE = ("admin", "edit")  # they gather every operator's resources, and say nothing of controllers


def _writable(role: Role) -> set[tuple[str, str]]:
    return {
        (group, resource.partition("/")[0])
        for rule in role.rules
        if _WRITES.intersection(rule.verbs)
        for group in rule.api_groups
        for resource in rule.resources
    }


def _bound_role(binding: Binding) -> list[tuple[str, str]]:
    return [(binding.namespace if binding.role_ref.kind == "Role" else "", binding.role_ref.name)]


_ROLES = (Index(CLUSTER_ROLE, _writable), Index(ROLE, _writable))
_BINDINGS = (Index(CLUSTER_ROLE_BINDING, _bound_role), Index(ROLE_BINDING, _bound_role))


def writers_of(view: View, group: str, plural: str) -> set[Account]:
    """Those granted writes by the resource's name or group, in any namespace.

    A deleted namespace loses its RoleBindings early, so a controller may have lost its grant only there.
    """
    keys = ((group, plural), (group, "*"), ("*", plural))
    roles = [role for index in _ROLES for key in keys for role in view.lookup(index, key)]
    return _holders(
        view, {(role.namespace, role.name) for role in roles} - {("", name) for name in _FOR_PEOPLE}
    )


def writers_of_everything(view: View) -> set[Account]:
    roles = view.lookup(_ROLES[0], ("*", "*"))
    return _holders(view, {("", "cluster-admin"), *(("", role.name) for role in roles)})


def _holders(view: View, roles: set[tuple[str, str]]) -> set[Account]:
    bindings = (binding for index in _BINDINGS for role in roles for binding in view.lookup(index, role))
    return {account for binding in bindings for account in _accounts(binding)}


def _accounts(binding: Binding) -> Iterator[Account]:
    for subject in binding.subjects:
        if subject.kind == "ServiceAccount":
            yield subject.namespace or binding.namespace, subject.name
        elif subject.name.startswith(("system:serviceaccount:", "system:serviceaccounts:")):
            namespace, _, name = subject.name.split(":", 2)[2].partition(":")
            yield namespace, name
