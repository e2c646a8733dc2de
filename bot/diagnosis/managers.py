"""Who manages an object, and so whether a patch to it would last."""

from typing import Any

from bot.cluster.view import View
from bot.diagnosis.argo_sources import APPLICATIONS, argo_source
from bot.diagnosis.argo_sources import ARGO_APPLICATION as ARGO_APPLICATION
from bot.diagnosis.flux_sources import (
    FLUX_SOURCE_KINDS,
    HELM_RELEASE,
    KUSTOMIZATION,
    kustomization_source,
    release_source,
)
from bot.model.kinds import CLUSTER_OPERATOR, CLUSTER_VERSION, Index, Kind
from bot.model.managers import GitSource
from bot.model.managers import Manager as Manager
from bot.model.objects.meta import ManagedObject

OWNERSHIP_KINDS: tuple[Kind[Any], ...] = (
    ARGO_APPLICATION,
    CLUSTER_OPERATOR,
    KUSTOMIZATION,
    HELM_RELEASE,
    *FLUX_SOURCE_KINDS,
)
"""What a playbook declares under `reads` to use this module."""

_OPERATORS = Index(
    CLUSTER_OPERATOR, lambda co: [r.name for r in co.status.related_objects if r.resource == "namespaces"]
)
_ONE_OFF_MANAGERS = ("kubectl", "oc", "helm", "svcat-bot", "before-first-apply", "terraform", "hashicorp")
_HELM_RECONCILERS = ("helm-controller", "helm-operator")
# By the label or annotation that each leaves on what it keeps in sync.
_SYNCERS = {
    "fluxcd.io/sync-checksum": ("Flux", "its Git source"),
    "fluxcd.io/sync-gc-mark": ("Flux", "its Git source"),
    "configsync.gke.io/resource-id": ("Config Sync", "its Git source"),
    "configmanagement.gke.io/managed": ("Config Sync", "its Git source"),
    "resources.gardener.cloud/managed-by": ("Gardener", "the Shoot's specification"),
}


def manager_of(view: View, obj: ManagedObject) -> Manager | None:
    """The strictest of the object's managers that the bot knows."""
    every = (
        _openshift(view, obj),
        _controller(obj),
        _flux(view, obj),
        _syncer(obj),
        _argo(view, obj),
        _helm(obj),
    )
    found = [manager for manager in every if manager]
    return next((manager for manager in found if manager.reverts), found[0] if found else None)


def _openshift(view: View, obj: ManagedObject) -> Manager | None:
    meta = obj.metadata
    version = view.get(CLUSTER_VERSION, "version")
    if meta.annotations.get("release.openshift.io/create-only") == "true":
        return None
    for override in version.spec.overrides if version else ():
        same = (override.kind, override.namespace, override.name) == (
            obj.resource.kind,
            obj.namespace,
            obj.name,
        )
        if same and override.unmanaged:
            return None
    if (
        any(key.startswith("include.release.openshift.io/") for key in meta.annotations)
        or any(owner.kind == "ClusterVersion" for owner in meta.owner_references)
        or "cluster-version-operator" in _writers(obj)
    ):
        return Manager("the cluster version operator", "the OpenShift release, through a support case", True)
    if "olm.owner" in meta.labels:
        return Manager(f"OLM, for {meta.labels['olm.owner']}", "the Subscription's spec.config", True)
    operators = view.lookup(_OPERATORS, obj.namespace) if obj.namespace.startswith("openshift-") else ()
    own_namespace = obj.namespace.startswith("openshift-")
    if own_namespace or any(key.startswith("operator.openshift.io/") for key in meta.annotations):
        best = min(operators, key=lambda co: (co.name not in obj.namespace, -len(co.name)), default=None)
        name = f"the {best.name} operator" if best else "an OpenShift operator"
        return Manager(name, "that operator's own resource, or through a support case", True)
    return None


