"""The fixes that remove something, and so have no Undo."""

import asyncio

from aiohttp import web

from bot.sandbox.aggregated_api import VERSION
from bot.sandbox.processes import listen
from bot.sandbox.stage import api_service
from tests.node.scene import story
from tests.node.workloads import IMAGE, PORT, app, get, is_ready, uids
from tests.support.channel import control

GROUP = "reports.example.com"
SERVICE_PORT = 8443


@story
async def delete_failed_job(scene):
    def job(command):
        pod = {
            "restartPolicy": "Never",
            "containers": [{"name": "export", "image": IMAGE, "command": [command]}],
        }
        return {"backoffLimit": 0, "template": {"spec": pod}}

    schedule = {"schedule": "0 0 29 2 *", "jobTemplate": {"spec": job("true")}}
    uid = (await scene.create("CronJob", "export", spec=schedule))["metadata"]["uid"]
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": "export", "uid": uid, "controller": True}
    for name, command, ending in (("export-1", "false", "Failed"), ("export-2", "true", "Complete")):
        made = await scene.create("Job", name, metadata={"ownerReferences": [owner]}, spec=job(command))
        await scene.stage.has_condition(made, ending)

    await scene.ask_for_card()
    await scene.approve("delete-failed-job")

    assert await scene.verdict() == "verified"
    assert [each["metadata"]["name"] for each in await scene.admin.all("Job", scene.namespace)] == [
        "export-2"
    ]
    assert [pod["status"]["phase"] for pod in await scene.admin.all("Pod", scene.namespace)] == ["Succeeded"]
    await scene.shows("✅ Fixed")
    assert not control(scene.card, "undo")


async def serve_api(scene, workload):
    """Stands in for kube-proxy and for the pods' TLS. The answers are the pods' own."""

    async def forward(request):
        status, body = await get(next(filter(is_ready, await workload.pods())), request.path)
        return web.Response(status=status, body=body, content_type="application/json")

    ports = [{"name": "https", "port": SERVICE_PORT, "targetPort": PORT}]
    service = await scene.create("Service", "api", spec={"selector": workload.labels, "ports": ports})
    proxy = web.Application()
    proxy.router.add_get("/{path:.*}", forward)
    tls = scene.stage.plane.certificate.server_context()
    runner, _ = await listen(proxy, service["spec"]["clusterIP"], SERVICE_PORT, tls)
    try:
        await asyncio.Future()
    finally:
        await runner.cleanup()


@story
async def restart_api_backends(scene):
    workload = await scene.workload(app({"START": 5, "API": f"{GROUP}/{VERSION}"}), replicas=2)
    scene.stage.keep_running(serve_api(scene, workload))
    wedged, fewest_ready = await workload.until_serving(), 2
    api = await scene.admin.create(api_service(GROUP, scene.namespace, "api", SERVICE_PORT))
    await scene.stage.has_condition(api, "Available")
    for pod in wedged:
        await get(pod, "/wedge")
    await scene.card_with("approve:restart-api-backends")

    approval = asyncio.create_task(scene.approve("restart-api-backends"))
    while not approval.done():
        fewest_ready = min(fewest_ready, sum(map(is_ready, await workload.pods())))
        await asyncio.sleep(0.5)
    await approval

    assert fewest_ready == 1
    await scene.assert_truly_fixed(workload)
    assert not uids(wedged) & uids(await workload.pods())
    assert (await scene.admin.client.get(f"/apis/{GROUP}/{VERSION}"))["kind"] == "APIResourceList"
    assert not control(scene.card, "undo")
