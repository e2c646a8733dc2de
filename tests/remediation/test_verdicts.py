"""A verdict on a patched workload is true. The product's own times apply, on a clock that is moved."""

import pytest

from bot.cluster.state import Sight
from bot.model.kinds import EVENT
from tests.support.channel import control, text_of
from tests.support.objects import make, owned_by
from tests.support.rig import headline
from tests.support.scripted_workload import PROBE, killed_by_probe, out_of_memory


async def patched(rig, stage, fix, **options):
    app = stage(rig.api, **options)
    await rig.start()
    return app, await rig.approve("web", fix=fix)


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
async def test_fixed_takes_a_finished_rollout_and_two_calm_minutes(rig, kind):
    app, card = await patched(rig, killed_by_probe, "bump-probe", kind=kind)
    await rig.wait(minutes=5)
    app.roll_out()
    await rig.wait(seconds=110)
    assert "Checking" in headline(card)

    await rig.wait(seconds=20)

    assert "✅ Fixed" in headline(card)
    assert await rig.verdicts() == ["verified"]


async def test_zero_pods_prove_nothing(rig):
    app, card = await patched(rig, killed_by_probe, "bump-probe")
    app.edit(lambda deployment: deployment["spec"].update(replicas=0))
    app.roll_out()

    await rig.wait(minutes=20)

    assert await rig.verdicts() == ["unverified"]
    assert "scaled to zero" in text_of(card)


async def test_a_leak_is_only_holding_until_it_is_killed_again(rig):
    app, card = await patched(rig, out_of_memory, "raise-memory-limit")
    app.roll_out()
    await rig.wait(minutes=3)
    assert "Holding so far" in headline(card)
    assert "leak" in text_of(card)
    await rig.wait(minutes=20)
    assert await rig.events("resolved")
    assert "Holding so far" in headline(card)

    app.restart(app.pods[0], 137, "OOMKilled", lasted=1400)
    await rig.wait(seconds=1)

    assert "Did not help" in headline(card)
    assert await rig.verdicts() == ["holding", "ineffective"]
    told = [message for message in rig.channel.workspace.messages if "after all" in message["text"]]
    assert [message["reply_broadcast"] for message in told] == [True]


async def test_more_memory_is_a_fix_once_it_has_held_for_an_hour(rig):
    app, card = await patched(rig, out_of_memory, "raise-memory-limit")
    app.roll_out()
    await rig.wait(minutes=3)
    await rig.wait(minutes=55)
    assert await rig.verdicts() == ["holding"]

    await rig.wait(minutes=3)

    assert "✅ Fixed" in headline(card)
    assert "1 fixed" in await rig.channel.ask("digest")


@pytest.mark.parametrize("kill_is_reported", [True, False])
async def test_a_probe_that_never_passes_is_never_fixed(rig, kill_is_reported):
    app, card = await patched(rig, killed_by_probe, "bump-probe", probe=PROBE | {"periodSeconds": 30})
    app.roll_out()
    app.fail_probe(app.pods[0])  # the kubelet drops the later events
    await rig.wait(seconds=170)
    assert "verified" not in await rig.verdicts()

    if kill_is_reported:
        app.fail_probe(app.pods[0], kill=True)  # the status follows only after the grace period
    else:
        app.restart(app.pods[0], 0, "Completed", lasted=180)
    await rig.wait(seconds=1)

    assert "Did not help" in headline(card)
    assert "verified" not in await rig.verdicts()


async def test_a_probe_that_still_fails_now_and_then_is_holding_until_it_stops(rig):
    app, card = await patched(rig, killed_by_probe, "bump-probe")
    app.roll_out()
    for _ in range(10):
        app.fail_probe(app.pods[1])
        await rig.wait(seconds=100)
    assert await rig.verdicts() == ["holding"]
    assert "has failed on a new pod too" in text_of(card)

    await rig.wait(minutes=1)

    assert await rig.verdicts() == ["holding", "verified"]


