"""An object's repository is named only by the Application or Kustomization that lists it."""

import msgspec
import pytest

from bot.diagnosis.interface import Write
from bot.model.kinds import DEPLOYMENT
from bot.model.managers import Directory, GitSource
from bot.model.plans import Change, patch
from tests.support.objects import make, workload
from tests.support.proposing import propose

URL = "https://git.example.com/platform/shop.git"
SLOWER = Change("/spec/minReadySeconds", None, 30)
TRACKING = "argocd.argoproj.io/tracking-id"
TRACKED = {"annotations": {TRACKING: "shop:apps/Deployment:shop/web"}}
FLUX = {
    "labels": {"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux"}
}
SOURCE = {"repoURL": URL, "path": "./apps/prod/", "targetRevision": "main"}


def judged(*others, **meta):
    return propose(
        lambda view: [patch(view.get(DEPLOYMENT, "web", "shop"), SLOWER)],
        [Write("patch", DEPLOYMENT, (SLOWER.path,))],
        workload("web", "shop", **meta),
        *others,
    )


def source_of(*others, **meta):
    return judged(*others, **meta).withheld[0].source


def application(name="shop", namespace="argocd", lists="web", heals=True, spec=None, **source):
    spec = {
        "source": SOURCE | source,
        "destination": {"server": "https://kubernetes.default.svc", "namespace": "shop"},
        "syncPolicy": {"automated": {"selfHeal": heals}},
    } | (spec or {})
    status = {"resources": [{"group": "apps", "kind": "Deployment", "namespace": "shop", "name": lists}]}
    return make("argoproj.io/v1alpha1", "Application", name, namespace, spec=spec, status=status)


def kustomization(name="apps", lists="shop_web_apps_Deployment", kind="GitRepository", **spec):
    spec = {"path": "./apps/prod", "sourceRef": {"kind": kind, "name": "shop"}} | spec
    status = {"inventory": {"entries": [{"id": lists, "v": "v1"}]}}
    return make("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux", spec=spec, status=status)


def repository(kind="GitRepository", **spec):
    return make("source.toolkit.fluxcd.io/v1", kind, "shop", "flux", spec={"url": URL} | spec)


def test_the_refusal_names_repository_path_and_revision_and_no_credential():
    finding = judged(application(repoURL=URL.replace("//", "//ci:hunter2@") + "?token=hunter2"), **TRACKED)
    assert f"({URL}, path apps/prod, revision main): spec.minReadySeconds: (none) → 30" in finding.no_fix
    assert b"hunter2" not in msgspec.json.encode(finding)
    source = finding.withheld[0].source
    assert msgspec.json.decode(msgspec.json.encode(source), type=GitSource) == source


def test_a_temporary_patch_says_where_to_make_it_last():
    assert "path apps/prod, revision main" in judged(application(heals=False), **TRACKED).plans[0].notes[0]


@pytest.mark.parametrize(
    ("others", "meta"),
    [
        ([application(lists="other")], TRACKED),
        ([application()], {"annotations": {TRACKING: "shop:apps/Deployment:shop/other"}}),
        ([application(), application(namespace="tenant")], TRACKED),
        ([kustomization(lists="shop_other_apps_Deployment"), repository()], FLUX),
        ([kustomization(kubeConfig={"secretRef": {"name": "elsewhere"}}), repository()], FLUX),
    ],
)
def test_an_unconfirmed_mark_names_no_repository(others, meta):
    finding = judged(*others, **meta)
    assert finding.withheld[0].source is None
    assert "example.com" not in finding.no_fix


@pytest.mark.parametrize(
    ("app", "meta"),
    [
        (application(), {"labels": {"app.kubernetes.io/instance": "shop"}}),
        (application(namespace="team"), {"annotations": {TRACKING: "team_shop:apps/Deployment:shop/web"}}),
        (application(path="rendered", spec={"sourceHydrator": {"drySource": SOURCE}}), TRACKED),
        (application(path="old", spec={"sources": [SOURCE, {"repoURL": "x", "ref": "values"}]}), TRACKED),
        (application(targetRevision="refs/heads/main", directory={"recurse": False}), TRACKED),
    ],
)
def test_argo_cds_ways_to_name_a_source(app, meta):
    source = source_of(app, **meta)
    assert (source.path, source.revision, source.no_edit, source.directory) == ("apps/prod", "main", "", None)


