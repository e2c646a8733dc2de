"""Each probe fix mends the fault that it is for, on each kind of workload."""

from tests.node.scene import story
from tests.node.workloads import (
    IMAGE_WITH_READINESS_PATH,
    INIT_THAT_RETRIES_ONCE,
    PORT,
    app,
    is_ready,
    probe,
    restarts,
    slow_health_check,
    uids,
)
from tests.support.channel import control, text_of

KINDS = {"deployment": "Deployment", "statefulset": "StatefulSet", "daemonset": "DaemonSet"}


def slow_start():
    return app({"START": 20}, livenessProbe=probe("/healthz", timeout=5))


@story(**KINDS)
async def bump_probe(scene, kind):
    workload = await scene.workload(slow_health_check(), kind)

    await scene.approve("bump-probe")

    await scene.assert_truly_fixed(workload)
    assert (await workload.container())["livenessProbe"]["timeoutSeconds"] > 2
    await scene.undo_brings_back_the_kills(workload)


@story(deployment="Deployment", daemonset="DaemonSet")
async def add_startup_probe(scene, kind):
    workload = await scene.workload(slow_start(), kind)

    await scene.approve("add-startup-probe")

    await scene.assert_truly_fixed(workload)
    assert (await workload.container())["startupProbe"]["httpGet"]["path"] == "/healthz"
    await scene.undo_brings_back_the_kills(workload)


@story
async def add_startup_probe_statefulset(scene):
    """Its first pod is never ready, so the controller neither replaces it nor makes the second."""
    workload = await scene.workload(slow_start(), "StatefulSet", replicas=2)
    await scene.card_with("approve:add-startup-probe")
    [stuck] = await workload.pods()
    assert not is_ready(stuck)

    await scene.approve("add-startup-probe")

    assert [entry["detail"]["verb"] for entry in scene.entries("step-finished")] == ["patch", "evict"]
    await scene.assert_truly_fixed(workload)
    assert not uids([stuck]) & uids(await workload.pods())
    await scene.undo_brings_back_the_kills(workload)


@story(**KINDS)
async def split_probes(scene, kind):
    main = slow_health_check(image=IMAGE_WITH_READINESS_PATH, readinessProbe=probe("/healthz"))
    workload = await scene.workload(main, kind)

    await scene.approve("split-probes")

    await scene.assert_truly_fixed(workload)
    patched = await workload.container()
    assert [patched[f"{each}Probe"]["httpGet"]["path"] for each in ("readiness", "liveness")] == [
        "/ready",
        "/healthz",
    ]
    await scene.undo_brings_back_the_kills(workload)


@story
async def shared_slow_check(scene):
    """Relaxing liveness alone would end the restarts and leave no pod ready. The card's first fix must do both."""
    workload = await scene.workload(slow_health_check(readinessProbe=probe("/healthz")), replicas=2)

    await scene.approve("")

    assert scene.entries("approved")[0]["detail"]["fix"] == "bump-probe"
    await scene.assert_truly_fixed(workload)
    await scene.undo_brings_back_the_kills(workload)


@story
async def password_in_a_probe(scene):
    """The kubelet quotes the command when it times out."""
    password = "tr0ub4dor-and-3"
    command = [
        "sh",
        "-c",
        f"wget -q -O /dev/null --header 'X-Key: {password}' http://127.0.0.1:{PORT}/healthz",
    ]
    check = {"exec": {"command": command}, "periodSeconds": 5, "failureThreshold": 2}
    workload = await scene.workload(app({"HEALTH_DELAY": 2}, livenessProbe=check))

    await scene.approve("bump-probe")

    await scene.assert_truly_fixed(workload)
    await scene.undo_brings_back_the_kills(workload)
    assert any(password in event["message"] for event in await scene.admin.all("Event", scene.namespace))
    assert password not in scene.everything_said()


@story(
    grpc_on_wrong_port={"grpc": {"port": PORT + 1}},
    grpc_on_http_port={"grpc": {"port": PORT}},
    http_on_wrong_port={"httpGet": {"path": "/healthz", "port": PORT + 1}},
    wrong_path={"httpGet": {"path": "/health", "port": PORT}},
)
async def no_fix_for(scene, check):
    await scene.workload(app(livenessProbe={**check, "periodSeconds": 3, "initialDelaySeconds": 5}))

    await scene.card_with("details")

    assert "wrong probe" in text_of(scene.card)
    await scene.assert_never(
        lambda: control(scene.card, "approve"), "more time is offered to a wrong probe", 120
    )


@story
async def healthy_look_alike(scene):
    """It starts slowly, answers slowly, shares its probes and has an init container that retries, all within bounds."""
    patient = probe("/healthz", timeout=10, period=5, failures=3)
    main = app(
        {"START": 20, "HEALTH_DELAY": 2},
        startupProbe={**patient, "failureThreshold": 30},
        livenessProbe=patient,
        readinessProbe=patient,
    )
    workload = await scene.workload(main, pod=INIT_THAT_RETRIES_ONCE)
    [pod] = await workload.until_serving()
    assert restarts(pod, "initContainerStatuses") == 1

    await scene.assert_never(scene.cards, "a healthy workload has a card", 360)

    assert uids(await workload.serving()) == uids([pod])
