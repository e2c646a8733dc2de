"""The chart with a team's other tools: their settings pass through, and their credentials come from Secrets."""

from pathlib import Path

import pytest

from bot.settings.loading import load_settings
from tests.deployment.test_chart import only

pytestmark = pytest.mark.slow

ALERTMANAGER = {"url": "https://alertmanager-main.openshift-monitoring.svc:9094"}
CONFIG = {
    "clusters": [{"name": "prod", "alertmanager": {**ALERTMANAGER, "token_file": "/secrets/am.prod/token"}}],
    "notifiers": [
        {"type": "pagerduty", "routing_key_file": "/secrets/tools/pagerduty"},
        {"type": "webhook", "url": "http://hooks.ops/in", "secret_file": "/secrets/tools/webhook"},
    ],
    "repositories": [
        {
            "url": "ssh://git@git.example.com:2222/platform/*",
            "forge": "gitea",
            "api_url": "https://git.example.com:3000/api/v1",
            "token_file": "/secrets/tools/git",
            "ca_file": "/secrets/tools/ca.crt",
        }
    ],
    "links": [{"text": "Runbook", "url": "https://wiki.example.com:8443/{code}"}],
    "annotation_channels": ["C0SHOP"],
}


async def test_each_credential_is_a_file_of_a_mounted_secret_and_each_port_is_open(helm, tmp_path):
    documents = await helm.render(
        config=CONFIG, secretFiles=["tools", "am.prod"], networkPolicy={"enabled": True}
    )

    (tmp_path / "config.yaml").write_text(only(documents, "ConfigMap")["data"]["config.yaml"])
    settings = load_settings(tmp_path / "config.yaml")
    assert settings.links[0].url == CONFIG["links"][0]["url"]
    pod = only(documents, "Deployment")["spec"]["template"]["spec"]
    secrets = {each["name"]: each["secret"] for each in pod["volumes"] if "secret" in each}
    mounted = {
        Path(each["mountPath"]): secrets[each["name"]]
        for each in pod["containers"][0]["volumeMounts"]
        if each["name"] in secrets and "subPath" not in each  # which would not follow rotation
    }
    for file, secret in (
        (settings.notifiers[0].routing_key_file, "tools"),
        (settings.repositories[0].ca_file, "tools"),
        (settings.clusters[0].alertmanager.token_file, "am.prod"),
    ):
        assert mounted[file.parent] == {"secretName": secret, "defaultMode": 0o444}
    assert "RoleBinding" not in {each["kind"] for each in documents}
    (egress,) = only(documents, "NetworkPolicy")["spec"]["egress"]
    assert {each["port"] for each in egress["ports"]} == {53, 5353, 443, 6443, 5432, 80, 3000, 9094, 9095}


async def test_the_service_account_may_read_openshifts_alertmanager(helm):
    clusters = [{"name": "prod", "alertmanager": {**ALERTMANAGER, "service_account": True}}]
    binding = only(await helm.render(config={"clusters": clusters}), "RoleBinding")
    assert binding["metadata"]["namespace"] == "openshift-monitoring"
    assert binding["roleRef"]["name"] == "monitoring-alertmanager-view"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"notifiers": [{"type": "pagerduty", "routing_key": "hunter2"}]}, "credential in the ConfigMap"),
        ({"notifiers": [{"type": "pagerduty", "routing_key_file": "hunter2"}]}, "not its content"),
        ({"clusters": [{"alertmanager": {"url": "https://me:hunter2@am"}}]}, "holds a user or password"),
        ({"repositories": CONFIG["repositories"]}, "not listed in secretFiles"),
    ],
)
async def test_a_credential_in_the_wrong_place_is_refused_without_being_shown(helm, config, message):
    ran = await helm.run("template", "svcat-bot", values={"config": config})
    assert ran.status != 0
    assert message in ran.err
    assert "hunter2" not in ran.err + ran.out
