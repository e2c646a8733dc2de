"""The words that may name a finalizer's controller, and the workloads that carry them."""

from collections.abc import Iterable, Sequence
from typing import Any

from bot.playbook import DAEMON_SET, DEPLOYMENT, POD, STATEFUL_SET, Index, Kind, ManagedObject, Ref, View
from playbooks.common.backends_absence import as_pod_sources, pod_spec
from playbooks.common.backends_names import product_words, words

CONTROLLER_WORDS = {"operator", "controller", "manager"}
_COMMON_WORDS = {
    *("io", "com", "org", "net", "dev", "sh", "co", "k8s", "x", "kubernetes", "kube", "apps", "core"),
    *("finalizer", "finalizers", "cleanup", "resources", "protection", "batch", "networking", "rbac"),
    *("authorization", "client", "go", "http", "kubectl", "oc", "helm", "apply", "create", "edit", "patch"),
    "github",
}
# They write all that they deploy, so neither their rights nor their writes tie them to a finalizer.
_DEPLOYERS = ("argocd", "kustomize-controller", "helm", "terraform", "svcat-bot")
_DEPLOYER_WORDS = {"argocd", "argo", "gitops", "flux", "kustomize", "helm", "fleet", "kapp"}
# These may write everything, and are named neither like their finalizers nor like their API groups.
_KNOWN_CONTROLLERS = {"cattle.io": ("rancher",), "operators.coreos.com": ("olm-operator", "catalog-operator")}
_SHORTEST_STEM = 4


def _name_words(obj: Any) -> set[str]:
    images = (
        each.image.split("@")[0].rsplit(":", 1)[0].split("/", 1)[-1] for each in pod_spec(obj).containers
    )
    return words(" ".join((obj.name, obj.namespace, *images)))


_NAMED_KINDS: tuple[Kind[Any], ...] = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)
_BY_WORD: tuple[Index[Any], ...] = tuple(Index(kind, _name_words) for kind in _NAMED_KINDS)
_PODS_BY_WORD = Index(POD, _name_words)  # for dumps only: too big for a live cluster


def clues_in(finalizer: str, groups: list[str], holders: Sequence[ManagedObject]) -> set[str]:
    managers = (entry.manager for holder in holders for entry in holder.metadata.managed_fields)
    writers = (manager for manager in managers if not manager.lower().startswith(_DEPLOYERS))
    clues = product_words(" ".join((finalizer.partition("/")[0], *groups, *writers))) - _COMMON_WORDS
    return clues - {"openshift"} or clues


def named(view: View, clues: Iterable[str]) -> set[Ref]:
    indexes = _BY_WORD if view.omits_nothing else (*_BY_WORD, _PODS_BY_WORD)
    found = (obj for index in indexes for clue in clues for obj in view.lookup(index, clue))
    return {source.owner for source in as_pod_sources(view, found)}


def named_after(name: str, clues: set[str]) -> bool:
    """A domain often lengthens the product's name, as fluxcd.io does that of flux-system."""
    own = words(name)
    stems = tuple(word for word in own - _COMMON_WORDS - CONTROLLER_WORDS if len(word) >= _SHORTEST_STEM)
    return any(clue in own or clue.startswith(stems) for clue in clues)


def known_controllers(view: View, finalizer: str) -> set[Ref]:
    domain = finalizer.partition("/")[0]
    names = {name for known, each in _KNOWN_CONTROLLERS.items() if domain.endswith(known) for name in each}
    return {ref for ref in named(view, words(" ".join(names)) - CONTROLLER_WORDS) if ref.name in names}


def like_a_controller(workload: Ref) -> bool:
    return bool(CONTROLLER_WORDS & words(workload.qualified_name))


def has_a_known_job(workload: Ref) -> bool:
    """It is known to hold wildcard rights for deploying, and its own finalizers are known too."""
    known = any(workload.name in names for names in _KNOWN_CONTROLLERS.values())
    return known or bool(_DEPLOYER_WORDS & words(workload.qualified_name))
