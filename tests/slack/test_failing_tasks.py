"""An unexpected error in one of the leader's tasks, or in one incident's record, costs nothing else."""

import pytest

from bot import supervision
from bot.incidents import recorder
from bot.service import leader as leader_module
from bot.store.database import Deposed
from bot.web.metrics import Metrics, Vitals


@pytest.fixture(autouse=True)
def no_failures_yet():
    yield
    supervision.failures.clear()
    supervision.streaks.clear()


async def test_the_rest_goes_on_and_the_failure_shows(start_leader, channel, monkeypatch):
    broken, keep_traces = [True], recorder.keep_traces

    async def fail(*given):
        raise ValueError("unexpected")

    async def fail_on_one(tx, cluster, transition, *rest):
        if broken and transition.tree and transition.tree.root.subject.name == "odd":
            raise OverflowError
        await keep_traces(tx, cluster, transition, *rest)

    async def vitals():
        return Vitals()

    monkeypatch.setattr(leader_module, "keep_learning_names", fail)
    monkeypatch.setattr(leader_module, "keep_changes", fail)
    monkeypatch.setattr(recorder, "keep_traces", fail_on_one)
    leader = await start_leader(hold="0s")
    leader.fault("odd")
    leader.fault("plain")
    for _ in range(3):
        await leader.idle()
        await leader.skip(seconds=31)

    assert channel.cards("plain")
    assert not channel.cards("odd")
    status = await channel.ask("status")
    assert "keeping changes" in status
    assert "shop/odd" in status
    exposition = await Metrics(leader.database, leader.monitors, vitals).exposition()
    assert b'svcat_task_failures{task="learning names"}' in exposition

    broken.clear()
    await leader.skip(seconds=31)
    assert channel.cards("odd")
    assert "shop/odd" not in await channel.ask("status")


async def test_being_deposed_still_ends_the_leader(start_leader, monkeypatch):
    async def deposed(*given):
        raise ExceptionGroup("", [Deposed()])

    leader = await start_leader()
    monkeypatch.setattr(leader_module, "keep_changes", deposed)
    second = leader_module.Leader(leader.database, leader.api, leader.settings, leader.monitors)
    await second.run()
    await second.socket._handler.close_async()  # it had not begun to listen
    assert not supervision.failures
