"""After a fix or an Undo, the owner's next deploy goes through: with real Helm 4 and kubectl."""

import json

import pytest

from bot.model.pointers import value_at
from bot.sandbox.admin import manifest, path_of
from tests.support.executing import CONTAINER, MEMORY, patch_of, step_on, workload
from tests.support.scenarios import unique

PROBE = {"httpGet": {"path": "/", "port": 80}}


class Deployer:
    def __init__(self, tool, shell, stage, folder):
        self.name, self._tool, self._shell, self._stage = unique("web"), tool, shell, stage
        self._file = folder / "chart" / "templates" / "object.json"
        self._file.parent.mkdir(parents=True, exist_ok=True)
        (folder / "chart" / "Chart.yaml").write_text("{apiVersion: v2, name: web, version: 1.0.0}")

    async def deploy(self, obj=None, flags="", **container):
        self._object = obj or workload(self.name, **container)
        self._file.write_text(json.dumps(self._object))
        helm = f"helm upgrade --install {self.name} chart --kube-context sandbox"
        kubectl = f"kubectl apply --server-side -f {self._file} --context sandbox"
        await self._shell(f"{helm if self._tool == 'helm' else kubectl} {flags}")
        return await self.live()

    async def live(self):
        return await self._stage.admin.get(self._object)


@pytest.fixture(params=["helm", "kubectl"])
def deployer(request, shell, stage, tmp_path):
    return Deployer(request.param, shell, stage, tmp_path)


@pytest.fixture
def helm(shell, stage, tmp_path):
    return Deployer("helm", shell, stage, tmp_path)


def memory(amount):
    return {"resources": {"limits": {"memory": amount}}}


def template(obj):
    return obj["spec"]["template"]


async def test_a_memory_raise_gives_way_to_the_unchanged_chart_and_to_a_hotfix(deployer, hands):
    await hands.run(patch_of(await deployer.deploy(), {MEMORY: "512Mi"}))
    assert value_at(await deployer.live(), MEMORY) == "512Mi"
    assert hands.last.why == ""

    unchanged = await deployer.deploy()
    assert value_at(unchanged, MEMORY) == "256Mi"

    await hands.run(patch_of(unchanged, {MEMORY: "512Mi"}))
    assert value_at(await deployer.deploy(**memory("1Gi")), MEMORY) == "1Gi"


async def test_the_next_deploy_undoes_added_and_defaulted_fields_too(deployer, hands):
    deployed = await deployer.deploy(livenessProbe=PROBE)
    added = {f"{CONTAINER}/startupProbe": PROBE, f"{CONTAINER}/livenessProbe/timeoutSeconds": 5}
    await hands.run(patch_of(deployed, added))

    assert template(await deployer.deploy(livenessProbe=PROBE)) == template(deployed)


async def test_a_rollback_gives_way_to_the_next_release_and_after_undo_too(deployer, hands):
    good = await deployer.deploy(env=[{"name": "OLD", "value": "1"}])
    bad = await deployer.deploy(image="web:2", env=[{"name": "NEW", "value": "1"}], livenessProbe=PROBE)
    await hands.run(patch_of(bad, {"/spec/template": template(good)}))

    hotfix = await deployer.deploy(image="web:3", env=[{"name": "NEW", "value": "2"}])
    assert value_at(hotfix, f"{CONTAINER}/env") == [{"name": "NEW", "value": "2"}]

    await hands.run(patch_of(hotfix, {"/spec/template": template(good)}))
    await hands.run(hands.reversal())
    assert value_at(await deployer.deploy(image="web:4"), f"{CONTAINER}/env") is None


@pytest.mark.parametrize("undone", [False, True])
async def test_a_rollback_of_fields_that_exclude_each_other(undone, deployer, hands):
    source = {"fieldRef": {"fieldPath": "metadata.name"}}
    old = {"livenessProbe": PROBE, "env": [{"name": "A", "value": "1"}]}
    new = {"livenessProbe": {"tcpSocket": {"port": 80}}, "env": [{"name": "A", "valueFrom": source}]}
    good, bad = await deployer.deploy(**old), await deployer.deploy(**new)
    await hands.run(patch_of(bad, {"/spec/template": template(good)}))
    if undone:
        await hands.run(hands.reversal())

    assert template(await deployer.deploy(**old if undone else new)) == template(good if undone else bad)


async def test_helm_rollback_goes_through(helm, hands, shell):
    await helm.deploy(**memory("128Mi"))
    await hands.run(patch_of(await helm.deploy(), {MEMORY: "512Mi"}))

    await shell(f"helm rollback {helm.name} 1 --kube-context sandbox")

    assert value_at(await helm.live(), MEMORY) == "128Mi"


