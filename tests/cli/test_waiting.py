"""`diagnose --wait`, on a clock that the test moves."""

import asyncio
from datetime import timedelta

import pytest

from bot.cluster.live.client import ApiError
from bot.cluster.live.following import following
from bot.cluster.state import SEEN, ClusterState, Sight
from bot.diagnosis.engine import Engine
from bot.diagnosis.live import read_live
from bot.diagnosis.waiting import Waiting
from bot.errors import UserError
from bot.model.tuning import Tuning
from bot.sandbox.processes import until
from tests.support.clock import StoppedClock
from tests.support.diagnosing import library
from tests.support.memory_api import MemoryApi
from tests.support.objects import NOW, ago, condition, make, namespace, node, owned_by, service, workload
from tests.support.tenancy import TenantApi, crashing, selection


class Wait:
    def __init__(self, *objects, fail_on="warning", **asked):
        chosen = selection(**asked or {"namespaces": ["shop"]})
        self.clock, self.told = StoppedClock(NOW), []
        self.state = ClusterState(map(chosen.adapt, library().kinds.values()))
        for kind_id in self.state.tables:
            self.state.set_sight(kind_id, SEEN)
        self.engine = Engine(self.state, library(), Tuning())
        self.api = MemoryApi(self.clock, library())
        self.api._kinds |= {table.kind.resource.kind: table.kind for table in self.state.tables.values()}
        self.api.put(namespace("shop"), node("node-a"), *objects)
        self.api.serve(self.engine)
        waiting = Waiting(self.engine, chosen.resolve(self.state), self.clock, fail_on)
        self.task = asyncio.create_task(waiting.until_well(NOW + timedelta(minutes=2), self.told.append))

    async def ends_within(self, seconds):
        """What has just been staged is seen first, and then the time passes."""
        for step in (0, 1, 1, seconds - 2):
            self.clock.skip(seconds=step)
            for _ in range(30):
                await asyncio.sleep(0)
        return self.task.done()

    def wrong(self):
        return [(tree.root.code, tree.root.subject.name) for tree in self.task.result().alerts]


def web(ready_since=None, status=None, **counts):
    objects = workload("web", "shop", status=status)
    objects[0]["status"] |= {"availableReplicas": 1, **counts}
    objects[-1]["status"]["conditions"] = [condition("Ready", True, since=ready_since)]
    return objects


async def test_what_has_long_been_well_passes_at_once_whatever_is_wrong_elsewhere():
    wait = Wait(*web(), *crashing("db", "data"))
    assert await wait.ends_within(2)
    assert wait.wrong() == []


async def test_a_rollout_is_followed_until_it_is_seen_done_and_steady():
    wait = Wait(*web(observedGeneration=0), objects=["deploy/web"])
    assert not await wait.ends_within(20)
    for counts in ({"updatedReplicas": 0}, {"replicas": 2}, {"availableReplicas": 0}):
        wait.api.put(*web(**counts))
        assert not await wait.ends_within(15)
    wait.api.put(*web(ready_since=ago(seconds=-65)))
    assert not await wait.ends_within(5)
    assert await wait.ends_within(8)
    assert (wait.wrong(), len(wait.told)) == ([], 5)


async def test_a_pod_between_crashes_has_to_outlast_its_last_run():
    last = {"exitCode": 1, "startedAt": ago(seconds=70), "finishedAt": ago(seconds=30)}
    running = {"running": {"startedAt": ago(seconds=20)}}
    status = {"restartCount": 1, "state": running, "lastState": {"terminated": last}}
    wait = Wait(*web(ago(seconds=20), status))
    assert not await wait.ends_within(30)
    assert await wait.ends_within(6)
    assert wait.wrong() == []


