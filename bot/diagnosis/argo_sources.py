"""From an object to its Git source, through the Argo CD Application that lists it."""

import re

from bot.cluster.view import View
from bot.diagnosis.git_overrides import folder, marked_fields, nearest, patched_fields, repository_key
from bot.model.kinds import Index, define
from bot.model.managers import Directory, GitSource, Neighbour, Overrides
from bot.model.objects.argo import Application, KustomizeOptions, Source
from bot.model.objects.meta import ManagedObject
from bot.model.objects.sources import lists, without_credentials
from bot.model.refs import Ref
from bot.model.words import listing

ARGO_APPLICATION = define("argoproj.io/v1alpha1", "Application", Application, add_on=True)

# A label holds 63 characters at most.
APPLICATIONS = Index(
    ARGO_APPLICATION,
    lambda app: {name[:end] for name in (app.name, f"{app.namespace}_{app.name}") for end in (63, None)},
)
_BY_REPOSITORY = Index(
    ARGO_APPLICATION, lambda app: {repository_key(each.repo_url) for each in app.spec.inputs}
)
_NO_BRANCH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}|refs/(?!heads/).*|.*[*^~<>\s].*")


def argo_source(view: View, obj: ManagedObject) -> GitSource | None:
    name = _claimed_application(obj)
    named = view.lookup(APPLICATIONS, name) if name else ()
    listing_it = [app for app in named if lists(app.status.listed, obj.ref)]
    confirming = [app for app in listing_it if app.is_local] or listing_it
    if len(confirming) != 1 or not confirming[0].spec.inputs:
        return None
    app = confirming[0]
    # A source with nothing but a `ref` only lends values to a chart.
    inputs = [each for each in app.spec.inputs if each.path or each.chart or not each.ref] or app.spec.inputs
    source, where = inputs[-1], app.spec.destination
    path, options = source.chart or folder(source.path), source.directory
    is_branch = not source.chart and not _NO_BRANCH.fullmatch(source.target_revision)
    no_edit = _why_no_edit(app, list(inputs)) or ("" if is_branch else f"{_revision(source)} is not a branch")
    return GitSource(
        "Argo CD",
        app.ref,
        source.repo_url,
        path,
        _revision(source),
        is_branch,
        no_edit,
        default_namespace=app.spec.destination.namespace,
        directory=Directory(options.recurse, options.include, options.exclude) if options else None,
        overrides=_overrides(source.kustomize, obj.ref) if source.kustomize else Overrides(),
        neighbours=() if no_edit else nearest(_neighbours(view, app, source.repo_url), path),
        destination="" if app.is_local else without_credentials(where.server).rstrip("/") or where.name,
    )


def _claimed_application(obj: ManagedObject) -> str:
    meta, ref = obj.metadata, obj.ref
    name, _, tracked = meta.annotations.get("argocd.argoproj.io/tracking-id", "").partition(":")
    kind, _, place = tracked.partition(":")
    namespace, _, own_name = place.partition("/")
    # Controllers copy annotations to what they make. A cluster-scoped object's id has the destination's namespace.
    if (kind, own_name) == (f"{ref.group}/{ref.kind}", ref.name) and ref.namespace in ("", namespace):
        return name
    return meta.labels.get("argocd.argoproj.io/instance") or meta.labels.get("app.kubernetes.io/instance", "")


def _revision(source: Source) -> str:
    return source.target_revision.removeprefix("refs/heads/") or "HEAD"


def _why_no_edit(app: Application, inputs: list[Source]) -> str:
    source = inputs[-1]
    if len(inputs) > 1:
        others = listing((f"{each.chart or folder(each.path)} in {each.repo_url}" for each in inputs[:-1]), 3)
        return f"{app.ref} has several sources, and the object may also come from {others}"
    if source.chart or source.helm is not None or app.status.source_type == "Helm":
        lent = [f"{each.repo_url} at {_revision(each)}" for each in app.spec.inputs if each.ref]
        return "the source is a Helm chart" + (f", with values from {listing(lent, 2)}" if lent else "")
    if source.plugin is not None or app.status.source_type == "Plugin":
        return "a plugin generates the manifests"
    if source.repo_url.startswith("oci://"):
        return "the source is an OCI artifact"
    if app.metadata.annotations.get("argocd.argoproj.io/skip-reconcile") == "true":
        return f"{app.ref} is paused, so a merged change would not reach the cluster"
    return ""


def _overrides(options: KustomizeOptions, ref: Ref) -> Overrides:
    fields = [
        *patched_fields(options.patches, ref),
        *marked_fields(
            options.common_labels, options.common_annotations, "/metadata", "/spec/template/metadata"
        ),
        *("/spec/replicas" for each in options.replicas if each.name in ref.name),
    ]
    images = tuple(re.sub(r"(:[^/]*)?$", "", re.split("[=@]", each)[0], count=1) for each in options.images)
    return Overrides(
        options.namespace, options.name_prefix, options.name_suffix, images, tuple(fields), options.components
    )


def _neighbours(view: View, own: Application, url: str) -> list[Neighbour]:
    key = repository_key(url)
    return [
        Neighbour(
            app.ref,
            folder(each.path),
            _revision(each),
            bool(each.directory and each.directory.recurse),
            tuple(folder(each.path, name) for name in (each.kustomize.components if each.kustomize else ())),
        )
        for app in view.lookup(_BY_REPOSITORY, key)
        for each in app.spec.inputs
        if app.ref != own.ref and repository_key(each.repo_url) == key and (each.path or not each.ref)
    ]