@pytest.mark.parametrize(
    ("others", "meta", "why"),
    [
        ([application(chart="shop")], TRACKED, "Helm chart"),
        ([application(helm={"values": "a: b"})], TRACKED, "Helm chart"),
        ([application(plugin={})], TRACKED, "plugin"),
        ([application(targetRevision="a" * 40)], TRACKED, "not a branch"),
        ([application(spec={"sources": [SOURCE | {"path": "extra"}, SOURCE]})], TRACKED, "extra in https"),
        ([kustomization(), repository(ref={"branch": "main", "tag": "v1"})], FLUX, "v1 is not a branch"),
        ([kustomization(suspend=True), repository()], FLUX, "suspended"),
        ([kustomization(kind="OCIRepository"), repository("OCIRepository")], FLUX, "not a Git repository"),
        ([kustomization(kind="Bucket"), repository("Bucket")], FLUX, "not a Git repository"),
    ],
)
def test_a_source_that_takes_no_edit_says_why(others, meta, why):
    assert why in source_of(*others, **meta).no_edit


@pytest.mark.parametrize(
    ("ref", "branch"), [({}, "master"), ({"branch": "a"}, "a"), ({"name": "refs/heads/b", "tag": "v1"}, "b")]
)
def test_fluxs_branch(ref, branch):
    source = source_of(kustomization(), repository(ref=ref), **FLUX)
    assert (str(source), source.no_edit) == (f"{URL}, path apps/prod, revision {branch}", "")


def test_a_release_leads_to_where_its_values_are_written_or_else_to_its_chart():
    chart = {"spec": {"chart": "web", "version": "1.2.3", "sourceRef": {"name": "shop", "namespace": "flux"}}}
    release = make(
        "helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", "shop", spec={"chart": chart}, metadata=FLUX
    )
    labels = {"helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": "shop"}
    listing = kustomization(lists="shop_web_helm.toolkit.fluxcd.io_HelmRelease")
    written = source_of(release, listing, repository(), labels=labels)
    assert (written.path, "HelmRelease shop/web" in written.no_edit) == ("apps/prod", True)
    assert str(source_of(release, repository("HelmRepository"), labels=labels)).endswith(
        "web, revision 1.2.3"
    )


def test_overrides_name_the_fields_and_keep_no_value():
    patches = [
        {"target": {"kind": "Deployment"}, "patch": "- {op: add, path: /spec/paused, value: hunter2}"},
        {"target": {"kind": "Service"}, "patch": "- {op: add, path: /spec/type, value: x}"},
        {"patch": "{kind: Deployment, metadata: {name: web}, spec: {replicas: 3}}"},
        {"patch": "{kind: Deployment, metadata: {name: api}, spec: {strategy: x}}"},
    ]
    images = ["shop/web=mirror/web:2", "host:5000/api:3"]
    argo = source_of(application(kustomize={"patches": patches, "images": images}), **TRACKED)
    flux = source_of(kustomization(patches=patches, targetNamespace="shop"), repository(), **FLUX)
    assert (argo.overrides.images, flux.overrides.namespace) == (("shop/web", "host:5000/api"), "shop")
    for source in (argo, flux):
        assert [each for each in source.overrides.fields if "spec" in each] == [
            "/spec/paused",
            "/spec/replicas",
        ]
        assert b"hunter2" not in msgspec.json.encode(source)


def test_neighbours_are_those_on_the_same_repository():
    over_ssh = application("staging", repoURL="git@git.example.com:platform/shop", path="apps/staging")
    other = application("other", repoURL="https://git.example.com/platform/other")
    source = source_of(application(directory={"recurse": True}), over_ssh, other, **TRACKED)
    assert ([each.path for each in source.neighbours], source.directory) == (
        ["apps/staging"],
        Directory(True),
    )
    source = source_of(kustomization(), kustomization("all", path=""), repository(), **FLUX)
    assert [each.path for each in source.neighbours] == ["."]
