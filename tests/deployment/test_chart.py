"""What the chart renders, and what it refuses."""

import pytest
import yaml

from bot.diagnosis.loading import load_library
from bot.remediation.permissions import all_read_rights, fix_rights
from bot.settings.loading import load_settings
from tests.support.widgets import WIDGET_PLAYBOOK

pytestmark = pytest.mark.slow


def rights_in(documents):
    return {
        (document["metadata"].get("namespace", ""), group, resource, verb)
        for document in documents
        if document["kind"] in ("Role", "ClusterRole")
        for rule in document["rules"]
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }


def only(documents, kind):
    (document,) = (each for each in documents if each["kind"] == kind)
    return document


async def test_the_default_install_only_reads(helm, tmp_path):
    documents = await helm.render()
    rights = rights_in(documents)
    assert not [right for right in rights if "*" in right or "secrets" in right or "configmaps" in right]
    # A review is a question; nothing is stored.
    assert {right[2:] for right in rights if right[3] not in ("get", "list", "watch")} == {
        ("subjectaccessreviews", "create")
    }
    assert only(documents, "Deployment")["spec"]["strategy"] == {"type": "Recreate"}
    (tmp_path / "config.yaml").write_text(only(documents, "ConfigMap")["data"]["config.yaml"])
    assert load_settings(tmp_path / "config.yaml").database == "sqlite:////var/lib/svcat-bot/svcat-bot.db"
    assert (await helm.run("lint", "--strict")).status == 0


async def test_a_fix_adds_only_its_own_rules_where_it_is_told(helm):
    values = {"config": {"fixes": ["bump-probe"]}, "rbac": {"fixNamespaces": {"bump-probe": ["shop"]}}}
    added = rights_in(await helm.render(**values)) - rights_in(await helm.render())
    kinds = ("deployments", "statefulsets", "daemonsets")
    patching = {("shop", "apps", kind, verb) for kind in kinds for verb in ("get", "patch")}
    evicting = {
        ("shop", "", "pods/eviction", "create"),
        ("shop", "", "pods", "get"),
        ("shop", "", "pods", "list"),
    }
    assert added == patching | evicting


@pytest.mark.parametrize("as_text", [True, False])
async def test_a_users_playbook_gets_the_rules_that_it_declares(as_text, helm, tmp_path):
    given = WIDGET_PLAYBOOK if as_text else yaml.safe_load(WIDGET_PLAYBOOK)
    documents = await helm.render(playbooks={"widgets": given}, config={"fixes": ["mend-widget"]})

    (tmp_path / "widgets.yaml").write_text(only(documents, "ConfigMap")["data"]["playbook-widgets.yaml"])
    library = load_library([tmp_path / "widgets.yaml"])
    declared = all_read_rights(library) | fix_rights(library.fixes["mend-widget"])
    assert rights_in(documents) == {("", *right[:3]) for right in declared}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"config": {"fixes": "all"}}, "`all` is refused"),
        ({"config": {"fixes": ["all"]}}, "`all` is refused"),
        ({"config": {"fixes": ["bump"]}}, "There is no fix bump"),
        ({"config": {"slack": {"channel": ""}}}, "config.slack.channel"),
        ({"slack": {"existingSecret": ""}}, "slack.existingSecret"),
        ({"replicaCount": 2}, "SQLite allows one replica"),
        ({"replicas": 2}, "replicas"),
        ({"rbac": {"extraRead": [{"apiGroups": [""]}]}}, "would include Secrets"),
        ({"rbac": {"extraRead": [{"apiGroups": [""], "resources": ["secrets"]}]}}, "extraRead"),
        ({"rbac": {"clearGroups": ["*"]}}, "clearGroups"),
        (
            {"rbac": {"grantableRules": [{"apiGroups": ["a"], "resources": ["b"], "verbs": ["bind"]}]}},
            "grantableRules",
        ),
        (
            {
                "config": {"fixes": ["delete-apiservice"]},
                "rbac": {"fixNamespaces": {"delete-apiservice": ["a"]}},
            },
            "cannot narrow",
        ),
        ({"playbooks": {"bad": {"watch": {"apiVersion": "v1", "kind": "Secret"}}}}, "neither Secrets"),
    ],
)
async def test_unsafe_or_incomplete_values_are_refused(values, message, helm):
    ran = await helm.run("template", "svcat-bot", values=values)
    assert (ran.status, message in ran.err) == (1, True), ran.err


async def test_replicas_options_and_a_rollout_on_changed_settings(helm):
    options = {
        name: {"enabled": True}
        for name in ("serviceMonitor", "prometheusRule", "networkPolicy", "podDisruptionBudget")
    }
    options |= {
        "replicaCount": 2,
        "database": {"existingSecret": "db"},
        "proxy": {"https": "http://proxy:3128"},
    }
    options |= {"caBundle": {"configMap": "ca"}, "kubeconfigs": {"existingSecret": "clusters"}}
    before, after = await helm.render(**options), await helm.render(**options, config={"group_wait": "1m"})

    kinds = {document["kind"] for document in before}
    assert {"ServiceMonitor", "PrometheusRule", "NetworkPolicy", "PodDisruptionBudget"} <= kinds
    assert "PersistentVolumeClaim" not in kinds
    old, new = (only(documents, "Deployment")["spec"]["template"] for documents in (before, after))
    assert old["metadata"]["annotations"] != new["metadata"]["annotations"]
    assert {"SVCAT_DATABASE", "HTTPS_PROXY", "SSL_CERT_FILE"} <= {
        each["name"] for each in old["spec"]["containers"][0]["env"]
    }
