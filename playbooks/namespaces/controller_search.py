"""What there is to go by in looking for a finalizer's controller, and the workloads that it points to."""

from collections.abc import Sequence

from msgspec import Struct

from bot.playbook import CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ManagedObject, Ref, View
from playbooks.common.backends_absence import pod_sources_in
from playbooks.namespaces import grants
from playbooks.namespaces import product_names as names
from playbooks.namespaces.grants import Account


class ControllerSearch(Struct, frozen=True):
    finalizer: str
    holders: Sequence[ManagedObject]
    types: list[str]  # of the holders, as `plural.group`
    resources: list[tuple[str, str]]  # the same, as group and plural
    clues: set[str]  # words that its name may have
    accounts: set[Account]  # granted writes on those types by name or group
    granted: set[Ref]  # the workloads that run as those accounts
    may_write_anything: set[Ref]

    @property
    def homes(self) -> set[str]:
        return {namespace for namespace, _ in self.accounts}

    @property
    def custom_plurals(self) -> set[str]:
        return {plural for group, plural in self.resources if "." in group and not group.endswith(".k8s.io")}


def search_for(
    view: View, finalizer: str, types: set[str], holders: Sequence[ManagedObject]
) -> ControllerSearch:
    resources = [(group, plural) for plural, _, group in (name.partition(".") for name in sorted(types))]
    accounts = {account for group, plural in resources for account in grants.writers_of(view, group, plural)}
    return ControllerSearch(
        finalizer=finalizer,
        holders=holders,
        types=sorted(types),
        resources=resources,
        clues=names.clues_in(finalizer, [group for group, _ in resources], holders),
        accounts=accounts,
        granted=_running_as(view, accounts),
        may_write_anything=_running_as(view, grants.writers_of_everything(view)),
    )


def likely_workloads(view: View, search: ControllerSearch) -> set[Ref]:
    by_name = (
        _named_after_it(view, search)
        | _named_among_wildcard_writers(view, search)
        | names.known_controllers(view, search.finalizer)
    )
    # Few may write a custom resource, so there a grant is telling. Many may write a built-in one.
    if search.custom_plurals and search.granted:
        return (by_name & search.granted) or search.granted
    return by_name


def sees_grants(view: View) -> bool:
    """In a dump, the cluster's roles and bindings have to do."""
    needed = grants.RBAC_KINDS if view.omits_nothing else (CLUSTER_ROLE, CLUSTER_ROLE_BINDING)
    return all(view.sees(kind) for kind in needed)


def is_add_on(view: View, workload: Ref) -> bool:
    return not view.tuning.is_system(workload.namespace) or workload.namespace == "openshift-operators"


def _named_after_it(view: View, search: ControllerSearch) -> set[Ref]:
    """Operands share their operator's name and outlive it, so a name alone needs a sign of a controller."""
    writers = search.granted | search.may_write_anything
    return {
        ref
        for ref in names.named(view, search.clues)
        if ref in writers or names.like_a_controller(ref) or not sees_grants(view)
    }


def _named_among_wildcard_writers(view: View, search: ControllerSearch) -> set[Ref]:
    return {
        ref
        for ref in search.may_write_anything
        if names.named_after(ref.qualified_name, search.clues)
        or (is_add_on(view, ref) and names.named_after(ref.name, search.custom_plurals))
    }


def _running_as(view: View, accounts: set[Account]) -> set[Ref]:
    return {
        source.owner
        for namespace in {namespace for namespace, _ in accounts}
        for source in pod_sources_in(view, namespace)
        if accounts & {(namespace, source.spec.service_account_name), (namespace, "")}
        and source.labels.get("app.kubernetes.io/name") != "svcat-bot"  # its rights are for this very fix
    }
