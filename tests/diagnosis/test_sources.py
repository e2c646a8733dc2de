"""A monitor has any number of sources, and a state any number of subscribers."""

import asyncio

from bot.clock import Clock
from bot.cluster.decoding import Decoder
from bot.cluster.state import ClusterState
from bot.diagnosis.library import Library
from bot.diagnosis.monitor import Monitor
from bot.playbook import CRD, Playbook, Tuning
from tests.support.memory_api import MemoryApi
from tests.support.scripted import FAULT, SCRIPTED, put_fault


class Faults:
    def __init__(self, state, name):
        self.state, self.name = state, name
        self.may_read, self.has_read = asyncio.Event(), asyncio.Event()
        self.api_changes = 0

    async def run(self):
        await self.may_read.wait()
        put_fault(self.state, self.name)
        self.has_read.set()

    async def first_read(self):
        await self.has_read.wait()

    def apis_changed(self):
        self.api_changes += 1


async def test_diagnosis_waits_for_every_source_and_each_hears_of_new_apis():
    library, clock = Library([SCRIPTED, Playbook("apis", (), (), lambda view, ref: (), (CRD,))]), Clock()
    monitor = Monitor("test", MemoryApi(clock, library), library, Tuning(), clock)
    quick, slow = monitor.sources = [Faults(monitor.state, name) for name in ("quick", "slow")]
    evaluated = asyncio.Event()
    monitor.evaluated.add(evaluated.set)
    running = asyncio.create_task(monitor.run())
    try:
        quick.may_read.set()
        await asyncio.sleep(0.05)
        assert not monitor.listed.is_set()
        slow.may_read.set()
        await asyncio.wait_for(evaluated.wait(), 5)
        assert {subject.name for _, subject in monitor.findings()} == {"quick", "slow"}

        monitor.state.put(CRD.id, Decoder(CRD).from_dict({"metadata": {"name": "widgets.example.com"}}))
        assert (quick.api_changes, slow.api_changes) == (1, 1)
    finally:
        running.cancel()


def test_every_subscriber_hears_of_a_change_for_as_long_as_it_stays():
    state, stays, leaves = ClusterState([FAULT]), [], []
    state.changes.add(lambda kind_id, old, new, touched: stays.append(new.name))
    with state.changes.including(lambda kind_id, old, new, touched: leaves.append(new.name)):
        put_fault(state, "first")
    put_fault(state, "second")
    assert (stays, leaves) == (["first", "second"], ["first"])
