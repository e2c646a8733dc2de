"""Custom kinds against the real API server: found, refused, bounded and gone."""

import asyncio
from contextlib import aclosing, asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest

from bot.clock import Clock
from bot.cluster.live import custom_survey, custom_watches
from bot.cluster.live.client import Client
from bot.cluster.live.credentials import Source
from bot.diagnosis.gaps import coverage_gaps
from bot.diagnosis.live import diagnose_live
from bot.diagnosis.monitor import Monitor
from bot.model.tuning import Tuning
from bot.sandbox.admin import manifest, path_of, stamp
from bot.sandbox.processes import until
from tests.support.diagnosing import library
from tests.support.scenarios import unique

TUNING = Tuning(hold=timedelta(seconds=1))
FAILING = [{"type": "Ready", "status": "False", "reason": "ReconcileError", "message": "the bucket is gone"}]


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(custom_watches, "SURVEY_SECONDS", 1)
    monkeypatch.setattr(custom_watches, "_TICK", 0.2)


@asynccontextmanager
async def monitoring(kubeconfig, watch_seconds=60):
    async with aclosing(Client(Source(kubeconfig))) as client:
        monitor = Monitor("sandbox", client, library(), TUNING, Clock(), watch_seconds)
        task = asyncio.create_task(monitor.run())
        try:
            await until(lambda: monitor.diagnosed, "the first lists")
            yield monitor
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task


def failing(monitor, group):
    return {subject.name for _, subject in monitor.findings() if subject.group == group}


async def put(stage, group, name, conditions=FAILING, kind="Store"):
    obj = await stage.create(manifest(kind, name, "default", api_version=f"{group}/v1"))
    await stage.admin.set_status(obj, conditions=conditions)
    return obj


async def grant(stage, user, *groups):
    rules = [{"apiGroups": list(groups), "resources": ["*"], "verbs": ["get", "list", "watch"]}]
    role = await stage.create(manifest("ClusterRole", unique("reader"), rules=rules))
    named = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role["metadata"]["name"]}
    subjects = [{"kind": "ServiceAccount", "namespace": "default", "name": user}]
    return await stage.create(manifest("ClusterRoleBinding", named["name"], roleRef=named, subjects=subjects))


async def kubeconfig_of(stage, plane, user):
    account = await stage.create(manifest("ServiceAccount", user, "default"))
    request = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}}
    issued = await plane.client.send("POST", path_of(account, "token"), request)
    return plane.kubeconfig(user, token=issued["status"]["token"])


async def test_a_kind_comes_fails_recovers_and_goes(stage, plane):
    group = f"{unique('db')}.example.com"
    async with monitoring(plane.bot_kubeconfig) as monitor:
        await stage.definition(group, "Store")
        await put(stage, group, "well", [{"type": "Ready", "status": "True"}])
        first, _ = await put(stage, group, "first"), await put(stage, group, "second")
        await until(lambda: failing(monitor, group) == {"first", "second"}, "two findings", 20)
        assert len(monitor.state.tables[f"Store.{group}"]) == 2

        once = await diagnose_live(monitor.client, library(), TUNING, datetime.now(UTC))
        assert "the bucket is gone" in str(once.as_json())

        await stage.admin.set_status(first, conditions=[{"type": "Ready", "status": "True"}])
        await until(lambda: failing(monitor, group) == {"second"}, "a recovery", 20)
        await stage.admin.delete(manifest("CustomResourceDefinition", f"stores.{group}"))
        await until(lambda: f"Store.{group}" not in monitor.state.tables, "the kind to go", 20)
        await until(lambda: not failing(monitor, group), "its findings to go", 20)


async def test_the_service_posts_the_message_and_then_the_recovery(stage, bot, channel):
    group = f"{unique('db')}.example.com"
    await stage.definition(group, "Store")
    obj = await put(stage, group, unique("orders"))
    card = await channel.card(obj["metadata"]["name"], "the bucket is gone")
    await stage.admin.set_status(obj, conditions=[{"type": "Ready", "status": "True"}])
    await channel.shows(card, "Resolved")


