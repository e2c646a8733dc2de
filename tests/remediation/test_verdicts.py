"""A verdict on a patched workload is true. The product's own times apply, on a clock that is moved."""

import pytest

from bot.cluster.state import Sight
from bot.model.kinds import EVENT
from tests.support.channel import control, text_of
from tests.support.objects import make, owned_by
from tests.support.rig import headline
from tests.support.scripted import fault
from tests.support.scripted_workload import PROBE, ScriptedWorkload, killed_by_probe, out_of_memory


async def patched(rig, stage, fix, **options):
    app = stage(rig.api, **options)
    await rig.start()
    return app, await rig.approve("web", fix=fix)


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
async def test_fixed_takes_a_finished_rollout_and_two_calm_minutes(rig, kind):
    app, card = await patched(rig, killed_by_probe, "bump-probe", kind=kind, replicas=1)
    if kind == "StatefulSet":
        app.report()  # its pod is evicted once the controller has seen the patch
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
    rig.leader.state.set_sight(EVENT.id, Sight("blind", "forbidden"))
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


async def test_a_relapse_keeps_its_incident_open_until_the_fault_shows_again(rig):
    app, card = await patched(rig, out_of_memory, "raise-memory-limit", lasted=200)
    app.roll_out()

    for _ in range(3):
        await rig.wait(seconds=200)
        assert "The symptom has gone" not in text_of(card) or "Holding" in headline(card)
        app.restart(app.pods[0], 137, "OOMKilled", lasted=200)
    await rig.wait(minutes=1)

    assert "Did not help" in headline(card)
    assert not await rig.events("resolved")


async def test_pods_that_take_turns_at_being_ready_are_not_fixed(rig):
    app, card = await patched(rig, killed_by_probe, "bump-probe", replicas=3)
    app.roll_out()
    await rig.wait(seconds=10)

    for turn in range(18):
        for number, pod in enumerate(app.pods):
            app.set_ready(pod, number == turn % 3)
        await rig.wait(seconds=50)

    assert await rig.verdicts() == ["ineffective"]
    assert "was ready, and no longer is" in text_of(card)


async def test_a_clean_exit_long_after_one_failed_probe_is_no_kill(rig):
    app, card = await patched(rig, killed_by_probe, "bump-probe", lasted=600)
    app.roll_out()
    app.fail_probe(app.pods[0])
    await rig.wait(minutes=3)
    await rig.wait(minutes=12)

    app.restart(app.pods[0], 0, "Completed", lasted=900)
    await rig.wait(seconds=1)

    assert "Holding so far" in headline(card)


async def test_a_paused_rollout_proves_nothing(rig):
    app, card = await patched(rig, out_of_memory, "raise-memory-limit")
    app.edit(lambda deployment: deployment["spec"].update(paused=True))
    app.report()

    await rig.wait(minutes=16)

    assert await rig.verdicts() == ["unverified"]
    assert "is paused" in text_of(card)


async def rolled_back(rig):
    app = ScriptedWorkload(rig.api)
    go_back = app.release_that_crashes()
    await rig.start()
    await rig.wait(minutes=10)
    card = await rig.approve("web", fix="roll-back-deployment")
    go_back()
    await rig.wait(seconds=5)
    return app, card


async def test_a_rollback_cures_the_crash_behind_the_stuck_rollout(rig):
    _, card = await rolled_back(rig)

    await rig.wait(minutes=3)

    assert "✅ Fixed" in headline(card)


async def test_a_rollback_to_pods_that_crash_too_did_not_help(rig):
    app, card = await rolled_back(rig)

    for _ in range(4):
        for pod in app.pods:
            app.restart(pod, 1, lasted=140)
        await rig.wait(seconds=135)

    assert await rig.verdicts() == ["holding", "ineffective"]
    assert "Did not help" in headline(card)


def users_playbook(code, when, patch=None, **more):
    fixes = [{"id": f"mend-{code}", "title": "Mend ${object.metadata.name}", "steps": [{"patch": patch}]}]
    return {
        "code": code,
        "watch": {"apiVersion": "apps/v1", "kind": "Deployment"},
        "when": when,
        "hold": "0s",
        "summary": "${object.metadata.name} is " + code,
        **({"fixes": fixes} if patch else {}),
        **more,
    }


async def test_scaling_up_takes_a_ready_pod(rig):
    rig.load(users_playbook("stopped", "object.spec.replicas == 0", {"/spec/replicas": 2}))
    app = ScriptedWorkload(rig.api, replicas=0)
    await rig.start()
    await rig.approve("Mend web")

    app.roll_out(ready=False)
    await rig.wait(minutes=3)
    assert await rig.verdicts() == []
    app.roll_out()
    await rig.wait(minutes=3)

    assert await rig.verdicts() == ["verified"]


@pytest.mark.parametrize("container", ["0", "[name=web]"])
async def test_a_users_probe_patch_is_judged_like_any_other(rig, container):
    when = "object.spec.template.spec.containers[0].livenessProbe.timeoutSeconds == 1"
    path = f"/spec/template/spec/containers/{container}/livenessProbe/timeoutSeconds"
    rig.load(users_playbook("tight", when, {path: 5}))
    app = ScriptedWorkload(rig.api, livenessProbe=dict(PROBE))
    await rig.start()
    await rig.approve("Mend web")
    app.roll_out()
    await rig.wait(seconds=100)

    app.fail_probe(app.pods[0], kill=True)
    await rig.wait(seconds=25)

    assert await rig.verdicts() == ["ineffective"]


@pytest.mark.parametrize("ignore", [[], [{"codes": ["few-replicas"]}]])
async def test_an_older_fault_of_the_same_workload_does_not_count_against_it(rig, ignore):
    rig.load(users_playbook("few-replicas", "object.spec.replicas < 3"))
    app = killed_by_probe(rig.api)
    await rig.start(ignore=ignore)
    await rig.approve("web", fix="bump-probe")
    app.roll_out()

    await rig.wait(minutes=3)

    assert await rig.verdicts() == ["verified"]


async def test_each_plan_of_a_batch_is_checked_to_its_own_end(rig):
    when = 'object.spec.template.spec.containers[0].resources.limits.memory == "256Mi"'
    patch = {"/spec/template/spec/containers/0/resources/limits/memory": "512Mi"}
    blame = [{"apiVersion": "test.example.com/v1", "kind": "Fault", "name": "db"}]
    rig.load(users_playbook("small", when, patch, blame=blame))
    resources = {"limits": {"memory": "256Mi"}, "requests": {"memory": "128Mi"}}
    apps = [ScriptedWorkload(rig.api, name, resources=resources) for name in "abc"]
    rig.api.put(fault("db"))
    await rig.start()
    card = await rig.approve("Mend a")
    for app in apps:
        app.roll_out()
    await rig.wait(minutes=3)

    apps[0].edit(lambda deployment: deployment["spec"].update(replicas=0))
    apps[0].roll_out()
    await rig.wait(minutes=1)
    apps[1].restart(apps[1].pods[0], 137, "OOMKilled")
    await rig.wait(minutes=1)
    assert "Did not help" in headline(card)
    assert "b ran out of memory" in rig.channel.thread(card)
    await rig.wait(hours=1)

    [entry] = await rig.events("ineffective")
    assert list(entry["detail"]["results"].values()) == ["unverified", "ineffective", "fixed"]
