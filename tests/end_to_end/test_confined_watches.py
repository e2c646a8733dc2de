"""Against the real API server: a confined bot's namespaces come, are refused and come back."""

import asyncio
from contextlib import aclosing, suppress
from datetime import UTC, datetime

from bot.clock import Clock
from bot.cluster.live.confined_client import ConfinedClient
from bot.cluster.live.credentials import Source
from bot.cluster.view import Reading, View
from bot.diagnosis.fresh import FreshState
from bot.diagnosis.gaps import blind_gaps
from bot.diagnosis.monitor import Monitor
from bot.model.checks import AccessReview
from bot.model.kinds import NAMESPACE, NODE, POD, SERVICE
from bot.model.reach import Reach
from bot.model.tuning import Tuning
from bot.sandbox.admin import manifest
from bot.sandbox.processes import until
from tests.support.diagnosing import library
from tests.support.proxy import faulty_proxy
from tests.support.scenarios import unique

FAILING = [{"type": "Ready", "status": "False", "reason": "ReconcileError", "message": "the bucket is gone"}]


async def test_a_namespace_out_of_sight_is_a_named_gap_that_heals(stage, plane):
    home, late, other, group = unique("home"), unique("late"), unique("other"), f"{unique('db')}.example.com"
    await stage.definition(group, "Store")
    for namespace in (home, other):
        await stage.namespace(namespace)
        store = await stage.create(manifest("Store", "orders", namespace, api_version=f"{group}/v1"))
        await stage.admin.set_status(store, conditions=FAILING)

    async with (
        faulty_proxy(plane) as proxy,
        aclosing(ConfinedClient(Source(proxy.kubeconfig), Reach((home, late), ("nodes",)))) as client,
    ):
        monitor = Monitor("sandbox", client, library(), Tuning(), Clock(), watch_seconds=3)
        task = asyncio.create_task(monitor.run())
        try:
            await until(lambda: monitor.diagnosed, "the first lists")
            ((finding, origin),) = monitor.findings().values()
            assert finding.subject.qualified_name == f"{home}/orders"
            assert blind_gaps(monitor.engine) == [f"Cannot see namespace {late}: it does not exist."]

            fresh = FreshState(client, library())
            view = View(fresh, frozenset(library().kinds), monitor.tuning, datetime.now(UTC), Reading())

            def proofs():
                absent = [view.proves_missing(SERVICE, "db", each) for each in (home, other)]
                return absent, view.sees(NODE), view.sees(POD), view.missing(NAMESPACE, other)

            assert await fresh.settle(proofs) == ([True, False], True, False, False) == proofs()
            review = AccessReview("nobody", (), "get", resource="pods", namespace=home)
            assert await fresh.settle(lambda: view.allowed(review)) is False

            await stage.namespace(late)
            await until(lambda: not monitor.unseen_namespaces(), "the new namespace")
            proxy.refuse(403, lambda request: f"/namespaces/{home}" in request.path)
            proxy.cut_watches()
            await until(lambda: monitor.engine.stale(origin) and monitor.unseen_namespaces(), "the refusal")
            assert f"pods of namespace {home}" in " ".join(blind_gaps(monitor.engine))
            assert not monitor.outage()

            proxy.before = None
            await until(lambda: not blind_gaps(monitor.engine), "the gap to close")
            assert not monitor.engine.stale(origin)
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
    assert not [each for each in proxy.requests if other in each]
