"""Evidence that only a real API server gives: who wrote an object when, and how an API encodes its lists."""

from datetime import timedelta

import pytest

from bot.clock import Clock
from bot.diagnosis.fresh import FreshState, rediagnose
from bot.diagnosis.monitor import Monitor
from bot.model.findings import Origin
from bot.model.kinds import API_SERVICE, NAMESPACE
from bot.model.tuning import Tuning
from bot.sandbox import faults
from bot.sandbox.admin import manifest, path_of
from bot.sandbox.aggregated_api import VERSION, AggregatedApi
from bot.sandbox.processes import until
from tests.support.diagnosing import library
from tests.support.scenarios import gone, unique

TUNING = Tuning(hold=timedelta(seconds=1))


@pytest.fixture
async def watched(plane, stage):
    """The finding of an origin, as the running bot has it."""
    monitor = Monitor("sandbox", plane.client, library(), TUNING, Clock())
    stage.keep_running(monitor.run())
    return lambda origin: next((found for found, at in monitor.findings().values() if at == origin), None)


async def read_afresh(plane, origin):
    """As at a click, at a verdict, or after a restart: with no memory."""
    state = FreshState(plane.client, library())
    return (await rediagnose(state, library(), TUNING, [origin], Clock().now()))[0]


async def test_a_controller_outside_the_cluster_shows_by_its_write(plane, stage, watched):
    await stage.definition("jobs.example.com", "Ticket")
    name = unique("tickets")
    namespace, origin = await stage.namespace(name), Origin("namespaces", NAMESPACE.ref(name))
    held = {"finalizers": ["jobs.example.com/close"]}
    ticket = await stage.create(
        manifest("Ticket", "t", name, api_version="jobs.example.com/v1", metadata=held)
    )

    async def report(phase):
        await plane.client.send(
            "PATCH",
            path_of(ticket, "status"),
            {"status": {"phase": phase}},
            content_type="application/merge-patch+json",
            headers={"User-Agent": "laptop/1.0"},
        )

    await report("Open")
    await stage.admin.delete(namespace)
    await stage.has_condition(namespace, "NamespaceFinalizersRemaining")
    await until(lambda: (found := watched(origin)) and found.plans, "the fix for a silent controller")
    assert (await read_afresh(plane, origin))[0].plans

    await report("Closing failed, retrying")

    (fresh,) = await read_afresh(plane, origin)
    assert not fresh.plans
    assert f"laptop has written Ticket {name}/t since its deletion" in fresh.evidence
    await until(lambda: not watched(origin).plans, "the running bot to withdraw its fix")


async def test_an_api_that_cannot_encode_protobuf_is_found_until_it_is_mended(plane, stage, watched):
    api, name = AggregatedApi("ledger.example.com", ("ServiceInstance",)), unique("books")
    origin = Origin("apiservices", API_SERVICE.ref(f"{VERSION}.{api.group}"))
    await stage.serve(api, "ledger")
    await faults.undeletable_content(stage, api, (name,))
    await until(lambda: (found := watched(origin)) and name in found.summary, "the blocked namespace")

    namespace = manifest("Namespace", name)
    await plane.client.send("PUT", path_of(namespace, "finalize"), {**namespace, "spec": {}})
    await gone(stage, namespace)

    await until(lambda: (found := watched(origin)) and name not in found.summary, "the API's own finding")
    (fresh,) = await read_afresh(plane, origin)
    assert (fresh.code, fresh.severity) == ("apiservice-faulty", "warning")
    assert fresh.evidence[0].startswith("A list of serviceinstances answers 406: object *v1beta1.Service")
    assert fresh.evidence[0].endswith("cannot be encoded to a protobuf message")

    api.without_protobuf = False
    assert await read_afresh(plane, origin) == []
    await until(lambda: not watched(origin), "the finding to go")
