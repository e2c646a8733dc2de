"""One clock that runs ahead hides nothing."""

from datetime import timedelta

from bot.cluster.dumps.dump import Dump
from bot.diagnosis.offline import diagnose_dump
from bot.model.tuning import Tuning
from tests.support.diagnosing import diagnose, library
from tests.support.objects import NOW, ago, event, node, workload


def undated(*objects):
    dump = Dump([*library().kinds.values(), *library().queried.values()])
    dump.add(list(objects))
    result = diagnose_dump(dump, library(), Tuning())
    return result, [tree.root.code for tree in result.alerts]


def killed_two_minutes_ago():
    last = {"exitCode": 137, "reason": "OOMKilled", "startedAt": ago(minutes=4), "finishedAt": ago(minutes=2)}
    running = {"running": {"startedAt": ago(minutes=2)}}
    return workload(
        "api", "shop", status={"restartCount": 7, "lastState": {"terminated": last}, "state": running}
    )


def beating(name, at):
    made = node(name)
    made["status"]["conditions"][0]["lastHeartbeatTime"] = at
    return made


def cannot_pull(since):
    waiting = {"waiting": {"reason": "ErrImagePull", "message": "manifest unknown"}}
    objects = workload("web", "shop", ready=False, status={"state": waiting})
    objects[-1]["status"]["conditions"][0]["lastTransitionTime"] = since
    return objects


def test_an_event_from_the_future_does_not_date_the_dump():
    result, alerts = undated(
        killed_two_minutes_ago(), event(node("node-b"), "Starting", "", last=ago(hours=-30))
    )

    assert (alerts, result.now) == (["oom-killed"], NOW - timedelta(minutes=2))
    assert "One clock reads" in result.gaps[0]


def test_nor_does_one_node_while_others_report():
    _, alerts = undated(
        killed_two_minutes_ago(), beating("node-a", ago(minutes=1)), beating("node-b", ago(hours=-1))
    )
    assert alerts == ["oom-killed"]


def test_a_late_event_alone_still_dates_an_old_fault():
    objects = cannot_pull(ago(hours=9))
    result, alerts = undated(objects, event(objects[-1], "Failed", "", last=ago()))
    assert (alerts, result.now) == (["image-pull"], NOW)


def test_a_start_in_the_future_is_no_reason_to_wait():
    assert diagnose(cannot_pull(ago(hours=-7))).alerts == ["image-pull Deployment/shop/web"]
    assert diagnose(cannot_pull(ago(minutes=-1))).alerts == []


async def test_live_the_hold_then_runs_from_first_sight(rig):
    rig.api.put(*cannot_pull(ago(hours=-7)))
    await rig.start()
    await rig.wait(minutes=1)
    assert not rig.channel.cards()

    await rig.wait(minutes=5)

    assert rig.channel.cards("cannot pull")
