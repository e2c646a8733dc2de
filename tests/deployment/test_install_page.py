"""docs/install.md from top to bottom, on two real API servers. tests/node/test_image.py runs what needs a pod."""

import base64
import json

import pytest
import yaml

from bot.sandbox.admin import Admin, manifest
from bot.sandbox.cluster import sandbox_cluster
from bot.settings.loading import load_settings
from tests.support.install_page import CANNOT_RUN, Reader, commands, needs_a_pod, sections

OWN_OBJECTS = "-l app.kubernetes.io/instance=svcat-bot"


def contexts(**planes):
    """An administrator's kubeconfig, in which the first is current."""
    config = {"apiVersion": "v1", "kind": "Config", "current-context": next(iter(planes))}
    for name, plane in planes.items():
        own = json.loads(plane.admin_kubeconfig.read_text())
        own["contexts"][0]["context"] = {"cluster": name, "user": name}
        for part in ("clusters", "users", "contexts"):
            config.setdefault(part, []).append(own[part][0] | {"name": name})
    return json.dumps(config)


@pytest.fixture
async def home():
    async with sandbox_cluster(controllers=False) as running:
        yield running


@pytest.fixture
async def reader(home, plane, tmp_path):
    (tmp_path / "kubeconfig").write_text(contexts(eu=home, us=plane))
    reading = await Reader.at(tmp_path, tmp_path / "kubeconfig", {"REGISTRY": "localhost"})
    yield reading
    await reading.type(
        f"kubectl --context us delete clusterroles,clusterrolebindings {OWN_OBJECTS}",
        "kubectl --context us delete namespace svcat-bot --ignore-not-found --wait=false",
    )


async def test_every_command_and_example_works_on_fresh_clusters(reader, home, tmp_path):
    admin = Admin(home.client)
    # What the page takes for granted: the tools' credentials, and OpenShift's Role.
    await reader.type(
        "echo secret | tee key token",
        "kubectl create namespace openshift-monitoring",
        "kubectl -n openshift-monitoring create role monitoring-alertmanager-view --verb=get --resource=pods",
    )
    (upgrade,) = commands("Changing settings")
    installed = False

    for heading in sections():
        has_values = reader.copy_values(heading)
        said = await reader.type(*(each for each in commands(heading) if not needs_a_pod(each)))
        if installed and has_values:
            await reader.type(upgrade.replace(" --atomic", ""))
            settings = await admin.get(manifest("ConfigMap", "svcat-bot", "svcat-bot"))
            (tmp_path / "config.yaml").write_text(settings["data"]["config.yaml"])
            assert load_settings(tmp_path / "config.yaml").clusters[0].name == "prod-eu"
        if "STATUS: deployed" in said:
            assert "default StorageClass" in said
            installed = True

    assert installed
    assert {each for each in commands() if not needs_a_pod(each)} - reader.typed == CANNOT_RUN.keys()
    stored = await admin.get(manifest("Secret", "svcat-bot-clusters", "svcat-bot"))
    kubeconfig = base64.b64decode(stored["data"]["us.kubeconfig"])
    assert [user["name"] for user in yaml.safe_load(kubeconfig)["users"]] == ["svcat-bot"]
    (tmp_path / "stored").write_bytes(kubeconfig)

    async def may(*questions):
        asked = (f"kubectl --kubeconfig stored auth can-i {each} || true" for each in questions)
        return (await reader.type(*asked)).split()

    # The section ends by deleting the roles, and has the reader grant them again.
    (grant,) = (each for each in commands("Many clusters") if each.startswith("helm template"))
    await reader.type(grant)
    assert await may("watch pods -A", "patch deployments -A", "get secrets -A") == ["yes", "yes", "no"]
    narrowed = {"name": "prod-us", "kubeconfig": "us.kubeconfig", "namespaces": ["svcat-bot"]}
    reader.add_values({"config": {"clusters": [{"name": "prod-eu"}, narrowed]}})
    await reader.type(commands("Many clusters")[-1], grant)
    assert await may("watch pods -n svcat-bot", "watch pods -A", "patch deployments -A") == [
        "yes",
        "no",
        "no",
    ]