async def test_a_release_that_moves_to_server_side_apply_goes_through(helm, hands):
    await hands.run(patch_of(await helm.deploy(flags="--server-side=false"), {MEMORY: "512Mi"}))

    assert value_at(await helm.deploy(flags="--server-side=true", **memory("1Gi")), MEMORY) == "1Gi"


async def test_the_next_write_cleans_up_after_an_earlier_release(helm, hands, admin):
    deployed = await helm.deploy()
    old = [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "web:0"}]
    options = {"query": {"fieldManager": "svcat-bot"}, "content_type": "application/json-patch+json"}
    await admin.client.send("PATCH", path_of(deployed), old, **options)

    await hands.run(patch_of(deployed, {MEMORY: "512Mi"}))

    assert template(await helm.deploy()) == template(deployed)


@pytest.mark.parametrize("saved_by", ["this release", "an earlier release"])
async def test_a_recreated_object_is_the_charts_again(saved_by, helm, hands, admin):
    def configuration(seconds):
        hook = {
            "name": "nothing.example.com",
            "clientConfig": {"service": {"namespace": "default", "name": "gone"}},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": seconds,
        }
        return manifest("ValidatingWebhookConfiguration", helm.name, webhooks=[hook])

    await hands.run(step_on(await helm.deploy(configuration(5)), "delete"))
    undo = hands.reversal()
    if saved_by == "an earlier release":
        undo.body["metadata"].pop("managedFields", None)
    await hands.run(undo)

    try:
        assert (await helm.deploy(configuration(7)))["webhooks"][0]["timeoutSeconds"] == 7
    finally:
        await admin.delete(configuration(7))


async def test_each_field_goes_back_to_its_own_manager(helm, hands, shell, tmp_path):
    deployed = await helm.deploy(resources={"limits": {"cpu": "1"}})

    async def size(amount):
        spec = {"template": {"spec": {"containers": [{"name": "web", **memory(amount)}]}}}
        (tmp_path / "size.json").write_text(
            json.dumps(manifest("Deployment", helm.name, "default", spec=spec))
        )
        await shell("kubectl apply --server-side --field-manager sizer -f size.json --context sandbox")

    await size("256Mi")
    await shell(f"kubectl set env deploy/{helm.name} BY_HAND=1 --context sandbox")
    by_hand = f"{CONTAINER}/env/[name=BY_HAND]/value"
    await hands.run(
        patch_of(await helm.live(), {MEMORY: "512Mi", f"{CONTAINER}/image": "web:0", by_hand: "2"})
    )

    deployed = await helm.deploy(resources={"limits": {"cpu": "1"}})
    assert [value_at(deployed, path) for path in (f"{CONTAINER}/image", MEMORY, by_hand)] == [
        "web:1",
        "512Mi",
        "2",
    ]
    await size("1Gi")


async def test_undo_restores_removed_fields_to_their_own_managers(helm, hands, shell, tmp_path):
    charted = [{"name": "CHARTED", "value": "1"}]
    good = await helm.deploy(env=charted)

    async def inject(value):
        main = {"name": "web", "env": [{"name": "INJECTED", "value": value}]}
        obj = manifest(
            "Deployment", helm.name, "default", spec={"template": {"spec": {"containers": [main]}}}
        )
        (tmp_path / "env.json").write_text(json.dumps(obj))
        await shell("kubectl apply --server-side --field-manager injector -f env.json --context sandbox")

    await inject("1")
    await shell(f"kubectl set env deploy/{helm.name} BY_HAND=1 --context sandbox")
    await hands.run(patch_of(await helm.live(), {"/spec/template": template(good)}))
    await hands.run(hands.reversal())

    await inject("2")
    variables = value_at(await helm.deploy(env=charted), f"{CONTAINER}/env")
    assert {each["name"] for each in variables} == {"CHARTED", "INJECTED", "BY_HAND"}


async def test_from_the_card_to_undo_to_the_hotfix(helm, stage, channel, bot):
    def chart(amount):
        obj = workload(helm.name, env=[{"name": "SANDBOX_MEMORY", "value": "300"}], **memory(amount))
        obj["spec"]["replicas"] = 1
        return obj

    deployed = await helm.deploy(chart("256Mi"))
    try:
        card = await channel.fix(helm.name)
        await channel.click(card, "undo")
        await bot.audited("undone")

        assert value_at(await helm.deploy(chart("1Gi")), MEMORY) == "1Gi"
        assert [entry["detail"]["reason"] for entry in await bot.audit("step-finished")] == ["", ""]
    finally:
        await stage.admin.delete(deployed)
