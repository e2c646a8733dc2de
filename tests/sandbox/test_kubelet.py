"""The stand-in kubelet against the real API server and controllers."""

from bot.sandbox.faults import http_probe
from bot.sandbox.processes import until
from bot.sandbox.stage import container
from tests.support.scenarios import gone, unique


async def test_pods_fates_reach_the_api_server(stage):
    async def deploy(name, behaviour, **spec):
        main = container(unique(name), behaviour=behaviour, **spec)
        return await stage.deployment("fates", main, terminationGracePeriodSeconds=2)

    async def pod_of(deployment, matching):
        async def look():
            return next((pod for pod in await stage.pods(deployment) if matching(pod["status"])), None)

        return await until(look, f"a pod of {deployment['metadata']['name']}")

    async def events_of(pod):
        found = await stage.admin.all(
            "Event", "fates", fieldSelector=f"involvedObject.uid={pod['metadata']['uid']}"
        )
        return {event["reason"]: event for event in found}

    def main(status):
        return status.get("containerStatuses", [{}])[0]

    stubborn = await deploy(
        "stubborn", {"SICK": 0, "TERM": "ignore"}, livenessProbe=http_probe(failureThreshold=2)
    )
    hog = await deploy("hog", {"DISK": 2}, resources={"limits": {"ephemeral-storage": "5Mi"}})
    unplugged = await deploy("unplugged", {"NETWORK": "exhausted"})

    killed = await pod_of(stubborn, lambda status: main(status).get("lastState"))
    assert main(killed["status"])["lastState"]["terminated"]["exitCode"] == 137
    failure = (await events_of(killed))["Unhealthy"]
    assert failure["count"] >= 2
    assert failure["lastTimestamp"] > failure["firstTimestamp"]
    assert failure["involvedObject"]["fieldPath"] == f"spec.containers{{{stubborn['metadata']['name']}}}"

    evicted = await pod_of(hog, lambda status: status.get("reason") == "Evicted")
    assert (await events_of(evicted))["Evicted"]["message"] == evicted["status"]["message"]
    await pod_of(hog, lambda status: status["phase"] == "Running")

    waiting = await pod_of(unplugged, main)
    assert "no IP addresses available" in (await events_of(waiting))["FailedCreatePodSandBox"]["message"]

    for pod in (killed, waiting):
        await stage.admin.delete(pod)
        await gone(stage, pod)