async def test_the_end_fails_on_a_finding_under_its_hold_and_on_what_no_playbook_knows():
    pulling = workload("cart", "shop", ready=False, status={"state": {"waiting": {"reason": "ErrImagePull"}}})
    pulling[-1]["metadata"]["creationTimestamp"] = ago(seconds=1)
    pulling[-1]["status"] |= {
        "phase": "Pending",
        "conditions": [condition("Ready", False, since=ago(seconds=1))],
    }
    wait = Wait(*pulling, *web(observedGeneration=0))
    assert not await wait.ends_within(119)
    assert await wait.ends_within(2)
    assert wait.wrong() == [("image-pull", "cart"), ("not-ready", "web")]


async def test_an_object_that_goes_or_says_that_it_is_not_ready_is_not_well():
    issuing = {"conditions": [condition("Ready", False, "Issuing", since=ago(seconds=1))]}
    certificate = make("cert-manager.io/v1", "Certificate", "tls", "shop", status=issuing)
    job = make("batch/v1", "Job", "migrate", "shop", status={"active": 1})
    wait = Wait(*web(), certificate, job, objects=["deploy/web", "certificate/tls", "job/migrate"])
    wait.api.remove(*web())
    assert await wait.ends_within(125)
    assert sorted(name for _, name in wait.wrong()) == ["migrate", "tls", "web"]


async def test_a_cache_that_has_lost_its_watch_proves_nothing():
    wait = Wait(*web())
    wait.state.set_sight("Pod", Sight("blind", "connection refused"))
    assert not await wait.ends_within(100)
    assert await wait.ends_within(25)
    with pytest.raises(UserError, match="pods in shop cannot be seen: connection refused"):
        wait.wrong()


async def test_a_kind_that_may_be_listed_and_not_watched_is_listed_again(monkeypatch):
    def refuse_watches(method, path, **options):
        raise ApiError(403, "forbidden")

    async def has_the_new_pod():
        return engine.state.tables["Pod"].get("shop", "cart-5d8f-0")

    monkeypatch.setattr("bot.cluster.live.following._RELIST_SECONDS", 0.01)
    api = TenantApi({"shop"}, namespace("shop"), *web())
    api.open = refuse_watches
    engine, _ = await read_live(api, library(), Tuning(), NOW, selection(["shop"]))
    async with following(api, engine.state, library().queried, engine.is_read):
        api.put(*workload("cart", "shop"))
        await until(has_the_new_pod, "the next list")
    assert engine.state.tables["Pod"].sight.namespaces == {"shop"}


def migration(outcome=None):
    status = {"conditions": [condition(outcome, True, since=ago(seconds=1))]} if outcome else {"active": 1}
    return make("batch/v1", "Job", "migrate", "shop", status=status)


@pytest.mark.parametrize("fail_on", ["warning", "critical"])
async def test_a_named_job_that_has_failed_ends_the_wait_and_fails_it(fail_on):
    wait = Wait(migration("Failed"), objects=["job/migrate"], fail_on=fail_on)
    assert await wait.ends_within(3)
    assert (wait.wrong(), wait.task.result().reaches(fail_on)) == ([("job-failed", "migrate")], True)


async def test_a_job_that_completes_and_is_cleaned_up_at_once_has_passed():
    wait = Wait(migration(), objects=["job/migrate"])
    assert not await wait.ends_within(10)
    wait.api.put(migration("Complete"))
    wait.api.remove(migration())
    assert await wait.ends_within(3)
    assert wait.wrong() == []


async def test_a_service_waits_for_the_rollout_behind_it():
    wait = Wait(*web(updatedReplicas=0), service("web", "shop", "web"), objects=["svc/web"])
    assert not await wait.ends_within(30)
    wait.api.put(*web())
    assert await wait.ends_within(3)


@pytest.mark.parametrize(("restart_policy", "passes"), [("Always", False), ("Never", True)])
async def test_a_namespace_waits_for_an_operators_pods_unless_they_run_once(restart_policy, passes):
    pod = web()[-1]
    pod["metadata"]["ownerReferences"] = owned_by(make("example.com/v1", "Database", "db", "shop"))
    pod["spec"]["restartPolicy"] = restart_policy
    pod["status"] = {"phase": "Running"}
    wait = Wait(pod)
    assert await wait.ends_within(125)
    assert (wait.wrong() == []) == passes