def _controller(obj: ManagedObject) -> Manager | None:
    meta = obj.metadata
    if owners := sorted(meta.owner_references, key=lambda owner: not owner.controller):
        owner = f"{owners[0].kind} {owners[0].name}"
        return Manager(f"the operator of {owner}", owner, True)
    if meta.labels.get("addonmanager.kubernetes.io/mode") == "Reconcile":
        return Manager("the add-on manager", "the add-on's configuration at your provider", True)
    if primary := meta.annotations.get("operator-sdk/primary-resource"):
        return Manager(f"the operator of {primary}", primary, True)
    for name in (*_writers(obj), meta.labels.get("app.kubernetes.io/managed-by", "")):
        if "operator" in name.lower():
            return Manager(name, "that operator's own resource", True)
    return None


def _flux(view: View, obj: ManagedObject) -> Manager | None:
    meta = obj.metadata
    settings = {**meta.labels, **meta.annotations}
    name = meta.labels.get("kustomize.toolkit.fluxcd.io/name")
    if name or "kustomize-controller" in _writers(obj):
        paused = settings.get("kustomize.toolkit.fluxcd.io/reconcile") == "disabled"
        title = f"Flux (Kustomization {name})" if name else "Flux"
        return _with_source(title, "its Git source", not paused, kustomization_source(view, obj))
    name = meta.labels.get("helm.toolkit.fluxcd.io/name")
    if name or "helm-controller" in _writers(obj):
        # Drift correction is a setting of the HelmRelease, so only an opt-out on the object is known to be safe.
        exempt = settings.get("helm.toolkit.fluxcd.io/driftDetection") == "disabled"
        title = f"Flux (HelmRelease {name})" if name else "Flux"
        return _with_source(title, "the HelmRelease's values", not exempt, release_source(view, obj))
    return None


def _syncer(obj: ManagedObject) -> Manager | None:
    marks = {**obj.metadata.labels, **obj.metadata.annotations}
    if (
        "disabled" in marks.get("configmanagement.gke.io/managed", "")
        or marks.get("fluxcd.io/ignore") == "true"
    ):
        return None
    return next(
        (Manager(name, where, True) for mark, (name, where) in _SYNCERS.items() if mark in marks), None
    )


def _argo(view: View, obj: ManagedObject) -> Manager | None:
    meta = obj.metadata
    tracked = meta.annotations.get("argocd.argoproj.io/tracking-id", "").partition(":")[0]
    certain = tracked or meta.labels.get("argocd.argoproj.io/instance", "")
    name = certain or meta.labels.get("app.kubernetes.io/instance", "")
    applications = view.lookup(APPLICATIONS, name) if name else ()
    if not (certain or applications or any(writer.startswith("argocd") for writer in _writers(obj))):
        return None
    policies = [application.spec.sync_policy.automated for application in applications]
    heals = not policies or any(policy and policy.enabled and policy.self_heal for policy in policies)
    source = argo_source(view, obj)
    name = source.owner.name if source else name
    return _with_source(
        f"Argo CD (Application {name})" if name else "Argo CD", "its Git source", heals, source
    )


def _with_source(name: str, where: str, reverts: bool, source: GitSource | None) -> Manager:
    return Manager(name, f"{where} ({source})" if source else where, reverts, source=source)


def _helm(obj: ManagedObject) -> Manager | None:
    meta = obj.metadata
    release = meta.annotations.get("meta.helm.sh/release-name")
    if release or meta.labels.get("app.kubernetes.io/managed-by") in ("Helm", "Tiller"):
        return Manager(f"Helm (release {release})" if release else "Helm", "the chart's values", False)
    return None


def _writers(obj: ManagedObject) -> list[str]:
    managers = (entry.manager for entry in obj.metadata.managed_fields if not entry.subresource)
    return [
        manager
        for manager in managers
        if manager in _HELM_RECONCILERS or manager.split("-")[0].lower() not in _ONE_OFF_MANAGERS
    ]
