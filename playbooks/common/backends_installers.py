"""Installers that are at work on a product, or still want it. Its workloads are then missing, not gone."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from bot.playbook import JOB, Index, Job, Kind, ManagedObject, Object, Ref, View, define
from playbooks.common.olm import SERVICE_VERSION, SUBSCRIPTION, ServiceVersion, Subscription

_EXTENSION = define("olm.operatorframework.io/v1", "ClusterExtension", ManagedObject, namespaced=False)
_APPLICATION = define(
    "argoproj.io/v1alpha1",
    "Application",
    ManagedObject,
    fields=frozenset({("status", "operationState", "phase")}),
)
INSTALLER_KINDS: tuple[Kind[Any], ...] = (SERVICE_VERSION, SUBSCRIPTION, _EXTENSION, _APPLICATION, JOB)
"""What a playbook declares under `reads` to use this module."""

OWED_INSTALLER = "no installer is at work on it"

_PACKAGE_LABEL = "operators.coreos.com/"  # followed by `package.namespace`
_EXTENSION_LABEL = "olm.operatorframework.io/owner-name"


class Installer(Struct, frozen=True):
    fact: str
    blames: tuple[Ref, ...] = ()


def installer_of(
    view: View,
    marked: Sequence[Object],
    fits: Callable[[str, str], bool],
    definitions: Sequence[str] = (),
) -> Installer | None:
    """`marked` are what the product left, and `definitions` the names of its CRDs.

    Where those name no installer, `fits(namespace, name)` says whether an operator may be that product.
    """
    return next(_installers(view, marked, fits, definitions), None)


def _installers(
    view: View, marked: Sequence[Object], fits: Callable[[str, str], bool], definitions: Sequence[str]
) -> Iterator[Installer]:
    packages = {package for obj in marked for package in _packages_marked(obj)}
    # OLM retries in every phase, and puts back what a finished install has lost.
    for version in view.list(SERVICE_VERSION):
        owned = {each.name for each in version.spec.definitions.owned}
        if not version.deleting and (
            _package(version.name) in packages
            or owned.intersection(definitions)
            or any(fits(version.namespace, name) for name in _missing_workloads(version))
        ):
            yield Installer(
                f"OLM has {version.ref} in phase {version.status.phase or 'Pending'}", (version.ref,)
            )
    for subscription in view.list(SUBSCRIPTION):
        names = _packages_wanted(subscription)
        status = subscription.status
        unfinished = not status.installed_csv or status.installed_csv != status.current_csv
        if not subscription.deleting and (
            names & packages or (unfinished and any(fits(subscription.namespace, name) for name in names))
        ):
            yield Installer(f"{subscription.ref} asks OLM for its operator", (subscription.ref,))
    if packages and (view.fails_to_see(SERVICE_VERSION) or view.fails_to_see(SUBSCRIPTION)):
        yield Installer("OLM installed it, and what OLM is doing now is out of sight")
    for obj in marked:
        yield from _extensions(view, obj)
        yield from _deploys(view, obj)


def _package(version_name: str) -> str:
    """An upgrade replaces `acme.v1.2.0` with `acme.v1.3.0`, and leftovers name either."""
    return version_name.partition(".")[0]


def _packages_marked(obj: Object) -> set[str]:
    meta = obj.metadata
    names = [
        meta.labels.get("olm.owner", ""),
        *(key.removeprefix(_PACKAGE_LABEL) for key in meta.labels if key.startswith(_PACKAGE_LABEL)),
        *(owner.name for owner in meta.owner_references if owner.kind == "ClusterServiceVersion"),
    ]
    return {_package(name) for name in names if name}


def _packages_wanted(subscription: Subscription) -> set[str]:
    names = (subscription.spec.name, subscription.status.current_csv, subscription.status.installed_csv)
    return {_package(name) for name in names if name}


def _missing_workloads(version: ServiceVersion) -> list[str]:
    if version.status.phase == "Succeeded":
        return []
    return [_package(version.name), *(each.name for each in version.spec.install.spec.deployments)]


def _extensions(view: View, obj: Object) -> Iterator[Installer]:
    if name := obj.metadata.labels.get(_EXTENSION_LABEL):
        extension = view.get(_EXTENSION, name)
        if extension and not extension.deleting:
            yield Installer(f"{extension.ref} asks OLM for its operator", (extension.ref,))
        elif view.fails_to_see(_EXTENSION):
            yield Installer("OLM installed it, and what OLM is doing now is out of sight")


def _releases(obj: Object) -> set[str]:
    """The Helm release or Argo CD Application that deployed it."""
    labels = obj.metadata.labels
    annotations = obj.metadata.annotations if isinstance(obj, ManagedObject) else {}
    return {
        annotations.get("meta.helm.sh/release-name", ""),
        annotations.get("argocd.argoproj.io/tracking-id", "").partition(":")[0],
        labels.get("app.kubernetes.io/instance", ""),
        labels.get("argocd.argoproj.io/instance", ""),
        labels.get("helmcharts.helm.cattle.io/chart", ""),  # on the Jobs in which k3s and RKE2 run Helm
    } - {""}


def _synced_as(application: ManagedObject) -> list[str]:
    phase = (application.fields or {}).get("status", {}).get("operationState", {}).get("phase")
    return [application.name, f"{application.namespace}_{application.name}"] if phase == "Running" else []


def _deployed_by(job: Job) -> set[str]:
    scheduled = job.controller is not None and job.controller.kind == "CronJob"
    return _releases(job) if job.status.active and not scheduled else set()


_SYNCING = Index(_APPLICATION, _synced_as)
_DEPLOYING = Index(JOB, _deployed_by)


def _deploys(view: View, obj: Object) -> Iterator[Installer]:
    for release in sorted(_releases(obj)):
        for application in view.lookup(_SYNCING, release):
            yield Installer(f"Argo CD is syncing {application.ref}")
        for job in view.lookup(_DEPLOYING, release):
            yield Installer(f"{job.ref} of its release {release} is running", (job.ref,))
