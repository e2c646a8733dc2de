"""Looks for the controller that would remove a finalizer. Any trace of one means that it is not gone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bot.playbook import CRD, LEASE, ManagedObject, Ref, Unknown, View, listing
from playbooks.common.backends_absence import sees_workloads, state_of
from playbooks.common.backends_installers import installer_of
from playbooks.namespaces import grants, signs_of_life
from playbooks.namespaces import product_names as names
from playbooks.namespaces.controller_search import (
    ControllerSearch,
    is_add_on,
    likely_workloads,
    search_for,
    sees_grants,
)


@dataclass(frozen=True)
class Controller:
    state: Literal["present", "gone", "unknown"]
    evidence: tuple[str, ...]
    blames: tuple[Ref, ...] = ()
    doubts: tuple[Ref, ...] = ()  # workloads that may write anything, with no tie to this finalizer


def controller_of(
    view: View, finalizer: str, types: set[str], holders: Sequence[ManagedObject]
) -> Controller:
    """`types` are the `plural.group` names of what carries the finalizer."""
    search = search_for(view, finalizer, types, holders)
    if found := _workload(view, search) or _installer(view, search) or _elsewhere(view, search):
        return found
    if why := _out_of_sight(view, search) or _not_ruled_out(view, search):
        return Controller("unknown", (why,))
    return Controller("gone", _absence(search), doubts=tuple(sorted(search.may_write_anything)))


def _workload(view: View, search: ControllerSearch) -> Controller | None:
    """Any workload with a grant is a sign of life, but only a likely one is blamed."""
    likely = sorted(likely_workloads(view, search))
    if not (found := likely or sorted(search.granted)):
        return None
    lines = (f"Its controller may be {ref.name}: {state_of(view, ref)}" for ref in found[:3])
    return Controller("present", tuple(lines), tuple(likely))


def _installer(view: View, search: ControllerSearch) -> Controller | None:
    def fits(namespace: str, name: str) -> bool:
        return (namespace, name) in search.accounts or names.named_after(name, search.clues)

    definitions = [found for name in search.types if (found := view.get(CRD, name))]
    installer = installer_of(view, definitions, fits, search.types)
    if installer is None:
        return None
    return Controller("present", (f"Its controller may be on its way: {installer.fact}",), installer.blames)


def _elsewhere(view: View, search: ControllerSearch) -> Controller | None:
    signs = list(dict.fromkeys(signs_of_life.activity(view, search.holders)))[:2]
    if writers := {each for pair in search.resources for each in grants.outside_writers_of(view, *pair)}:
        signs.append(
            f"{listing(sorted(writers), 3)} may write {listing(search.types)}, "
            "so its controller may run outside the cluster"
        )
    if not signs and not isinstance(leases := view.query(LEASE), Unknown):
        signs = list(signs_of_life.renewed(view, leases, search.clues, search.homes))[:1]
    return Controller("present", tuple(signs)) if signs else None


def _out_of_sight(view: View, search: ControllerSearch) -> str:
    if not _sees_where_it_could_run(view, search):
        return "Not every workload is in sight, so its controller may exist"
    refused = view.can_check_now and (not sees_grants(view) or isinstance(view.query(LEASE), Unknown))
    if refused or not search.resources:
        return "Its objects, or the roles and leases that show controllers, are out of sight"
    return ""


def _sees_where_it_could_run(view: View, search: ControllerSearch) -> bool:
    if sees_workloads(view, None):
        return True
    # A dump seldom has every namespace, so those of the granted accounts have to do.
    homes = set() if view.omits_nothing else search.homes
    return bool(homes) and all(sees_workloads(view, home) for home in homes)


def _not_ruled_out(view: View, search: ControllerSearch) -> str:
    if not sees_grants(view):
        unplaced = sorted(ref for ref in names.named(view, names.CONTROLLER_WORDS) if is_add_on(view, ref))
        if unplaced:
            return f"Without the roles, {listing(unplaced, 3)} cannot be ruled out"
    if search.accounts:
        return ""  # an idle account shows who the controller was
    operators = sorted(
        ref
        for ref in search.may_write_anything
        if names.like_a_controller(ref) and is_add_on(view, ref) and not names.has_a_known_job(ref)
    )
    if operators:
        return f"No role names these objects, so {listing(operators, 3)}, with wildcard rights, cannot be ruled out"
    return ""


def _absence(search: ControllerSearch) -> tuple[str, ...]:
    what = listing(search.types)
    accounts = listing(f"{namespace}/{name or '*'}" for namespace, name in sorted(search.accounts))
    return (
        f"No workload runs as {accounts}, which may write {what}"
        if accounts
        else f"No service account, user or group is seen to be granted writes on {what}",
        "No workload, lease or installer matches the finalizer's name or the objects' field managers",
        *(["No controller has written them since their deletion"] if search.holders else []),
    )
