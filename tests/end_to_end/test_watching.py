"""Watches against the real API server, through a proxy that breaks them."""

import asyncio
import json
import sys
from contextlib import aclosing, asynccontextmanager, suppress
from datetime import timedelta

from bot.clock import Clock
from bot.cluster.live.client import Client
from bot.cluster.live.credentials import Source
from bot.diagnosis.gaps import blind_gaps, coverage_gaps
from bot.diagnosis.interface import Playbook
from bot.diagnosis.library import Library
from bot.diagnosis.monitor import Monitor
from bot.model.kinds import NAMESPACE, define
from bot.model.objects.meta import ManagedObject
from bot.model.tuning import Tuning
from bot.sandbox.admin import manifest
from bot.sandbox.processes import until
from bot.sandbox.stage import api_service
from tests.support.scenarios import unique

CONFIG_MAP = define("v1", "ConfigMap", ManagedObject, page_size=2)


@asynccontextmanager
async def watching(kubeconfig, *kinds, watch_seconds=60):
    library = Library([Playbook("reader", (), (), lambda view, ref: (), reads=(CONFIG_MAP, *kinds))])
    async with aclosing(Client(Source(kubeconfig))) as client:
        monitor = Monitor("sandbox", client, library, Tuning(), Clock(), watch_seconds)
        task = asyncio.create_task(monitor.run())
        try:
            await until(lambda: monitor.diagnosed, "the first lists")
            yield monitor
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task


async def config_maps(stage, *names):
    namespace = (await stage.namespace(unique("watched")))["metadata"]["name"]
    return namespace, [await stage.create(manifest("ConfigMap", name, namespace)) for name in names]


async def shows(monitor, namespace, names):
    await until(
        lambda: (
            [each.name for each in monitor.view().list(CONFIG_MAP, namespace) if "." not in each.name]
            == list(names)
        ),
        f"{names}",
        20,
    )


async def test_pages_then_a_relist_after_410_that_notices_deletions(stage, proxy):
    namespace, made = await config_maps(stage, *"abcde")
    async with watching(proxy.kubeconfig) as monitor:
        await shows(monitor, namespace, "abcde")
        assert any("continue=" in path for path in proxy.requests)
        await until(
            lambda: any("configmaps?watch=true&allowWatchBookmarks" in path for path in proxy.requests),
            "a watch",
        )

        await asyncio.sleep(0.2)
        proxy.stall_watches()
        await stage.admin.delete(made[1])
        await proxy.expire_watches()

        await shows(monitor, namespace, "acde")
        assert monitor.watchers[CONFIG_MAP.id].lists == 2


async def test_a_silent_or_cut_watch_is_replaced_without_a_relist(stage, proxy):
    namespace, _ = await config_maps(stage, "a")
    async with watching(proxy.kubeconfig, watch_seconds=2) as monitor:
        for names, break_it in (("ab", proxy.stall_watches), ("abc", proxy.cut_watches)):
            break_it()
            await stage.create(manifest("ConfigMap", names[-1], namespace))
            await shows(monitor, namespace, names)
        assert monitor.watchers[CONFIG_MAP.id].lists == 1


async def test_an_object_larger_than_any_line_buffer(stage, plane):
    namespace, _ = await config_maps(stage)
    async with watching(plane.bot_kubeconfig) as monitor:
        await stage.create(manifest("ConfigMap", "big", namespace, data={"text": "<" * 1_000_000}))
        await shows(monitor, namespace, ["big"])


async def test_missing_forbidden_and_dead_kinds_are_gaps_until_they_appear(stage, proxy):
    group = f"{unique('late')}.example.com"
    late, dead = (
        define(f"{group}/v1", "Latecomer", ManagedObject),
        define("dead.example.com/v1beta1", "Ghost", ManagedObject),
    )
    await stage.has_condition(
        await stage.create(api_service("dead.example.com", "nowhere", "none")), "Available", "False"
    )
    proxy.refuse(403, lambda request: "configmaps" in request.path)

    async with watching(proxy.kubeconfig, late, dead) as monitor:
        assert monitor.view().get(NAMESPACE, "default")
        gaps = " ".join(blind_gaps(monitor.engine))
        assert "Cannot see ConfigMap: the bot may not" in gaps
        assert "Cannot see Ghost" in gaps
        assert "Latecomer" in coverage_gaps(monitor.engine)[0]

        proxy.before = None
        await stage.definition(group, "Latecomer")
        await stage.create(manifest("Latecomer", "first", "default", api_version=f"{group}/v1"))
        await until(
            lambda: monitor.view().get(late, "first", "default") and monitor.view().sees(CONFIG_MAP),
            "both kinds",
        )


async def test_add_ons_that_the_cluster_lacks_are_not_asked_for_one_by_one(proxy):
    absent = [define(f"absent{number}.example.com/v1", "Thing", ManagedObject) for number in range(20)]
    async with watching(proxy.kubeconfig, *absent) as monitor:
        assert {monitor.state.tables[kind.id].sight.state for kind in absent} == {"not-installed"}
    assert not [path for path in proxy.requests if "absent" in path]


async def test_credentials_are_fetched_again_when_they_expire_or_are_refused(plane, tmp_path, monkeypatch):
    monkeypatch.setattr("bot.cluster.live.client._RETRY_CREDENTIALS", timedelta(0))
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:1")  # for Slack; taking it would fail every call
    good = json.loads(plane.bot_kubeconfig.read_text())["users"][0]["user"]["token"]
    token, plugin = tmp_path / "token", tmp_path / "plugin.py"
    plugin.write_text(
        "import json, sys\nversion = 'client.authentication.k8s.io/v1'\n"
        "status = {'token': open(sys.argv[1]).read()}\n"
        "print(json.dumps({'apiVersion': version, 'kind': 'ExecCredential', 'status': status}))"
    )
    by_plugin = {
        "exec": {
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": sys.executable,
            "args": [str(plugin), str(token)],
        }
    }

    for name, credentials in (("plugin", by_plugin), ("projected", {"tokenFile": str(token)})):
        token.write_text("expired")
        async with watching(plane.kubeconfig(name, **credentials)) as monitor:
            assert "Renew the credentials" in monitor.outage().advice
            token.write_text(good)
            await until(lambda: monitor.view().sees(NAMESPACE) and not monitor.outage(), "the new token")
