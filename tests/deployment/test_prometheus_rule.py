"""The chart's PrometheusRule, under the real promtool."""

import json
import shutil

import pytest

from bot.sandbox.node.debian import unpack
from bot.sandbox.programs import cached
from tests.support.bot import run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("apt-get"), reason="promtool comes from Debian"),
]

PROMETHEUS = ("prometheus",)  # Debian's: conda-forge's has no promtool
OWN = {"namespace": "default", "service": "svcat-bot", "pod": "a"}
INCIDENT = {
    "cluster": "prod-eu",
    "incident": "abc",
    "namespace": "shop",
    "code": "crash-loop",
    "severity": "critical",
    "subject": "Deployment/shop/cart",
    "channel": "C0SHOP",
}


def series(name, values, **labels):
    pairs = ",".join(f'{key}="{value}"' for key, value in (OWN | labels).items())
    return {"series": f"svcat_{name}{{{pairs}}}", "values": values}


async def test_each_alert_fires_when_it_should_and_not_before(helm, tmp_path):
    documents = await helm.render(prometheusRule={"enabled": True, "incidents": True})
    (spec,) = (each["spec"] for each in documents if each["kind"] == "PrometheusRule")
    rules = {rule["alert"]: rule for rule in spec["groups"][0]["rules"]}
    unattended, watch = {"owned": "false", "silenced": "false"}, {"cluster": "prod-eu", "kind": "Pod"}
    # All is well for 20 minutes, and then nothing is.
    inputs = [
        series("slack_connected", "1+0x20 0+0x20"),
        series("outbox_depth", "0+0x20 3+0x20"),
        series("database_up", "1+0x20 0+0x20"),
        series("notifier_failing", "0+0x20 1+0x20", notifier="on-call"),
        series("watch_age_seconds", "5+0x20 60+60x20", **watch),
        series("cached_objects", "9+0x41", **watch),
        series("incident_open", "_x21 1+0x20", **INCIDENT, **unattended),
        series("incident_open", "1+0x41", **INCIDENT | unattended | {"incident": "taken", "owned": "true"}),
        series(
            "incident_open", "1+0x41", **INCIDENT | unattended | {"incident": "quiet", "silenced": "true"}
        ),
    ]
    labels = {"SvcatBotCannotPage": {"notifier": "on-call"}, "SvcatBotBlind": {"cluster": "prod-eu"}}
    firing = {
        name: {
            "exp_labels": rule.get("labels", {}) | labels.get(name, {}),
            "exp_annotations": rule["annotations"],
        }
        for name, rule in rules.items()
    }
    summary = {"summary": "crash-loop on Deployment/shop/cart in prod-eu"}
    firing["SvcatIncident"] = {"exp_labels": INCIDENT, "exp_annotations": summary}
    checks = [
        {"eval_time": moment, "alertname": name, "exp_alerts": alerts}
        for name, alert in firing.items()
        for moment, alerts in (("20m", []), ("40m", [alert]))
    ]
    tests = [{"interval": "1m", "input_series": inputs, "alert_rule_test": checks}]
    (tmp_path / "rules.json").write_text(json.dumps(spec))
    (tmp_path / "tests.json").write_text(json.dumps({"rule_files": ["rules.json"], "tests": tests}))

    promtool = await cached(PROMETHEUS, unpack) / "usr/bin/promtool"
    for command in (("check", "rules", "rules.json"), ("test", "rules", "tests.json")):
        ran = await run(promtool, *command, cwd=tmp_path)
        assert ran.status == 0, ran.out + ran.err
