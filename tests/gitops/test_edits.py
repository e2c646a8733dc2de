"""Which file an edit goes to, what it shows, and when there is none."""

import pytest

from bot.gitops import files as reading
from bot.gitops.editing import NoEdit, tracked_branch
from bot.model.managers import Directory, GitSource, Neighbour, Overrides
from bot.model.plans import Change
from bot.model.refs import Ref
from tests.support.manifests import IMAGE, MANIFEST, MEMORY, STARTUP, TIMEOUT, WEB, edit
from tests.support.memory_forge import MemoryForge

PLAIN = {"prod/web.yaml": MANIFEST}
WORKER = MANIFEST.replace("  name: web\nspec", "  name: worker\nspec")
PATCH = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {template: {spec: {containers: [{name: web, resources: {limits: {memory: 64Mi}}}]}}}
"""


def plain(old, new):
    return {"prod/web.yaml": MANIFEST.replace(old, new)}


def overlay(settings="", resources="", **more):
    return {
        "base/kustomization.yaml": "resources: [web.yaml]",
        "base/web.yaml": MANIFEST,
        "prod/kustomization.yaml": f"resources: [../base, {resources}]\n{settings}",
    } | {f"prod/{name}.yaml": text for name, text in more.items()}


async def test_several_fields_of_a_plain_manifest_and_no_other_byte():
    text = "\ufeff" + (WORKER + "---\n" + MANIFEST).replace("\n", "\r\n")
    made = await edit({"prod/web.yaml": text}, MEMORY, TIMEOUT)
    wanted = MANIFEST.replace("64Mi", "128Mi").replace("80}\n", "80}\n          timeoutSeconds: 5\n")
    assert made.content.decode() == "\ufeff" + (WORKER + "---\n" + wanted).replace("\n", "\r\n")
    assert made.diff == (
        "@@ line 45: containers[web].resources.limits.memory",
        '-            memory: "64Mi"',
        '+            memory: "128Mi"',
        "@@ line 48: containers[web].livenessProbe.timeoutSeconds",
        "+          timeoutSeconds: 5",
    )


async def test_the_diff_withholds_variables_and_commands():
    before = [{"name": "MODE", "value": "hunter2"}, {"name": "ZONE", "value": "a"}]
    after = [{"name": "ZONE", "value": "hunter3"}, {"name": "NEW", "value": "hunter4"}]
    made = await edit(PLAIN, Change(f"{WEB}/env", before, after), Change(f"{WEB}/args", None, ["hunter5"]))
    assert all(word in made.content for word in (b"hunter3", b"hunter4", b"hunter5"))
    assert b"hunter2" not in made.content
    assert "hunter" not in str(made.diff)


async def test_a_quantity_may_be_spelled_otherwise():
    assert b"memory: 128Mi" in (await edit(plain('"64Mi"', "67108864"), MEMORY)).content


async def test_a_directory_is_read_as_its_tool_reads_it():
    files = {"prod/a/web.yaml": MANIFEST, "prod/old/web.yaml": MANIFEST}
    assert (
        await edit(files, MEMORY, directory=Directory(True, exclude="{old,x}/*"))
    ).path == "prod/a/web.yaml"
    with pytest.raises(NoEdit, match="no file"):
        await edit(files, MEMORY)
    files["prod/old/kustomization.yaml"] = "resources: []"
    overrides = Overrides(namespace="shop", name_prefix="eu-")
    made = await edit(files, MEMORY, name="eu-web", tool="Flux", default_namespace="", overrides=overrides)
    assert made.path == "prod/a/web.yaml"


async def test_a_shared_base_is_edited_only_with_the_names_of_its_other_users():
    files = overlay("patches: [{path: more.yaml}]", more=PATCH)
    files |= {"staging/kustomization.yaml": "resources: [../base]", "x/kustomization.yaml": "{{ x }}"}
    twin = Neighbour(Ref("Application", "argocd", "twin"), "prod", "main")
    pinned = Neighbour(Ref("Application", "argocd", "pinned"), "prod", "v1")
    made = await edit(files, TIMEOUT, neighbours=(twin, pinned))
    assert (made.path, made.shared_with) == ("base/web.yaml", ("staging", "prod (Application argocd/twin)"))
    made = await edit(files, MEMORY)
    assert (made.path, made.shared_with) == ("prod/more.yaml", ())


async def test_reading_is_bounded(monkeypatch):
    monkeypatch.setattr(reading, "MOST_FILES", 5)
    with pytest.raises(NoEdit, match="more than 5 files"):
        await edit({f"prod/{n}.yaml": "" for n in range(9)}, MEMORY)
    with pytest.raises(NoEdit, match="who shares it"):
        await edit(overlay() | {f"{n}/kustomization.yaml": "" for n in range(9)}, MEMORY)


async def test_a_blob_is_read_once():
    await edit(PLAIN, MEMORY)
    forge = MemoryForge(PLAIN)
    forge.read = None
    assert (await edit(PLAIN, MEMORY, forge=forge)).path == "prod/web.yaml"


async def test_only_a_branch_is_tracked():
    forge = MemoryForge(PLAIN)
    owner = Ref("Application", "argocd", "shop")
    assert (await tracked_branch(forge, GitSource("Argo CD", owner, "", ".", "HEAD")))[0] == "main"
    with pytest.raises(NoEdit, match="v1 is not a branch"):
        await tracked_branch(forge, GitSource("Argo CD", owner, "", ".", "v1"))


ALL = "patches: [{path: more.yaml, target: {kind: Deployment}}]"
ONE = "patches: [{path: more.yaml}]"
COPY = "replacements: [{source: {kind: ConfigMap}, targets: [{select: {}, fieldPaths: [spec.x.memory]}]}]"
REFUSALS = [
    (plain("64Mi", "32Mi"), [MEMORY], "another value"),
    (plain("64Mi", "128Mi"), [MEMORY], "already has the new value"),
    (plain('memory: "64Mi"', "cpu: 1"), [MEMORY], "is not in prod/web.yaml"),
    (plain("64Mi", "${MEMORY}"), [MEMORY], "variable"),
    (plain('"64Mi"', "{{ .Values.memory }}"), [MEMORY], "template"),
    (plain("limits:", "limits: &limits"), [MEMORY], "anchor"),
    (plain("name: web\nspec", "name: web\n  namespace: other\nspec"), [MEMORY], "no file"),
    (plain("web:2", 'web:2 # {"$imagepolicy": "flux:web"}'), [IMAGE], "image automation"),
    ({"prod/web.yaml": MANIFEST + "sops: {mac: x}"}, [MEMORY], "SOPS"),
    ({"prod/web.yaml": "a: &a [*a]"}, [MEMORY], "not plain YAML"),
    (PLAIN | {"prod/copy.yml": MANIFEST}, [MEMORY], "more than once"),
    (PLAIN | {"prod/Chart.yaml": ""}, [MEMORY], "Helm chart"),
    (PLAIN | {"prod/.argocd-source-shop.yaml": ""}, [IMAGE], "overrides"),
    (overlay(resources="../../outside"), [MEMORY], "out of the repository"),
    (overlay(resources="."), [MEMORY], "includes itself"),
    ({"prod/kustomization.yaml": "resources: ['https://git.example.com/base']"}, [MEMORY], "remote base"),
    (overlay("components: ['https://git.example.com/part']"), [MEMORY], "remote component"),
    (overlay(ALL, "'https://git.example.com/base'", more=PATCH), [MEMORY], "might also change"),
    (overlay("transformers: [x.yaml]"), [MEMORY], "transformers"),
    (overlay(ONE, more=PATCH.replace("{name: web}", "{name: old}")), [MEMORY], "which object"),
    (overlay(COPY), [MEMORY], "replacement"),
    (overlay(ONE, more=PATCH), [MEMORY, TIMEOUT], "spread over"),
    (overlay(ONE, more=PATCH), [STARTUP], "more than one place"),
    (overlay(ONE, more=PATCH), [Change(MEMORY.path, "64Mi", None)], "would not give"),
    (overlay(ALL, "worker.yaml", more=PATCH, worker=WORKER), [MEMORY], "of Deployment worker"),
    (overlay("images: [{name: shop/web, newTag: '2'}]", "w.yaml", w=WORKER), [IMAGE], "of Deployment worker"),
]


@pytest.mark.parametrize(("files", "changes", "why"), REFUSALS, ids=[each[2] for each in REFUSALS])
async def test_it_does_not_guess(files, changes, why):
    with pytest.raises(NoEdit, match=why):
        await edit(files, *changes)


@pytest.mark.parametrize(
    "overrides",
    [Overrides(images=("shop/web",)), Overrides(fields=("/spec/template/spec/containers/1/image",))],
)
async def test_what_the_application_overrides_is_not_edited(overrides):
    with pytest.raises(NoEdit, match="itself overrides"):
        await edit(overlay(), IMAGE, overrides=overrides)
    assert (await edit(overlay(), MEMORY, overrides=overrides)).path == "base/web.yaml"
