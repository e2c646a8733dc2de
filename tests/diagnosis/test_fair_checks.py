"""Storms of live checks, with the real engine and check runner on virtual time."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from bot.cluster.live.check_runner import LONGEST_WAIT, REQUESTS_PER_SECOND, CheckRunner
from bot.diagnosis.monitor import Monitor
from bot.model.tuning import Tuning
from tests.support.deploys import HEALTHY, crashing, deployed
from tests.support.diagnosing import library
from tests.support.memory_api import MemoryApi
from tests.support.objects import namespace, node
from tests.support.scripted import see_everything
from tests.support.storms import content_at, renamed, stuck_namespace
from tests.support.virtual_time import VirtualTime


class SlowApi(MemoryApi):
    def __init__(self, clock):
        super().__init__(clock, library())
        self.requests = []
        self.seconds_for = lambda path: 0.01

    async def read(self, path, **options):
        if path.endswith("/log"):
            await self._serve(path)
        return await super().read(path, **options)

    async def get(self, path, **options):
        await self._serve(path)
        return content_at(path) or await super().get(path, **options)

    async def _serve(self, path):
        self.requests.append(path)
        await asyncio.sleep(self.seconds_for(path))


class Cluster:
    def __init__(self, clock):
        self.clock, self.api = clock, SlowApi(clock)
        self.monitor = Monitor("prod", self.api, library(), Tuning(), clock)
        self.api._state = self.monitor.state
        see_everything(self.monitor.state)
        self.api.put(namespace("shop"), node("node-a"))

    @asynccontextmanager
    async def running(self):
        (runner,) = (each for each in self.monitor.sources if isinstance(each, CheckRunner))
        async with asyncio.TaskGroup() as tasks:
            started = [tasks.create_task(runner.run()), tasks.create_task(self.monitor.evaluate())]
            yield
            for task in started:
                task.cancel()

    def findings(self, name=None):
        found = (finding for finding, _ in self.monitor.engine.findings())
        return [each for each in found if name in (None, each.subject.name)]

    async def seconds_until_rollback(self, most=30):
        started = self.clock.seconds
        self.api.put(*deployed())
        while self.clock.seconds - started < most and not any(each.plans for each in self.findings("web")):
            await asyncio.sleep(0.25)
        return self.clock.seconds - started


@pytest.fixture
def play(monkeypatch):
    def run(story):
        async def main():
            cluster = Cluster(clock)
            async with cluster.running():
                return await story(cluster)

        clock = VirtualTime()
        return clock.run(main(), monkeypatch)

    return run


def test_a_rollback_does_not_wait_for_stuck_namespaces_and_the_budget_holds(play):
    async def story(cluster):
        cluster.api.put(*map(stuck_namespace, range(100)))
        await asyncio.sleep(5)
        return await cluster.seconds_until_rollback(), len(cluster.api.requests), cluster.clock.seconds

    waited, requests, seconds = play(story)
    assert waited <= 1
    assert requests <= 200 + REQUESTS_PER_SECOND * seconds + 1


@pytest.mark.parametrize("hangs", ["/log", ""], ids=["logs", "everything"])
def test_one_namespaces_hanging_checks_hold_up_no_other(play, hangs):
    async def story(cluster):
        cluster.api.seconds_for = lambda path: 15 if "/far/" in path and path.endswith(hangs) else 0.01
        for number in range(30):
            cluster.api.put(*renamed(deployed(), f"app{number}", "far"))
        await asyncio.sleep(1)
        return await cluster.seconds_until_rollback()

    assert play(story) <= 1


def test_a_critical_alerts_checks_go_before_those_of_a_storm_of_warnings(play):
    async def story(cluster):
        cluster.api.put(*map(stuck_namespace, range(50)))
        await asyncio.sleep(5)
        before = len(cluster.api.requests)
        for number in range(20):
            cluster.api.put(*renamed(deployed(), f"app{number}", f"home{number}"))
        while sum(each.code == "bad-deploy" and bool(each.plans) for each in cluster.findings()) < 20:
            assert cluster.clock.seconds < 20
            await asyncio.sleep(0.1)
        return cluster.api.requests[before:]

    requests = play(story)
    assert sum("/home" in path for path in requests) > 0.6 * len(requests)


def test_an_overdue_check_is_said_to_be_awaited_until_its_answer_comes(play):
    async def story(cluster):
        cluster.api.seconds_for = lambda path: 30 if "/deployments/" in path else 0.01
        cluster.api.put(*deployed())
        seen = []
        for seconds in (2, LONGEST_WAIT, 15):
            await asyncio.sleep(seconds)
            seen.append(cluster.findings("web"))
        return seen

    pending, overdue, answered = play(story)
    for findings in (pending, overdue):
        assert findings and not any(each.no_fix or each.plans for each in findings)
        assert all("whole deployments.apps" in each.checking for each in findings)
    assert any(each.plans for each in answered) and not any(each.checking for each in answered)


def test_a_relapse_that_waits_for_a_check_is_no_recovery(play):
    async def story(cluster):
        symptoms, engine = cluster.monitor.symptoms, cluster.monitor.engine

        async def codes_after(seconds):
            await asyncio.sleep(seconds)
            symptoms.update(cluster.monitor.findings(), engine, cluster.clock.now(), set())
            return {code for code, _ in symptoms.current}

        cluster.api.put(*deployed(crashing(restarts=9)))
        assert "crash-loop" in await codes_after(5)
        cluster.api.put(*deployed(HEALTHY))
        await codes_after(1)
        await codes_after(library().codes["crash-loop"].clear.total_seconds() - 5)
        cluster.api.seconds_for = lambda path: 15
        cluster.api.put(*deployed(crashing(restarts=10)))
        return await codes_after(10)

    assert "crash-loop" in play(story)


def test_a_list_whose_pages_never_end_is_given_up(play):
    async def story(cluster):
        async def get(path, **options):
            if path.endswith("/things0"):
                await asyncio.sleep(5)
                return {"metadata": {"continue": "more"}, "items": []}
            return await usual(path, **options)

        usual, cluster.api.get = cluster.api.get, get
        cluster.api.put(stuck_namespace(0))
        await asyncio.sleep(610)
        return cluster.findings("stuck-0000"), cluster.monitor.engine.unanswered()

    (finding,), gaps = play(story)
    assert finding.no_fix and not finding.checking
    assert "did not come to an end" in gaps["the content of namespace stuck-0000"][0]


def test_one_more_stuck_namespace_is_evaluated_without_all_the_others(play):
    async def story(cluster):
        cluster.api.put(*map(stuck_namespace, range(20)))
        await asyncio.sleep(30)
        before = cluster.monitor.engine.evaluations_run
        cluster.api.put(stuck_namespace(20))
        await asyncio.sleep(5)
        return cluster.monitor.engine.evaluations_run - before, cluster.findings()

    evaluations, findings = play(story)
    assert sum(bool(each.plans) for each in findings) == 21
    assert evaluations <= 5


def test_playbooks_take_turns_in_a_backlog_of_evaluations():
    cluster = Cluster(VirtualTime())
    cluster.api.put(*map(stuck_namespace, range(200)), *deployed())
    asked = []
    cluster.monitor.state.questions.add(lambda check: asked.append(check.topic))
    cluster.monitor.engine.run(cluster.clock.now())
    assert asked.index("pod logs") < 20
