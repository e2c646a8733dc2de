"""From an object to its source, through the Flux Kustomization or HelmRelease that lists it."""

from msgspec.structs import replace

from bot.cluster.view import View
from bot.diagnosis.git_overrides import folder, marked_fields, nearest, patched_fields, repository_key
from bot.model.kinds import Index, Kind, define
from bot.model.managers import GitSource, Neighbour, Overrides
from bot.model.objects.flux import FLUX_SOURCES, Chart, FluxObject, FluxSpec
from bot.model.objects.meta import ManagedObject
from bot.model.objects.sources import lists
from bot.model.refs import Ref

KUSTOMIZATION = define("kustomize.toolkit.fluxcd.io/v1", "Kustomization", FluxObject, add_on=True)
HELM_RELEASE = define("helm.toolkit.fluxcd.io/v2", "HelmRelease", FluxObject, add_on=True)
FLUX_SOURCE_KINDS = tuple(
    define(f"{FLUX_SOURCES}/v1", kind, FluxObject, add_on=True)
    for kind in ("GitRepository", "OCIRepository", "HelmRepository", "Bucket")
)

_BY_URL = Index(FLUX_SOURCE_KINDS[0], lambda repository: [repository_key(repository.spec.url)])
_BY_SOURCE = Index(KUSTOMIZATION, lambda kustomization: kustomization.sources)


def kustomization_source(view: View, obj: ManagedObject) -> GitSource | None:
    owner = _claimed(view, KUSTOMIZATION, obj)
    if owner is None or not lists(owner.status.listed, obj.ref) or not (origin := _origin(view, owner)):
        return None
    spec, path = owner.spec, folder(owner.spec.path)
    revision, is_branch = _revision(origin)
    no_edit = _why_no_edit(obj, owner, origin) or ("" if is_branch else f"{revision} is not a branch")
    return GitSource(
        "Flux",
        owner.ref,
        _address(origin),
        path,
        revision,
        is_branch,
        no_edit,
        default_namespace="default",
        overrides=_overrides(spec, obj.ref),
        neighbours=() if no_edit else nearest(_neighbours(view, owner, origin), path),
    )


def release_source(view: View, obj: ManagedObject) -> GitSource | None:
    """Where the HelmRelease itself is written down, since that has the values. Failing that, its chart."""
    release = _claimed(view, HELM_RELEASE, obj)
    if release is None or not _is_released(obj, release):
        return None
    no_edit = f"the source is a Helm chart, whose values are in {release.ref}"
    if written := kustomization_source(view, release):
        return replace(written, is_branch=False, no_edit=no_edit, overrides=Overrides(), neighbours=())
    if not (origin := _origin(view, release)):
        return None
    chart = release.spec.chart.spec if isinstance(release.spec.chart, Chart) else None
    revision = chart.version if chart and origin.ref.kind == "HelmRepository" else _revision(origin)[0]
    return GitSource(
        "Flux", release.ref, _address(origin), chart.chart if chart else "", revision, False, no_edit
    )


def _claimed(view: View, kind: Kind[FluxObject], obj: ManagedObject) -> FluxObject | None:
    name, namespace = (
        obj.metadata.labels.get(f"{kind.resource.group}/{key}") for key in ("name", "namespace")
    )
    owner = view.get(kind, name, namespace) if name and namespace else None
    return owner if owner and owner.spec.kube_config is None else None  # or it deploys to another cluster


def _is_released(obj: ManagedObject, release: FluxObject) -> bool:
    """Older versions of Flux keep no inventory of a release, and confirm only its namespace."""
    if release.status.listed:
        return lists(release.status.listed, obj.ref)
    return obj.namespace == (release.spec.target_namespace or release.namespace)


def _origin(view: View, owner: FluxObject) -> FluxObject | None:
    kinds = {kind.id: kind for kind in FLUX_SOURCE_KINDS}
    ref = next((ref for ref in owner.sources if ref.kind_id in kinds), None)
    return view.get(kinds[ref.kind_id], ref.name, ref.namespace) if ref else None


def _address(origin: FluxObject) -> str:
    return origin.spec.url or f"bucket {origin.spec.bucket_name}"


def _revision(origin: FluxObject) -> tuple[str, bool]:
    """By Flux's order of precedence, and whether it is a branch."""
    ref = origin.spec.ref
    if origin.ref.kind != "GitRepository":
        default = "latest" if origin.ref.kind == "OCIRepository" else ""
        return ref.digest or ref.semver or ref.tag or default, False
    if not ref.commit and ref.name.startswith("refs/heads/"):
        return ref.name.removeprefix("refs/heads/"), True
    pinned = ref.commit or ref.name or ref.semver or ref.tag
    return pinned or ref.branch or "master", not pinned


def _why_no_edit(obj: ManagedObject, owner: FluxObject, origin: FluxObject) -> str:
    if origin.ref.kind != "GitRepository":
        return f"the source is {origin.ref}, not a Git repository"
    if origin.spec.include:
        return f"{origin.ref} takes in files from other repositories"
    if paused := next((each for each in (owner, origin) if each.spec.suspend), None):
        return f"{paused.ref} is suspended, so a merged change would not reach the cluster"
    marks = obj.metadata.labels | obj.metadata.annotations
    settings = {marks.get(f"kustomize.toolkit.fluxcd.io/{key}", "").lower() for key in ("reconcile", "ssa")}
    if settings & {"disabled", "ignore", "ifnotpresent"}:
        return "Flux is told not to update the object, so a merged change would not reach it"
    return ""


def _overrides(spec: FluxSpec, ref: Ref) -> Overrides:
    common = spec.common_metadata
    marked = marked_fields(common.labels, common.annotations, "/metadata") if common else ()
    fields = (*patched_fields(spec.patches, ref), *marked)
    images = tuple(each.name for each in spec.images)
    return Overrides(
        spec.target_namespace,
        spec.name_prefix,
        spec.name_suffix,
        images,
        fields,
        spec.components,
        spec.post_build is not None,
    )


def _neighbours(view: View, own: FluxObject, origin: FluxObject) -> list[Neighbour]:
    return [
        Neighbour(
            each.ref,
            folder(each.spec.path),
            _revision(repository)[0],
            True,
            tuple(folder(each.spec.path, name) for name in each.spec.components),
        )
        for repository in view.lookup(_BY_URL, repository_key(origin.spec.url))
        for each in view.lookup(_BY_SOURCE, repository.ref)
        if each.ref != own.ref
    ]
