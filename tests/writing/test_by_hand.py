"""“The same by hand”, run with the real kubectl, leaves what the executor leaves."""

import json

import pytest

from bot.diagnosis.equivalents import by_hand, in_context
from bot.model.masking import MASK
from bot.model.plans import Change
from bot.remediation.writer import Writer
from bot.sandbox.admin import manifest
from bot.sandbox.processes import until
from bot.sandbox.stage import container
from tests.support.executing import CONTAINER, MEMORY, eviction_of, patch_of, plan_of, step_on, workload
from tests.support.scenarios import unique
from tests.support.widgets import GROUP

PASSWORD = "hunter2secret"
PROBE = {"httpGet": {"path": "/it's up", "port": 80}}
SECRET_PROBE = {"exec": {"command": ["check", PASSWORD]}}
HOLDS = ["a.example.com/dead", "b.example.com/alive"]


def from_source(name):
    return {"name": name, "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.name"}}}


def deployment(name):
    variables = [from_source("A"), {"name": "DB", "value": PASSWORD}, from_source("B")]
    obj = workload("web", env=variables, args=[PASSWORD], livenessProbe=PROBE, ports=[{"containerPort": 80}])
    obj["metadata"]["name"] = name
    return obj


def widget(name):
    spec = {"on": True, "map": {"a": 1, "b": 2}, "list": [1, 2], "items": [{"name": "a", "n": 1}]}
    return manifest(
        "Widget", name, "default", api_version=f"{GROUP}/v1", metadata={"finalizers": HOLDS}, spec=spec
    )


def webhooks(name):
    common = {"admissionReviewVersions": ["v1"], "sideEffects": "None"}
    client = {"service": {"namespace": "default", "name": "gone"}, "caBundle": "Y2VydA=="}
    hooks = [{"name": f"{each}.example.com", "clientConfig": client, **common} for each in "abc"]
    return manifest("ValidatingWebhookConfiguration", name, webhooks=hooks)


def older_template(obj, **changed):
    template = json.loads(json.dumps(obj["spec"]["template"]))
    main = template["spec"]["containers"][0]
    main |= {"image": "web:0", "env": [from_source("C"), main["env"][1], from_source("D")], **changed}
    main["ports"] = [{"containerPort": 81, "protocol": "TCP"}]
    del main["livenessProbe"]
    return {"/spec/template": template}


PATCHES = {
    "a field of a named item": (deployment, lambda obj: {MEMORY: "512Mi"}),
    "an added probe": (deployment, lambda obj: {f"{CONTAINER}/startupProbe": PROBE}),
    "a removed probe": (deployment, lambda obj: {f"{CONTAINER}/livenessProbe": None}),
    "another kind of probe": (deployment, lambda obj: {f"{CONTAINER}/livenessProbe": {"grpc": {"port": 1}}}),
    "a removed item": (deployment, lambda obj: {f"{CONTAINER}/env/[name=DB]": None}),
    "a missing parent in an item": (deployment, lambda obj: {f"{CONTAINER}/resources/requests/cpu": "1"}),
    "a missing parent": (deployment, lambda obj: {"/spec/template/metadata/annotations/example.com~1a": "b"}),
    "a rollback": (deployment, older_template),
    "fewer webhooks": (webhooks, lambda obj: {"/webhooks": obj["webhooks"][1:2]}),
    "fewer finalizers": (widget, lambda obj: {"/metadata/finalizers": HOLDS[1:]}),
    "no finalizers": (widget, lambda obj: {"/metadata/finalizers": None}),
    "an item by position": (widget, lambda obj: {"/spec/items/0/n": 0, "/spec/items/0/m": 1}),
    "several shapes": (
        widget,
        lambda obj: {"/spec/on": False, "/spec/map": {"a": 3}, "/spec/list": [2], "/spec/new/deep": 1},
    ),
}


@pytest.fixture
def follow(shell):
    async def run_commands(step, *, title="Mend it", succeeds=True):
        (command,) = by_hand(plan_of(step, title=title), "sandbox").commands
        assert PASSWORD not in command and MASK not in command
        await shell(command, succeeds=succeeds)
        return command

    return run_commands


def content(obj):
    kept = {key: obj["metadata"].get(key) for key in ("labels", "finalizers")}
    return {key: value for key, value in obj.items() if key not in ("metadata", "status")} | kept


@pytest.mark.parametrize("shape", PATCHES)
async def test_a_patch(shape, stage, admin, hands, follow):
    await stage.definition(GROUP, "Widget")
    make, values = PATCHES[shape]
    ours, theirs = [await stage.create(make(unique("twin"))) for _ in range(2)]

    await hands.run(patch_of(ours, values(ours)))
    await follow(patch_of(theirs, values(theirs)))

    assert content(await admin.get(theirs)) == content(await admin.get(ours)) != content(ours)


