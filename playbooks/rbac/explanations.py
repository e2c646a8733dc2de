"""Why a call is denied: the grant that comes closest to allowing it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.playbook import CLUSTER_ROLE, ROLE, Pod, View, listing
from playbooks.rbac.grants import Grant, bindings_by, grant_of, names, permits, role_of
from playbooks.rbac.messages import Denial, qualified


@dataclass(frozen=True)
class Explanation:
    cause: str
    remedy: str = ""  # empty when the remedy is to add a rule


def explain(view: View, pod: Pod, denial: Denial, grants: Sequence[Grant]) -> Explanation | None:
    if denial.deed:
        return None
    candidates = (
        *_wrong_scope(denial, grants),
        *_wrong_account(view, pod, denial),
        *_near_misses(denial, grants),
        *_missing_role(view, denial, grants),
    )
    return candidates[0] if candidates else None


def _wrong_scope(denial: Denial, grants: Sequence[Grant]) -> Iterator[Explanation]:
    for grant in grants:
        if permits(grant.rules, denial):
            ref = grant.binding.ref
            remedy = (
                f"If it should have this access, grant just that with a RoleBinding in namespace {denial.namespace}."
                if denial.namespace
                else f"Confine the program to namespace {ref.namespace}. Only if it should reach every namespace, "
                "grant just that with a ClusterRole and ClusterRoleBinding."
            )
            yield Explanation(f"{ref} grants that only in namespace {ref.namespace}", remedy)


def _wrong_account(view: View, pod: Pod, denial: Denial) -> Iterator[Explanation]:
    account = pod.spec.service_account_name
    for binding in bindings_by(view, ("ServiceAccount", account)):
        # Every namespace has a `default`, so another's binding of it is rarely meant for this one.
        related = account != "default" or binding.namespace == pod.namespace
        if related and grant_of(view, binding).allows(denial):
            named = next(s for s in binding.subjects if (s.kind, s.name) == ("ServiceAccount", account))
            yield Explanation(
                f"{binding.ref} grants that to ServiceAccount {account} of namespace "
                f"{named.namespace or binding.namespace}, but the pod runs in {pod.namespace}",
                f"If {binding.ref} is meant for this workload, set its subject's namespace to {pod.namespace}. "
                "The account that it names now loses these rights.",
            )


def _near_misses(denial: Denial, grants: Sequence[Grant]) -> Iterator[Explanation]:
    for grant in grants:
        role = role_of(grant.binding)
        for rule in grant.rules if grant.reaches(denial) and not denial.path else ():
            others = [group for group in rule.api_groups if permits([rule], replace(denial, group=group))]
            if names(rule, denial.group, denial.rule_resource):
                if not rule.resource_names:
                    yield Explanation(f"{role} allows only {listing(rule.verbs, 8)} on {denial.what}")
                elif {"*", denial.verb}.intersection(rule.verbs):
                    yield Explanation(f"{role} allows that only for the names {listing(rule.resource_names)}")
            elif others and denial.rule_resource in rule.resources:
                yield Explanation(
                    f'{role} names {denial.resource} in API group "{others[0]}", not "{denial.group}"'
                )
            elif denial.subresource and names(rule, denial.group, denial.resource):
                parent = qualified(denial.group, denial.resource)
                yield Explanation(f"{role} names {parent}, which does not include its {denial.subresource}")


def _missing_role(view: View, denial: Denial, grants: Sequence[Grant]) -> Iterator[Explanation]:
    for grant in grants:
        role = role_of(grant.binding)
        direct = any(subject.kind != "Group" for subject in grant.binding.subjects)
        kind = ROLE if role.namespace else CLUSTER_ROLE
        if direct and grant.reaches(denial) and view.missing(kind, role.name, role.namespace):
            state = "does not exist" if view.omits_nothing else "is not in the dump"
            yield Explanation(f"{grant.binding.ref} refers to {role}, which {state}")