async def test_warnings_alone_are_enough(stage, plane):
    group = f"{unique('db')}.example.com"
    await stage.definition(group, "Store")
    obj = await put(stage, group, "silent", [])
    about = {"apiVersion": f"{group}/v1", "kind": "Store", "namespace": "default", "name": "silent"}
    times = {"firstTimestamp": stamp(datetime.now(UTC) - timedelta(minutes=30)), "lastTimestamp": stamp()}
    said = {"type": "Warning", "reason": "SyncFailed", "message": "the bucket is gone", "count": 9}
    about["uid"] = obj["metadata"]["uid"]
    await stage.create(manifest("Event", unique("silent"), "default", involvedObject=about, **said, **times))
    async with monitoring(plane.bot_kubeconfig) as monitor:
        await until(lambda: failing(monitor, group) == {"silent"}, "a finding", 20)


async def test_a_forbidden_group_is_never_asked_for_until_it_is_granted(stage, plane):
    group, user = f"{unique('db')}.example.com", unique("reader")
    await stage.definition(group, "Store")
    await put(stage, group, "hidden")
    await grant(stage, user, "apiextensions.k8s.io")
    async with monitoring(await kubeconfig_of(stage, plane, user), watch_seconds=2) as monitor:
        paths, real = [], monitor.client.open
        monitor.client.open = lambda method, path, **more: paths.append(path) or real(method, path, **more)
        await asyncio.sleep(2.5)
        assert not [path for path in paths if group in path]
        assert [gap for gap in coverage_gaps(monitor.engine) if group in gap and "may not read" in gap]

        binding = await grant(stage, user, group)
        await until(lambda: failing(monitor, group) == {"hidden"}, "a finding", 20)

        await stage.admin.delete(binding)
        await until(lambda: f"Store.{group}" in monitor.state.unread, "the refusal", 20)
        paths.clear()
        await asyncio.sleep(2.5)
        assert not [path for path in paths if group in path]
        (origin,) = (
            origin for finding, origin in monitor.findings().values() if finding.subject.group == group
        )
        assert monitor.engine.stale(origin)


async def test_watches_are_bounded_and_go_to_kinds_with_objects(stage, plane, monkeypatch):
    group, user = f"{unique('db')}.example.com", unique("reader")
    monkeypatch.setattr(custom_watches, "MOST_WATCHES", 1)
    monkeypatch.setattr(custom_watches, "MOST_EVENTS_A_MINUTE", 5)
    monkeypatch.setattr(custom_survey, "MOST_OBJECTS", 2)
    for kind in ("Attic", "Heap", "Store"):
        await stage.definition(group, kind)
    for name in "abc":
        await put(stage, group, name, kind="Heap")
    await grant(stage, user, "apiextensions.k8s.io", group)
    async with monitoring(await kubeconfig_of(stage, plane, user)) as monitor:
        await until(lambda: monitor.state.discovered == {f"Attic.{group}"}, "one watch", 20)
        assert monitor.state.unread[f"Heap.{group}"] == custom_survey.TOO_MANY
        obj = await put(stage, group, "late")
        await until(lambda: failing(monitor, group) == {"late"}, "a finding", 20)
        assert monitor.state.discovered == {f"Store.{group}"}
        for number in range(8):
            await stage.admin.set_status(obj, beat=number)
        await until(
            lambda: "too often" in monitor.state.unread.get(f"Store.{group}", ""), "the busy kind", 20
        )


async def test_an_add_on_is_read_in_the_version_that_is_served(stage, plane):
    group = "helm.toolkit.fluxcd.io"  # served as v1 here, and declared as v2
    async with monitoring(plane.bot_kubeconfig) as monitor:
        await stage.definition(group, "HelmRelease")
        await put(stage, group, "cart", kind="HelmRelease")
        await until(lambda: failing(monitor, group) == {"cart"}, "a finding", 30)
        assert [code for code, subject in monitor.findings() if subject.group == group] == [
            "flux-reconciliation-failing"
        ]
