"""Under a flood, only the playbook that it sets off in vain waits."""

import asyncio
from datetime import timedelta

from bot.cluster.decoding import Decoder
from bot.diagnosis.library import Library
from bot.diagnosis.monitor import Monitor
from bot.playbook import POD, Code, Finding, Playbook, Trigger, Tuning
from tests.support.scripted import SCRIPTED, put_fault, see_everything
from tests.support.virtual_time import VirtualTime

STUCK = Code("stuck", "", "")


class Flooded:
    """Its `stuck` playbook looks at 100 pods that change a hundred times a second."""

    def __init__(self):
        self.clock, self.looks = VirtualTime(), 0
        stuck = Playbook("stuck", (STUCK,), (Trigger(POD, lambda pod: pod.ref),), self._diagnose)
        self.monitor = Monitor("test", None, Library([SCRIPTED, stuck]), Tuning(), self.clock)
        see_everything(self.monitor.state)

    def _diagnose(self, view, ref):
        self.looks += 1
        meta = view.get(POD, ref.name, ref.namespace).metadata
        if meta.creation_timestamp and view.held(meta.creation_timestamp, timedelta(seconds=3)):
            yield Finding(code=STUCK.name, subject=ref, severity="warning", title="Stuck", summary="Stuck.")

    def put_pod(self, name, **metadata):
        pod = {"metadata": {"name": name, "namespace": "shop", **metadata}}
        self.monitor.state.put(POD.id, Decoder(POD).from_dict(pod))

    async def _flood(self):
        while True:
            for number in range(100):
                self.put_pod(f"pod-{number}", labels={"at": str(self.clock.seconds)})
            await asyncio.sleep(0.01)

    async def seconds_until_found(self, name):
        started = self.clock.seconds
        while name not in {subject.name for _, subject in self.monitor.findings()}:
            await asyncio.sleep(0.005)
        return self.clock.seconds - started

    def run(self, story, monkeypatch):
        async def under_flood():
            tasks = [asyncio.create_task(each) for each in (self.monitor.evaluate(), self._flood())]
            await asyncio.sleep(1)
            try:
                return await story()
            finally:
                for task in tasks:
                    task.cancel()

        return self.clock.run(under_flood(), monkeypatch)


def test_the_flooded_playbook_looks_twice_a_second(monkeypatch):
    flooded = Flooded()

    async def story():
        flooded.looks = 0
        await asyncio.sleep(5)

    flooded.run(story, monkeypatch)
    assert 800 <= flooded.looks <= 1100


def test_another_playbook_does_not_wait_for_it(monkeypatch):
    flooded = Flooded()

    async def story():
        delays = []
        for number in range(8):
            put_fault(flooded.monitor.state, f"fault-{number}")
            delays.append(await flooded.seconds_until_found(f"fault-{number}"))
            await asyncio.sleep(0.03)
        return delays

    assert max(flooded.run(story, monkeypatch)) < 0.07


def test_the_end_of_a_hold_does_not_wait_for_the_rest(monkeypatch):
    flooded = Flooded()

    async def story():
        delays = []
        for number in range(8):
            flooded.put_pod(f"stuck-{number}", creationTimestamp=flooded.clock.now().isoformat())
            delays.append(await flooded.seconds_until_found(f"stuck-{number}") - 3)
            await asyncio.sleep(0.07 * number)
        return delays

    assert max(flooded.run(story, monkeypatch)) < 0.07
