"""The chart installed into the real API server, and the bot run as its ServiceAccount with its settings."""

import json

import pytest
import yaml

from bot.sandbox import faults
from bot.sandbox.admin import manifest, path_of
from bot.sandbox.processes import until
from bot.sandbox.slack.workspace import APPROVER
from tests.support.channel import QUIET_FIXES, control, incident_of, text_of
from tests.support.diagnosing import library
from tests.support.forked import forked
from tests.support.scenarios import SCENARIOS, hungry, unique

VALUES = {
    "clear-namespace": {"clearGroups": [faults.CATALOG]},
    "remove-finalizers": {"clearGroups": ["mq.example.com"]},
    "carry-over-rule": {
        "grantableRules": [
            {
                "apiGroups": [faults.CATALOG],
                "resources": ["serviceinstances", "servicebindings"],
                "verbs": ["get", "list", "watch"],
            }
        ]
    },
    "bump-probe": {"fixNamespaces": {"bump-probe": ["shop"]}},
}
HOME = "svcat"


@pytest.fixture
async def install(helm, stage, plane, make_bot):
    release = (unique("svcat-bot"), "--namespace", HOME, "--kubeconfig", plane.admin_kubeconfig)
    namespace = await stage.namespace(HOME)
    await stage.admin.patch(
        namespace, {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    )

    async def installed(fixes=(), rbac=None, **overrides):
        config = {"fixes": list(fixes), "approvers": [APPROVER], "hold": "1s", "group_wait": "1s"}
        values = {
            "config": config,
            "rbac": rbac or {},
            "networkPolicy": {"enabled": True},
            "podDisruptionBudget": {"enabled": True},
        }
        ran = await helm.run("install", *release, values=values)
        assert ran.status == 0, ran.err
        # There is no storage here, so its pod stays pending, which is not what these tests are about.
        settings = yaml.safe_load(
            (await stage.admin.get(manifest("ConfigMap", release[0], HOME)))["data"]["config.yaml"]
        )
        settings = {key: value for key, value in settings.items() if key not in ("http", "database")}
        request = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}}
        token = await plane.client.send(
            "POST", path_of(manifest("ServiceAccount", release[0], HOME), "token"), request
        )
        kubeconfig = plane.kubeconfig(release[0], token=token["status"]["token"])
        return make_bot(kubeconfig, **settings | overrides, ignore=[{"namespaces": [HOME]}]), kubeconfig

    yield installed
    assert (await helm.run("uninstall", *release)).status == 0
    claim = manifest("PersistentVolumeClaim", release[0], HOME)
    assert await stage.admin.get(claim), "uninstalling must keep the audit log"
    await stage.admin.destroy(claim)


def test_every_fix_has_a_scenario():
    """Those that people ask for are in test_requests.py."""
    assert SCENARIOS.keys() == {id for id, fix in library().fixes.items() if not fix.on_request}


@pytest.mark.parametrize("fix", SCENARIOS)
async def test_each_fix_works_with_only_its_own_rules(fix, install, stage, channel):
    words, check = await SCENARIOS[fix](stage)
    bot, _ = await install([fix], VALUES.get(fix))
    await bot.start()

    card = await channel.fix(words, fix=fix)

    await check()
    if fix in QUIET_FIXES:
        events = [entry["event"] for entry in await bot.audit() if entry["incident"] == incident_of(card)]
        assert events[:5] == ["approved", "step-started", "step-finished", "verifying", "verified"]
    else:
        await bot.assert_fixed_on_record()
    await channel.in_thread(card, (await bot.audited("verified"))["hash"])
    if fix == "clear-namespace":
        assert "API faulty" in await channel.ask("status")
    assert control(card, f"approve:{fix}") is None


async def test_the_default_rules_serve_every_playbook_and_a_fix_without_rights_is_advice(
    install, stage, channel
):
    bot, kubeconfig = await install(fixes=[])
    (pod,) = await until(lambda: stage.admin.all("Pod", HOME), "the restricted level to admit the pod")
    assert not {"runAsUser", "fsGroup"} & pod["spec"]["securityContext"].keys()
    assert pod["spec"]["priority"] == 1_000_000
    doctor = await bot.cli("doctor")
    assert (doctor.status, "every playbook has its rights" in doctor.out) == (0, True), doctor.out
    report = json.loads((await forked("diagnose", "--kubeconfig", kubeconfig, "-o", "json")).out)
    assert [gap for gap in report["gaps"] if not gap.startswith(("Not installed", "Custom resources"))] == []

    deployment = await hungry(stage)
    namespace, _ = await SCENARIOS["remove-finalizers"](stage)
    bot.settings["fixes"] = "all"
    await bot.start()

    advice = await channel.card(deployment["metadata"]["name"], "lacks the rights")
    assert '"fixes": ["raise-memory-limit"]' in text_of(advice)
    stuck = await channel.card(namespace, "queues.mq.example.com", "mq.example.com/cleanup")
    assert control(advice, "approve") is control(stuck, "approve") is None
    assert f"Cannot see the content of namespace {namespace}" in await channel.ask("status")
    assert (await bot.cli("doctor")).status == 1
