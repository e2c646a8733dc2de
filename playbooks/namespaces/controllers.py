"""Looks for the controller that would remove a finalizer. Any trace of one means that it is not gone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

from bot.diagnosis.interface import View
from bot.model.checks import Unknown
from bot.model.kinds import DAEMON_SET, DEPLOYMENT, LEASE, POD, STATEFUL_SET, Index, Kind
from bot.model.objects.meta import ManagedObject
from bot.model.refs import Ref
from bot.model.words import listing
from playbooks.common.backends_absence import as_runners, pod_spec, runners_in, sees_workloads, state_of
from playbooks.common.backends_names import product_words, words
from playbooks.namespaces import grants
from playbooks.namespaces.grants import Account

_CONTROLLER_WORDS = {"operator", "controller", "manager"}
_COMMON_WORDS = {
    *(
        "io",
        "com",
        "org",
        "net",
        "dev",
        "sh",
        "co",
        "k8s",
        "x",
        "kubernetes",
        "kube",
        "apps",
        "core",
        "github",
    ),
    *("finalizer", "finalizers", "cleanup", "resources", "protection", "batch", "networking", "rbac"),
    *("authorization", "client", "go", "http", "kubectl", "oc", "helm", "apply", "create", "edit", "patch"),
}
_DEPLOYERS = (
    "argocd",
    "kustomize-controller",
    "helm",
    "terraform",
    "svcat-bot",
)  # they write all they deploy
# These may write everything, and are named neither like their finalizers nor like their API groups.
_KNOWN_CONTROLLERS = {"cattle.io": ("rancher",), "operators.coreos.com": ("olm-operator", "catalog-operator")}
_SHORTEST_STEM = 4
_LEASE_FRESH = timedelta(minutes=3)  # the list of leases can be a minute old


@dataclass(frozen=True)
class Controller:
    state: Literal["present", "gone", "unknown"]
    evidence: tuple[str, ...]
    blames: tuple[Ref, ...] = ()
    doubts: tuple[Ref, ...] = ()  # workloads that may write anything, with no tie to this finalizer


def _name_words(obj: Any) -> set[str]:
    images = (
        each.image.split("@")[0].rsplit(":", 1)[0].split("/", 1)[-1] for each in pod_spec(obj).containers
    )
    return words(" ".join((obj.name, obj.namespace, *images)))


_NAMED_KINDS: tuple[Kind[Any], ...] = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)
_BY_WORD: tuple[Index[Any], ...] = tuple(Index(kind, _name_words) for kind in _NAMED_KINDS)
_PODS_BY_WORD = Index(POD, _name_words)  # for dumps only: too big for a live cluster


def controller_of(
    view: View, finalizer: str, types: set[str], holders: Sequence[ManagedObject]
) -> Controller:
    """`types` are the `plural.group` names of what carries the finalizer."""
    resources = [(group, plural) for plural, _, group in (name.partition(".") for name in sorted(types))]
    accounts = {account for group, plural in resources for account in grants.writers_of(view, group, plural)}
    granted = _running_as(view, accounts)
    almighty = _running_as(view, grants.writers_of_everything(view))
    clues = _clues(finalizer, [group for group, _ in resources], holders)
    named = _named(view, clues)
    sees_grants = all(view.sees(kind) for kind in grants.RBAC_KINDS[: None if view.live else 2])
    # Operands share their operator's name and outlive it, so a name alone needs a sign of a controller.
    likely = {ref for ref in named if ref in granted | almighty or _controls(ref) or not sees_grants}
    likely |= {ref for ref in almighty if _named_after(ref, clues)}
    likely |= _known_controllers(view, finalizer)
    # Few may write a custom resource, so there a grant is telling. Many may write a built-in one.
    if any("." in group and not group.endswith(".k8s.io") for group, _ in resources):
        likely = (likely & granted) or granted or likely
    if found := sorted(likely or granted):
        lines = (f"Its controller may be {ref.name}: {state_of(view, ref)}" for ref in found[:3])
        return Controller("present", tuple(lines), tuple(sorted(likely)))

    leases = view.query(LEASE)
    for lease in () if isinstance(leases, Unknown) else leases:
        tied = (
            clues & words(f"{lease.name} {lease.spec.holder_identity}")
            and lease.namespace != "kube-node-lease"
        )
        if tied and view.within(lease.spec.renew_time, _LEASE_FRESH):
            return Controller("present", (f"{lease.ref} is being renewed, so its controller may be running",))

    homes = sorted({namespace for namespace, _ in accounts})
    if not (
        sees_workloads(view, None)
        or (homes and not view.live and all(sees_workloads(view, h) for h in homes))
    ):
        return Controller("unknown", ("Not every workload is in sight, so its controller may exist",))
    if not resources or (view.live and (not sees_grants or isinstance(leases, Unknown))):
        return Controller(
            "unknown", ("Its objects, or the roles and leases that show controllers, are out of sight",)
        )
    if not sees_grants and (unplaced := [r for r in _named(view, _CONTROLLER_WORDS) if _is_add_on(view, r)]):
        return Controller(
            "unknown", (f"Without the roles, {listing(sorted(unplaced), 3)} cannot be ruled out",)
        )
    return Controller("gone", _absence(accounts, types), doubts=tuple(sorted(almighty)))


def _absence(accounts: set[Account], types: set[str]) -> tuple[str, ...]:
    what = listing(sorted(types))
    names = listing(f"{namespace}/{name or '*'}" for namespace, name in sorted(accounts))
    return (
        f"No workload runs as {names}, which may write {what}"
        if accounts
        else f"No service account is seen to be granted writes on {what}",
        "No workload or lease matches the finalizer's name or the objects' field managers",
    )


def _clues(finalizer: str, groups: list[str], holders: Sequence[ManagedObject]) -> set[str]:
    managers = (entry.manager for holder in holders for entry in holder.metadata.managed_fields)
    writers = (manager for manager in managers if not manager.lower().startswith(_DEPLOYERS))
    clues = product_words(" ".join((finalizer.partition("/")[0], *groups, *writers))) - _COMMON_WORDS
    return clues - {"openshift"} or clues


def _named(view: View, clues: Iterable[str]) -> set[Ref]:
    indexes = _BY_WORD if view.live else (*_BY_WORD, _PODS_BY_WORD)
    found = (obj for index in indexes for clue in clues for obj in view.lookup(index, clue))
    return {runner.owner for runner in as_runners(view, found)}


def _named_after(workload: Ref, clues: set[str]) -> bool:
    """A domain often lengthens the product's name, as fluxcd.io does that of flux-system."""
    own = words(workload.qualified_name)
    stems = tuple(word for word in own - _COMMON_WORDS - _CONTROLLER_WORDS if len(word) >= _SHORTEST_STEM)
    return any(clue in own or clue.startswith(stems) for clue in clues)


def _known_controllers(view: View, finalizer: str) -> set[Ref]:
    domain = finalizer.partition("/")[0]
    names = {name for known, each in _KNOWN_CONTROLLERS.items() if domain.endswith(known) for name in each}
    return {ref for ref in _named(view, words(" ".join(names)) - _CONTROLLER_WORDS) if ref.name in names}


def _running_as(view: View, accounts: set[Account]) -> set[Ref]:
    return {
        runner.owner
        for namespace in {namespace for namespace, _ in accounts}
        for runner in runners_in(view, namespace)
        if accounts & {(namespace, runner.spec.service_account_name), (namespace, "")}
        and runner.labels.get("app.kubernetes.io/name") != "svcat-bot"  # its rights are for this very fix
    }


def _controls(workload: Ref) -> bool:
    return bool(_CONTROLLER_WORDS & words(workload.qualified_name))


def _is_add_on(view: View, workload: Ref) -> bool:
    return not view.tuning.is_system(workload.namespace) or workload.namespace == "openshift-operators"
