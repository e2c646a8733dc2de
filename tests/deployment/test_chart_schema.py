"""Real Helm judges `config` as the bot would, before the running pod is replaced."""

import json

import pytest

from bot.cli.chart_schema import with_settings
from bot.errors import UserError
from bot.settings.loading import load_settings
from tests.deployment.conftest import CHART
from tests.deployment.test_chart import only

pytestmark = pytest.mark.slow

EVERY_FORM = {
    "clusters": [
        {
            "name": "zürich",
            "context": 7,
            "namespaces": "shop, billing",
            "alertmanager": {"url": " http://am ", "select": "Down", "labels": {"env": "a,b", "zone": None}},
        },
        {"name": 0, "alertmanager": {"url": "http://am", "select": [{"team": ["a"]}, "Down"], "interval": 5}},
    ],
    "slack": {"channel": "#ops", "mention": "here, U1,", "teams": 5, "proxy": None},
    "approvers": ["U1", {"ids": "U2,S3", "fixes": "bump-probe"}],
    "viewers": '["U1"]',
    "annotation_channels": "",
    "paused": "No",
    "two_approvers_for_high_risk": 1,
    "limits": {"fixes_per_hour": "5", "steps_per_plan": 2_000_000},
    "hold": 0.5,
    "group_wait": "45",
    "remind_after": "1 Hour 30min",
    "retention": None,
    "routes": [{"severities": "critical,warning", "labels": {"tier": 1}, "channel": None}],
    "notifiers": [{"type": "pagerduty", "routing_key_file": "/key", "name": "büro", "page_again": "on"}],
    "maintenance": [{"cron": "@daily", "duration": 60}, {"cron": " 0  9 * * MON-FRI", "duration": "2h"}],
    "readiness_paths": {"broker": "/ready", "gone": None},
    "playbooks": "a,b",
    "heartbeat": None,
}
MISTAKES = {
    "'aprovers'": {"aprovers": ["U1"]},
    "'chanel'": {"slack": {"channel": "C1", "chanel": "C2"}},
    "/config/approvers/0": {"approvers": ["alice"]},
    "/config/viewers": {"viewers": "U1,bob"},
    "/config/group_wait": {"group_wait": "soon"},
    "/config/hold": {"hold": -1},
    "/config/paused": {"paused": "maybe"},
    "/config/limits/fixes_per_hour": {"limits": {"fixes_per_hour": 0}},
    "/config/http/port": {"http": {"port": "web"}},
    "/config/log_level": {"log_level": "verbose"},
    "/config/memory_limit_cap": {"memory_limit_cap": "4GB"},
    "/config/routes/0/severities": {"routes": [{"severities": "critcal"}]},
    "/config/ignore": {"ignore": {"codes": ["a"]}},
    "/config/digests/0/cron": {"digests": [{"cron": "daily"}]},
    "'duration'": {"maintenance": [{"cron": "@daily"}]},
    "'secret_file'": {"notifiers": [{"type": "webhook", "url": "http://hooks"}]},
    "'intervall'": {"clusters": [{"alertmanager": {"url": "http://am", "intervall": 5}}]},
    "'url'": {"heartbeat": {"interval": "1m"}},
}


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "config.yaml").write_text(text)
        return load_settings(tmp_path / "config.yaml")

    return loaded


def test_the_schema_is_current():
    schema = json.loads((CHART / "values.schema.json").read_text())
    assert schema == with_settings(schema), "run `make generated`"


async def test_every_form_that_the_bot_reads_passes(helm, load):
    documents = await helm.render(config=EVERY_FORM)
    assert load(only(documents, "ConfigMap")["data"]["config.yaml"]).group_wait.seconds == 45


async def test_what_the_bot_would_refuse_fails_by_name(helm, load):
    for mistake in MISTAKES.values():
        with pytest.raises(UserError):
            load(json.dumps({"slack": {"channel": "C1"}} | mistake))

    config = {key: value for mistake in MISTAKES.values() for key, value in mistake.items()}
    ran = await helm.run("template", "svcat-bot", values={"config": config})

    assert [name for name in MISTAKES if name not in ran.err] == [], ran.err


async def test_a_setting_from_the_environment_is_left_to_the_bot_and_no_other(helm, load, monkeypatch):
    variables = {"SVCAT_HEARTBEAT__URL": "https://switch/1", "svcat_viewers": "U1", "SVCAT_CLUSTERS": "[{}]"}
    extra = [{"name": name, "value": value} for name, value in variables.items()]
    config = {"heartbeat": {"interval": "5m"}, "viewers": ["see the Secret"], "clusters": [{}, {}]}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    documents = await helm.render(config=config, extraEnv=extra)
    config["heartbeat"]["interval"] = "often"
    ran = await helm.run("template", "svcat-bot", values={"config": config, "extraEnv": extra})

    assert load(only(documents, "ConfigMap")["data"]["config.yaml"]).heartbeat.url == "https://switch/1"
    assert "/config/heartbeat/interval" in ran.err


@pytest.mark.parametrize(
    ("clusters", "message"),
    [
        ([{"name": "eu"}, {"name": "eu"}], "a name of its own"),
        ([{"name": "eu"}, {"name": "us", "kubeconfig": "us.kubeconfig"}], "kubeconfigs.existingSecret"),
        ([{"namespaces": ["shop-*"]}], "/config/clusters/0/namespaces/0"),
        ([{"cluster_resources": ["nodes"]}], "needs namespaces"),
        ([{"namespaces": ["shop"], "read_logs_in": ["pay"]}], "not among the namespaces"),
        ([{"read_logs": False, "read_logs_in": ["pay"]}], "remove one of them"),
    ],
)
async def test_clusters_that_the_bot_could_not_start_with_fail(helm, clusters, message):
    ran = await helm.run("template", "svcat-bot", values={"config": {"clusters": clusters}})
    assert (ran.status, message in ran.err) == (1, True), ran.err


async def test_a_bot_in_some_namespaces_needs_nothing_cluster_wide(helm):
    documents = await helm.render(config={"clusters": [{"name": "eu", "namespaces": ["shop"]}]})
    assert "PriorityClass" not in {each["kind"] for each in documents}
    assert "priorityClassName" not in only(documents, "Deployment")["spec"]["template"]["spec"]
