"""Looks for the controller that would remove a finalizer. Any trace of one means that it is not gone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bot.playbook import CRD, LEASE, ManagedObject, Ref, Unknown, View, listing
from playbooks.common.backends_absence import runners_in, sees_workloads, state_of
from playbooks.common.backends_installers import installer_of
from playbooks.namespaces import grants, signs_of_life
from playbooks.namespaces import product_names as names
from playbooks.namespaces.grants import Account


@dataclass(frozen=True)
class Controller:
    state: Literal["present", "gone", "unknown"]
    evidence: tuple[str, ...]
    blames: tuple[Ref, ...] = ()
    doubts: tuple[Ref, ...] = ()  # workloads that may write anything, with no tie to this finalizer


@dataclass(frozen=True)
class _Search:
    finalizer: str
    types: list[str]
    resources: list[tuple[str, str]]  # the same, as group and plural
    holders: Sequence[ManagedObject]
    clues: set[str]
    accounts: set[Account]  # granted writes by name or group
    almighty: set[Ref]  # workloads that may write everything

    @property
    def homes(self) -> set[str]:
        return {namespace for namespace, _ in self.accounts}

    @property
    def custom_plurals(self) -> set[str]:
        return {plural for group, plural in self.resources if "." in group and not group.endswith(".k8s.io")}


def controller_of(
    view: View, finalizer: str, types: set[str], holders: Sequence[ManagedObject]
) -> Controller:
    """`types` are the `plural.group` names of what carries the finalizer."""
    resources = [(group, plural) for plural, _, group in (name.partition(".") for name in sorted(types))]
    search = _Search(
        finalizer,
        sorted(types),
        resources,
        holders,
        names.clues_in(finalizer, [group for group, _ in resources], holders),
        {account for group, plural in resources for account in grants.writers_of(view, group, plural)},
        _running_as(view, grants.writers_of_everything(view)),
    )
    if found := _workload(view, search) or _installer(view, search) or _elsewhere(view, search):
        return found
    if why := _unproven(view, search):
        return Controller("unknown", (why,))
    return Controller("gone", _absence(search), doubts=tuple(sorted(search.almighty)))


def _workload(view: View, search: _Search) -> Controller | None:
    granted, almighty = _running_as(view, search.accounts), search.almighty
    # Operands share their operator's name and outlive it, so a name alone needs a sign of a controller.
    likely = {
        ref
        for ref in names.named(view, search.clues)
        if ref in granted | almighty or names.like_a_controller(ref) or not _sees_grants(view)
    }
    likely |= {ref for ref in almighty if names.named_after(ref.qualified_name, search.clues)}
    likely |= {
        ref
        for ref in almighty
        if _is_add_on(view, ref) and names.named_after(ref.name, search.custom_plurals)
    }
    likely |= names.known_controllers(view, search.finalizer)
    # Few may write a custom resource, so there a grant is telling. Many may write a built-in one.
    if search.custom_plurals:
        likely = (likely & granted) or granted or likely
    if not (found := sorted(likely or granted)):
        return None
    lines = (f"Its controller may be {ref.name}: {state_of(view, ref)}" for ref in found[:3])
    return Controller("present", tuple(lines), tuple(sorted(likely)))


def _installer(view: View, search: _Search) -> Controller | None:
    def fits(namespace: str, name: str) -> bool:
        return (namespace, name) in search.accounts or names.named_after(name, search.clues)

    definitions = [found for name in search.types if (found := view.get(CRD, name))]
    installer = installer_of(view, definitions, fits, search.types)
    if installer is None:
        return None
    return Controller("present", (f"Its controller may be on its way: {installer.fact}",), installer.blames)


def _elsewhere(view: View, search: _Search) -> Controller | None:
    signs = list(dict.fromkeys(signs_of_life.activity(view, search.holders)))[:2]
    if writers := {each for pair in search.resources for each in grants.outside_writers_of(view, *pair)}:
        signs.append(
            f"{listing(sorted(writers), 3)} may write {listing(search.types)}, "
            "so its controller may run outside the cluster"
        )
    if not signs and not isinstance(leases := view.query(LEASE), Unknown):
        signs = list(signs_of_life.renewed(view, leases, search.clues, search.homes))[:1]
    return Controller("present", tuple(signs)) if signs else None


def _unproven(view: View, search: _Search) -> str:
    sees_homes = search.homes and not view.live and all(sees_workloads(view, home) for home in search.homes)
    if not (sees_workloads(view, None) or sees_homes):
        return "Not every workload is in sight, so its controller may exist"
    blind = view.live and (not _sees_grants(view) or isinstance(view.query(LEASE), Unknown))
    if blind or not search.resources:
        return "Its objects, or the roles and leases that show controllers, are out of sight"
    if not _sees_grants(view):
        unplaced = sorted(ref for ref in names.named(view, names.CONTROLLER_WORDS) if _is_add_on(view, ref))
        if unplaced:
            return f"Without the roles, {listing(unplaced, 3)} cannot be ruled out"
    # An idle account shows who the controller was. Without one, it may never have had a role of its own.
    operators = sorted(
        ref
        for ref in search.almighty
        if names.like_a_controller(ref) and _is_add_on(view, ref) and not names.has_a_known_job(ref)
    )
    if operators and not search.accounts:
        return f"No role names these objects, so {listing(operators, 3)}, with wildcard rights, cannot be ruled out"
    return ""


def _absence(search: _Search) -> tuple[str, ...]:
    what = listing(search.types)
    accounts = listing(f"{namespace}/{name or '*'}" for namespace, name in sorted(search.accounts))
    return (
        f"No workload runs as {accounts}, which may write {what}"
        if accounts
        else f"No service account, user or group is seen to be granted writes on {what}",
        "No workload, lease or installer matches the finalizer's name or the objects' field managers",
        *(["No controller has written them since their deletion"] if search.holders else []),
    )


def _running_as(view: View, accounts: set[Account]) -> set[Ref]:
    return {
        runner.owner
        for namespace in {namespace for namespace, _ in accounts}
        for runner in runners_in(view, namespace)
        if accounts & {(namespace, runner.spec.service_account_name), (namespace, "")}
        and runner.labels.get("app.kubernetes.io/name") != "svcat-bot"  # its rights are for this very fix
    }


def _sees_grants(view: View) -> bool:
    return all(view.sees(kind) for kind in grants.RBAC_KINDS[: None if view.live else 2])


def _is_add_on(view: View, workload: Ref) -> bool:
    return not view.tuning.is_system(workload.namespace) or workload.namespace == "openshift-operators"