async def test_a_probe_cannot_be_seen_to_pass_without_events(rig):
    app, card = await patched(rig, killed_by_probe, "bump-probe")
    rig.office.state.set_sight(EVENT.id, Sight("blind", "forbidden"))
    app.roll_out()

    await rig.wait(minutes=16)

    assert "Unverified" in headline(card)


async def test_the_live_confirmation_looks_at_the_new_pods(rig):
    app, _ = await patched(rig, killed_by_probe, "bump-probe")
    app.roll_out()
    await rig.wait(seconds=30)
    rig.api.watches_work = False
    app.fail_probe(app.pods[0], kill=True)
    app.restart(app.pods[0], 143)

    await rig.wait(minutes=3)

    assert await rig.verdicts() == ["ineffective"]


def retry_init_container(app):
    done = {"terminated": {"exitCode": 0}}
    retried = {"name": "wait", "restartCount": 1, "state": done, "lastState": {"terminated": {"exitCode": 1}}}
    app.pods[0]["status"]["initContainerStatuses"] = [retried]
    app.api.put(app.pods[0])


def restart_a_jobs_pod(app):
    job = make("batch/v1", "Job", "migrate", "shop")
    metadata = {"labels": {"app": "web"}, "ownerReferences": owned_by(job), "creationTimestamp": app.moment()}
    status = {"phase": "Running", "containerStatuses": [{"name": "web"}]}
    pod = make("v1", "Pod", "migrate-x", "shop", metadata=metadata, status=status)
    app.restart(pod, 137, "OOMKilled")


def crash_once(app):
    app.restart(app.pods[0], 1)


@pytest.mark.parametrize("mishap", [retry_init_container, restart_a_jobs_pod, crash_once])
async def test_what_the_patch_does_not_concern_does_not_count_against_it(rig, mishap):
    app, _ = await patched(rig, out_of_memory, "raise-memory-limit")
    app.roll_out()
    mishap(app)

    await rig.wait(minutes=3)
    await rig.wait(hours=1)

    assert await rig.verdicts() == ["holding", "verified"]


@pytest.mark.parametrize("replicas", [1, 3])
async def test_a_pod_drained_late_does_not_count_against_it(rig, replicas):
    app, _ = await patched(rig, killed_by_probe, "bump-probe", lasted=600, replicas=replicas)
    app.roll_out()
    await rig.wait(minutes=3)
    await rig.wait(minutes=13)
    app.drain(app.pods[0])
    await rig.wait(minutes=1)
    app.add_pod()

    await rig.wait(minutes=21)

    assert await rig.verdicts() == ["holding", "verified"]


async def test_new_pods_that_never_get_ready_did_not_help(rig):
    app, card = await patched(rig, killed_by_probe, "bump-probe")
    app.roll_out(ready=False)

    await rig.wait(minutes=14)
    assert await rig.verdicts() == []
    await rig.wait(minutes=1)

    assert await rig.verdicts() == ["ineffective"]
    assert "0 of those ready" in text_of(card)
    assert control(card, "undo")


async def test_another_persons_cure_is_not_the_bots(rig):
    app, card = await patched(rig, out_of_memory, "raise-memory-limit")
    app.edit(lambda _: app.container["resources"]["limits"].update(memory="2Gi"))
    app.roll_out()

    await rig.wait(hours=2)

    assert await rig.verdicts() == ["unverified"]
    assert "overwritten" in text_of(card)


async def test_a_fault_that_used_to_take_days_is_watched_for_one(rig):
    app, card = await patched(rig, out_of_memory, "raise-memory-limit", lasted=3 * 86400)
    app.roll_out()
    await rig.wait(minutes=3)
    assert "Holding so far" in headline(card)

    await rig.wait(days=1)

    assert await rig.verdicts() == ["holding", "unverified"]
    assert "too short to be sure" in text_of(card)
