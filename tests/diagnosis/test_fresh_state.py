"""What a click reads afresh costs little beside the cache, and is still read afresh."""

from types import SimpleNamespace

import pytest

from bot.cluster.state import ClusterState
from bot.cluster.view import Reading, View
from bot.diagnosis.fresh import FreshState
from bot.model.kinds import DEPLOYMENT, POD, REPLICA_SET
from bot.model.tuning import Tuning
from tests.support.clock import SkippingClock
from tests.support.deploys import deployed
from tests.support.diagnosing import library
from tests.support.memory_api import MemoryApi
from tests.support.objects import NOW, workload


@pytest.fixture
def api():
    return MemoryApi(SkippingClock(), library())


def view_of(state):
    return View(state, frozenset(library().kinds), Tuning(), NOW, Reading())


async def test_only_what_differs_from_the_cache_is_held_twice(api):
    cache = ClusterState(library().kinds.values())
    api.serve(SimpleNamespace(state=cache, library=library()))
    *_, same, changed, deleted = workload("web", "shop", replicas=3)
    api.put(same, changed, deleted)
    api.watches_work = False
    changed["status"]["phase"] = "Failed"
    api.remove(deleted)

    state = FreshState(api, library(), cache)
    read = await state.settle(lambda: view_of(state).list(POD))

    cached = view_of(cache).list(POD)
    assert [pod.status.phase for pod in read] == ["Running", "Failed"]
    assert [pod.status.phase for pod in cached] == ["Running"] * 3
    assert read[0] is cached[0]


async def test_a_list_of_the_whole_cluster_keeps_no_history_until_it_is_asked_for(api):
    api.put(*deployed(), *workload("other", "elsewhere"))
    state = FreshState(api, library())
    view = view_of(state)
    web, other = DEPLOYMENT.ref("web", "shop"), DEPLOYMENT.ref("other", "elsewhere")
    await state.settle(lambda: (view.list(DEPLOYMENT), view.list(REPLICA_SET)))
    assert not state.follower.spec_of(web)

    changes = await state.settle(lambda: view.changes(web))

    assert [change.aspect for change in changes] == ["template"]
    assert not state.follower.spec_of(other)
    assert len(view.list(DEPLOYMENT)) == 2
