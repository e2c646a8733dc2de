"""Logs, events and uncached kinds on a real API server, with the chart's default role."""

from pathlib import Path

import yaml

from bot.sandbox.admin import manifest, path_of
from bot.sandbox.processes import until
from bot.sandbox.stage import container

RIGHTS = Path(__file__).parents[2] / "helm/svcat-bot/files/rights.yaml"


async def default_role(stage, plane):
    await stage.create(manifest("ClusterRole", "closer", rules=yaml.safe_load(RIGHTS.read_text())["read"]))
    account = await stage.create(manifest("ServiceAccount", "closer", "default"))
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "closer"}
    subjects = [{"kind": "ServiceAccount", "namespace": "default", "name": "closer"}]
    await stage.create(manifest("ClusterRoleBinding", "closer", roleRef=role, subjects=subjects))
    request = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}}
    issued = await plane.client.send("POST", path_of(account, "token"), request)
    return plane.kubeconfig("closer", token=issued["status"]["token"])


async def test_a_closer_look_needs_no_more_than_the_default_role(stage, plane, make_bot, channel):
    web = await stage.deployment(
        "closer", container("web", behaviour={"LOG": "listening, password=hunter22"})
    )
    await stage.create(manifest("ResourceQuota", "budget", "closer", spec={"hard": {"services": "9"}}))
    await stage.rolled_out(web)
    bot = make_bot(await default_role(stage, plane))
    await bot.start()
    await bot.ready()

    async def has_log():
        return "listening, password=[masked]" in await channel.ask("logs deploy/web -n closer")

    await until(has_log, "the log")
    events = await channel.ask("events deploy/closer/web")
    assert "ScalingReplicaSet" in events and "SuccessfulCreate" in events
    assert "Events of Namespace closer" in await channel.ask("events ns/closer")
    # The role lets it list quotas, but not get one.
    for text in ("quota/budget", "resourcequotas/closer/budget"):
        assert "ResourceQuota closer/budget" in await channel.ask(f"explain {text}")
    assert "never reads Secrets" in await channel.ask("explain secret/closer/keys")
    assert "does not let it read" in await channel.ask("explain pc/system-node-critical")
    assert "I know no incident or object" in await channel.ask("explain nothing/closer/web")
