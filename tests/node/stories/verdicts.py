"""What once led to a false verdict: a fix that only seems to work, and harmless events while the bot checks."""

import asyncio

from tests.node.scene import VERDICTS, story
from tests.node.workloads import (
    INIT_THAT_RETRIES_ONCE,
    app,
    is_ready,
    probe,
    restarts,
    slow_health_check,
    uids,
)

HUNG = {"HEALTH_DELAY": 60}
# Relaxed to three failures, it takes twice the calm minutes to kill.
RARE_PROBE = {**probe("/healthz", period=76, failures=1), "initialDelaySeconds": 5}


@story(
    plain=app(HUNG, livenessProbe=probe("/healthz", period=15, failures=5)),
    # The kubelet sends 25 warnings about a pod and then one in five minutes. The start uses them up.
    without_events=app(
        {**HUNG, "START": 30},
        startupProbe=probe("/ready", timeout=5, period=1, failures=120),
        livenessProbe=probe("/healthz", period=15, failures=4),
    ),
)
async def probe_never_passes(scene, hung):
    """After the patch the pod is ready, and the next kill comes only after the calm minutes."""
    workload = await scene.workload(hung)

    await scene.approve("bump-probe")

    await workload.until_serving()
    assert await scene.verdict() == "ineffective"
    assert await workload.killed_by_probe()
    await scene.shows("did not help")
    await scene.undo(workload)


@story
async def holding_then_killed(scene):
    workload = await scene.workload(app(HUNG, livenessProbe=RARE_PROBE))

    await scene.approve("bump-probe")

    await scene.assert_holding(workload)
    assert await scene.verdict() == "ineffective"
    assert await workload.killed_by_probe()
    await scene.undo(workload)


@story
async def holding_then_fixed(scene):
    workload = await scene.workload(app({"HEALTH_DELAY": 2}, livenessProbe=RARE_PROBE))

    await scene.approve("bump-probe")

    await scene.assert_holding(workload)
    await scene.assert_truly_fixed(workload)
    await scene.undo(workload)


@story
async def never_starts(scene):
    workload = await scene.workload(app({"START": 3600}, livenessProbe=probe("/healthz")))

    await scene.approve("add-startup-probe")

    assert await scene.verdict() == "ineffective"
    assert await workload.killed_by_probe(), "it was given up on while it still had time to start"
    assert not any(map(is_ready, await workload.pods()))
    await scene.undo(workload)


@story
async def scaled_to_zero(scene):
    workload = await scene.workload(slow_health_check())
    await scene.approve("bump-probe")

    await workload.scale(0)

    assert await scene.verdict() == "unverified"
    assert not await workload.pods()
    await scene.undo(workload)


@story
async def init_container_retries(scene):
    workload = await scene.workload(slow_health_check(), pod=INIT_THAT_RETRIES_ONCE)

    await scene.approve("bump-probe")

    await scene.assert_truly_fixed(workload)
    assert [restarts(pod, "initContainerStatuses") for pod in await workload.pods()] == [1]


@story
async def job_with_the_same_labels(scene):
    workload = await scene.workload(slow_health_check())
    await scene.approve("bump-probe")

    [once] = INIT_THAT_RETRIES_ONCE["initContainers"]
    pod = {
        "restartPolicy": "OnFailure",
        "containers": [{**once, "name": "app"}],
        "volumes": INIT_THAT_RETRIES_ONCE["volumes"],
    }
    await scene.create(
        "Job", "report", spec={"template": {"metadata": {"labels": workload.labels}, "spec": pod}}
    )

    await scene.assert_truly_fixed(workload)
    assert [
        restarts(pod) for pod in await scene.admin.all("Pod", scene.namespace, labelSelector="job-name")
    ] == [1]


@story
async def pod_evicted_while_checking(scene):
    workload = await scene.workload(slow_health_check(), replicas=2)
    await scene.approve("bump-probe")
    drained, _ = await workload.until_serving()
    await asyncio.sleep(60)
    assert not scene.entries(*VERDICTS)

    await workload.evict(drained)

    await scene.assert_truly_fixed(workload)
    assert not uids([drained]) & uids(await workload.pods())


@story
async def undo_while_checking(scene):
    workload = await scene.workload(slow_health_check())
    await scene.approve("bump-probe")
    await workload.until_serving()

    await scene.undo_brings_back_the_kills(workload)

    await scene.assert_never(lambda: scene.entries(*VERDICTS), "an undone fix has a verdict", 150)