async def test_a_rollback_of_withheld_values_goes_by_its_revision(stage, admin, follow):
    good = await stage.create(deployment(unique("web")))

    async def has_revision(number):
        annotations = (await admin.get(good))["metadata"].get("annotations", {})
        return annotations.get("deployment.kubernetes.io/revision") == number

    await until(lambda: has_revision("1"), "the first revision")
    bad = await admin.patch(good, {"spec": {"template": older_template(good, args=["x"])["/spec/template"]}})
    await until(lambda: has_revision("2"), "the second revision")
    step = patch_of(bad, {"/spec/template": good["spec"]["template"]})

    assert "rollout undo" in await follow(step, title="Roll back to revision 1")

    assert (await admin.get(good))["spec"] == good["spec"]
    assert not by_hand(plan_of(step, title="Undo “Roll back to revision 1”"), "sandbox").commands


async def test_a_stale_command_spares_a_new_finalizer_and_a_new_object(stage, admin, follow):
    await stage.definition(GROUP, "Widget")
    held = await stage.create(widget(unique("held")))
    await admin.patch(held, {"metadata": {"finalizers": [*HOLDS, "c.example.com/new"]}})
    await follow(patch_of(held, {"/metadata/finalizers": HOLDS[1:]}), succeeds=False)

    old = await stage.create(deployment(unique("web")))
    await admin.delete(old)
    await admin.create(deployment(old["metadata"]["name"]))
    await follow(patch_of(old, {MEMORY: "512Mi"}), succeeds=False)


async def test_a_deletion_and_its_undo(stage, admin, hands, follow):
    obj = await stage.create(workload(unique("web")))
    await hands.run(step_on(obj, "delete"))

    await follow(hands.reversal())
    assert content(await admin.get(obj)) == content(obj)

    await follow(step_on(await admin.get(obj), "delete"))
    assert await admin.get(obj) is None


async def test_an_eviction(stage, admin, follow):
    owner = await stage.deployment("default", container(unique("web")))
    await stage.rolled_out(owner)
    (pod,) = await stage.pods(owner)

    await follow(eviction_of(pod))

    left = await admin.get(pod)
    assert left is None or "deletionTimestamp" in left["metadata"]


async def test_finalizing_keeps_other_controllers_finalizers(stage, admin, hands, follow):
    held = {"metadata": {"labels": {"team": "a"}, "finalizers": HOLDS[1:]}, "spec": {"finalizers": HOLDS}}
    ours, theirs = [await stage.create(manifest("Namespace", unique("stuck"), **held)) for _ in range(2)]
    for namespace in (ours, theirs):
        await admin.delete(namespace)
    dead = {"changes": (Change("/spec/finalizers", HOLDS[0], None),), "irreversible": "gone for good"}

    writer, step = Writer(hands.client), step_on(ours, "finalize", **dead)
    await writer.write(step, await writer.inspect(step), dry_run=False)
    await follow(step_on(theirs, "finalize", **dead))

    for namespace in (ours, theirs):
        assert content(await admin.get(namespace)) == content(namespace) | {"spec": {"finalizers": HOLDS[1:]}}


@pytest.mark.parametrize(
    ("make", "values"),
    [
        (deployment, {f"{CONTAINER}/startupProbe": SECRET_PROBE}),
        (deployment, {f"{CONTAINER}/env/[name=DB]/value": "another"}),
        (deployment, {f"{CONTAINER}/ports": [{"containerPort": 81}]}),
        (widget, {"/spec/items/[name=a]/n": 2}),
    ],
)
def test_where_no_command_is_safe_it_says_so(make, values):
    way = by_hand(plan_of(patch_of(make("any"), values)), "sandbox")

    assert not way.commands
    assert way.remarks[0].startswith("There is no safe command")


async def test_what_it_says_of_the_next_deploy_is_true(stage, shell, follow, tmp_path):
    obj = workload(unique("web"))
    (tmp_path / "web.json").write_text(json.dumps(obj))
    apply = in_context("kubectl apply --server-side -f web.json", "sandbox")
    await shell(apply)
    step = patch_of(await stage.admin.get(obj), {MEMORY: "512Mi"})
    await follow(step)

    assert "--force-conflicts" in by_hand(plan_of(step), "sandbox").remarks[0]
    await shell(apply, succeeds=False)
    await shell(f"{apply} --force-conflicts")
