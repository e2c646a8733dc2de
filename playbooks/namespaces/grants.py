"""Who may write a resource, and so could take a finalizer off it."""

from bot.playbook import (
    CLUSTER_ROLE,
    CLUSTER_ROLE_BINDING,
    ROLE,
    ROLE_BINDING,
    Binding,
    Index,
    Role,
    Subject,
    View,
)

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
    return _accounts(_bindings_for(view, group, plural))


def outside_writers_of(view: View, group: str, plural: str) -> list[str]:
    """The users and groups with such a grant. A controller outside the cluster signs in as one."""
    return [
        f"{subject.kind} {subject.name}"
        for binding in _bindings_for(view, group, plural)
        for subject in binding.subjects
        if not _account(binding, subject) and not _is_for_platform(binding, subject)
    ]


def writers_of_everything(view: View) -> set[Account]:
    roles = {(role.namespace, role.name) for index in _ROLES for role in view.lookup(index, ("*", "*"))}
    return _accounts(_bindings(view, {("", "cluster-admin"), *roles}))


def _bindings_for(view: View, group: str, plural: str) -> list[Binding]:
    keys = ((group, plural), (group, "*"), ("*", plural))
    roles = [role for index in _ROLES for key in keys for role in view.lookup(index, key)]
    named = {(role.namespace, role.name) for role in roles}
    return _bindings(view, named - {("", name) for name in _FOR_PEOPLE})


def _bindings(view: View, roles: set[tuple[str, str]]) -> list[Binding]:
    return [binding for index in _BINDINGS for role in sorted(roles) for binding in view.lookup(index, role)]


def _accounts(bindings: list[Binding]) -> set[Account]:
    return {account for each in bindings for subject in each.subjects if (account := _account(each, subject))}


def _account(binding: Binding, subject: Subject) -> Account | None:
    if subject.kind == "ServiceAccount":
        return subject.namespace or binding.namespace, subject.name
    if subject.name.startswith(("system:serviceaccount:", "system:serviceaccounts:")):
        namespace, _, name = subject.name.split(":", 2)[2].partition(":")
        return namespace, name
    return None


def _is_for_platform(binding: Binding, subject: Subject) -> bool:
    """The control plane's own grants, such as the controller manager's on Secrets, and the bot's."""
    if binding.metadata.labels.get("app.kubernetes.io/name") == "svcat-bot":
        return True
    return subject.name.startswith("system:") and binding.role_ref.name.startswith("system:")
