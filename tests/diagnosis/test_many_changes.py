"""A namespace in which many workloads were deployed at once, and all fail."""

from msgspec.structs import replace

from bot.diagnosis import recent_changes
from bot.model.refs import Ref
from tests.diagnosis.test_fair_checks import Cluster
from tests.support.deploys import deployed
from tests.support.objects import NOW
from tests.support.storms import renamed
from tests.support.virtual_time import VirtualTime


def test_a_workloads_change_is_neither_held_against_its_neighbours_nor_evaluates_them(monkeypatch):
    compared, concern = [], recent_changes._Uses.concern
    monkeypatch.setattr(
        recent_changes._Uses, "concern", lambda uses, change: compared.append(change) or concern(uses, change)
    )
    cluster = Cluster(VirtualTime())
    engine, state = cluster.monitor.engine, cluster.monitor.state
    for number in range(20):
        cluster.api.put(*renamed(deployed(), f"app{number}", "shop"))
    state.follower.recover()
    engine.run(NOW)
    assert 20 <= len(compared) <= 20 * 10

    before, subject = engine.evaluations_run, Ref("Deployment", "shop", "app0", "apps")
    state.history.add(replace(state.history.of(subject)[0], at=NOW, summary="edited again", revision=3))
    engine.run(NOW)
    assert 1 <= engine.evaluations_run - before <= 5
    assert any(
        change.summary == "edited again" for each in cluster.findings("app0") for change in each.changes
    )
