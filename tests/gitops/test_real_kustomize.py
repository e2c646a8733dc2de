"""The real kustomize builds before and after an edit, and only the planned fields may differ."""

import json
import subprocess

import pytest
import yaml

from bot.model.diffs import differences
from bot.model.plans import Change
from bot.model.pointers import segments
from bot.sandbox.programs import installed
from tests.support.manifests import IMAGE, MANIFEST, MEMORY, STARTUP, TIMEOUT, WEB, edit

pytestmark = pytest.mark.slow

KUSTOMIZE = ("kustomize=5.8.1",)
OTHER = MANIFEST.replace("  name: web\nspec", "  name: api\nspec").replace("shop/web", "shop/api")
MERGE = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers:
        - name: web
          resources:
            limits:
              memory: 64Mi # as in the base
"""
INLINE = "".join(f"    {line}\n" for line in MERGE.splitlines())
BY_INDEX = "- {op: replace, path: /spec/template/spec/containers/%d/resources/limits/memory, value: 64Mi}"
TARGET = "target: {group: apps, version: v1, kind: Deployment, name: web}"
REPOSITORY = {
    "base/kustomization.yaml": "resources: [all.yaml]\nnameSuffix: -v1\nlabels: [{pairs: {tier: front}}]",
    "base/all.yaml": f"{OTHER}---\n{MANIFEST}",
    "part/kustomization.yaml": "kind: Component\npatches: [{path: merge.yaml}]",
    "part/merge.yaml": MERGE,
    "prod/merge.yaml": MERGE,
    "prod/first.json": json.dumps(yaml.safe_load(BY_INDEX % 0)),
    "prod/second.yaml": BY_INDEX % 1,
}
OWN = "prod/kustomization.yaml"
REQUESTS = [Change(f"{WEB}/resources/requests/{key}", None, "1") for key in ("cpu", "memory")]
SELECTED = "patches: [{path: merge.yaml, target: {name: 'w.*', labelSelector: tier=front}}]"
CASES = {
    "base": ("", [MEMORY, TIMEOUT, STARTUP, IMAGE], "base/all.yaml"),
    "removal": (
        "",
        [Change(f"{WEB}/env/[name=MODE]", {"name": "MODE", "value": "hunter2"}, None)],
        "base/all.yaml",
    ),
    "patch": ("patches: [{path: merge.yaml}]", [MEMORY, *REQUESTS], "prod/merge.yaml"),
    "selector": (SELECTED, [MEMORY], "prod/merge.yaml"),
    "older patch": ("patchesStrategicMerge: [merge.yaml]", [MEMORY], "prod/merge.yaml"),
    "inline": (f"patches:\n- patch: |-\n{INLINE}", [MEMORY, *REQUESTS], OWN),
    "older inline": (f"patchesStrategicMerge:\n- |\n{INLINE}", [MEMORY], OWN),
    "component": ("components: [../part]", [MEMORY], "part/merge.yaml"),
    "6902": (f"patchesJson6902: [{{path: second.yaml, {TARGET}}}]", [MEMORY], "prod/second.yaml"),
    "inline 6902": (f"patches:\n- {TARGET}\n  patch: |\n    {BY_INDEX % 1}\n", [MEMORY], OWN),
    "moved by a merge": (
        f"components: [../part]\npatches: [{{path: first.json, {TARGET}}}]",
        [MEMORY],
        "prod/first.json",
    ),
    "tag": ("images:\n- name: shop/web\n  newTag: '2'", [IMAGE], OWN),
    "digest": (
        "images:\n- name: shop/web\n  newTag: '2'",
        [Change(IMAGE.path, "shop/web:2", "shop/web@sha256:ab")],
        OWN,
    ),
    "mirror": (
        "images: [{name: shop/web, newName: m/web}]",
        [Change(IMAGE.path, "m/web:2", "m/web:1")],
        "base/all.yaml",
    ),
    "replicas": ("replicas: [{name: web, count: 2}]", [Change("/spec/replicas", 2, 3)], OWN),
}


def build(program, folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    output = subprocess.run([program, "build", folder / "prod"], capture_output=True, check=True).stdout
    return {each["metadata"]["name"]: each for each in yaml.safe_load_all(output)}


def leaves(path, before, after):
    if before is None and isinstance(after, dict):
        return [leaf for key, value in after.items() for leaf in leaves((*path, key), None, value)]
    return [(path, after)]


@pytest.mark.parametrize(("settings", "changes", "path"), CASES.values(), ids=CASES)
async def test_only_the_planned_fields_differ(tmp_path, settings, changes, path):
    program = await installed(KUSTOMIZE) / "kustomize"
    files = REPOSITORY | {OWN: f"resources: [../base]\nnamePrefix: eu-\nnamespace: shop\n{settings}"}
    made = await edit(files, *changes, name="eu-web-v1", default_namespace="")
    before = build(program, tmp_path, files)
    after = build(program, tmp_path, {made.path: made.content.decode()})
    found = [leaf for each in differences((), before, after) for leaf in leaves(*each)]
    planned = [leaf for c in changes for leaf in leaves(("eu-web-v1", *segments(c.path)), c.before, c.after)]
    assert (made.path, dict(found)) == (path, dict(planned))
