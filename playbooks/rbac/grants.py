"""What the roles and bindings allow, worked out as the RBAC authorizer does."""

import zlib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from bot.playbook import (
    CLUSTER_ROLE,
    CLUSTER_ROLE_BINDING,
    ROLE,
    ROLE_BINDING,
    AccessReview,
    Binding,
    Index,
    PolicyRule,
    Ref,
    Role,
    Subject,
    Unknown,
    View,
)
from playbooks.rbac.messages import ANONYMOUS, Denial

RBAC_KINDS = (ROLE, ROLE_BINDING, CLUSTER_ROLE, CLUSTER_ROLE_BINDING)
_ACCOUNT = "system:serviceaccount:"


@dataclass(frozen=True)
class Grant:
    binding: Binding
    role: Role | None

    @property
    def rules(self) -> Sequence[PolicyRule]:
        return self.role.rules if self.role else ()

    def reaches(self, denial: Denial) -> bool:
        return denial.scope_unknown or self.binding.namespace in ("", denial.namespace)

    def allows(self, denial: Denial) -> bool:
        return self.reaches(denial) and permits(self.rules, denial)


def account_user(namespace: str, name: str) -> str:
    return f"{_ACCOUNT}{namespace}:{name}"


def identity(binding: Binding, subject: Subject) -> tuple[str, str]:
    if subject.kind == "ServiceAccount":
        return "User", account_user(subject.namespace or binding.namespace, subject.name)
    return subject.kind, subject.name


def role_of(binding: Binding) -> Ref:
    kind = ROLE if binding.role_ref.kind == "Role" else CLUSTER_ROLE
    return kind.ref(binding.role_ref.name, binding.namespace)


def _keys(binding: Binding) -> list[Hashable]:
    accounts = [(s.kind, s.name) for s in binding.subjects if s.kind == "ServiceAccount"]
    return [role_of(binding), *accounts, *(identity(binding, subject) for subject in binding.subjects)]


_BINDINGS = (Index(CLUSTER_ROLE_BINDING, _keys), Index(ROLE_BINDING, _keys))


def bindings_by(view: View, key: Ref | tuple[str, str]) -> list[Binding]:
    """By role, by `identity`, or by ("ServiceAccount", name) for that name in any namespace."""
    return [binding for index in _BINDINGS for binding in view.lookup(index, key)]


def grant_of(view: View, binding: Binding) -> Grant:
    role = view.resolve(role_of(binding))
    return Grant(binding, role if isinstance(role, Role) else None)


def groups_of(user: str) -> tuple[str, ...]:
    if user.startswith(_ACCOUNT):
        namespace = user.removeprefix(_ACCOUNT).partition(":")[0]
        return "system:serviceaccounts", f"system:serviceaccounts:{namespace}", "system:authenticated"
    return ("system:unauthenticated",) if user == ANONYMOUS else ("system:authenticated",)


def grants_to(view: View, user: str) -> list[Grant]:
    keys = [("User", user), *(("Group", group) for group in groups_of(user))]
    bindings = {binding.ref: binding for key in keys for binding in bindings_by(view, key)}
    return [grant_of(view, binding) for binding in bindings.values()]


def names(rule: PolicyRule, group: str, resource: str) -> bool:
    subresource = resource.partition("/")[2]
    spellings = {"*", resource, *([f"*/{subresource}"] if subresource else [])}
    return bool({"*", group}.intersection(rule.api_groups) and spellings.intersection(rule.resources))


def permits(rules: Iterable[PolicyRule], denial: Denial) -> bool:
    return any({"*", denial.verb}.intersection(rule.verbs) and _covers(rule, denial) for rule in rules)


def _covers(rule: PolicyRule, denial: Denial) -> bool:
    if denial.path:
        return any(
            url == denial.path or (url.endswith("*") and denial.path.startswith(url.rstrip("*")))
            for url in rule.non_resource_urls
        )
    named = not rule.resource_names or denial.name in rule.resource_names
    return named and names(rule, denial.group, denial.rule_resource)


def still_denied(view: View, denial: Denial, grants: Sequence[Grant], home: str) -> bool | None:
    """None when only the log says so. `home` stands in for a scope that the message leaves out."""
    if denial.deed:
        return None
    if any(grant.allows(denial) for grant in grants):
        return False
    if view.can_check_now:
        review = AccessReview(
            denial.user,
            groups_of(denial.user),
            denial.verb,
            denial.group,
            denial.resource,
            denial.subresource,
            home if denial.scope_unknown else denial.namespace,
            denial.name,
            denial.path,
            stamp=str(zlib.crc32(repr([grant.rules for grant in grants]).encode())),
        )
        allowed = view.allowed(review)
        if not isinstance(allowed, Unknown):
            return not allowed
    seen = view.sees(CLUSTER_ROLE_BINDING) and view.sees(CLUSTER_ROLE)
    return True if seen and (not denial.namespace or view.sees(ROLE_BINDING, denial.namespace)) else None
