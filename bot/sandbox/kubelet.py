"""A stand-in kubelet: it keeps a Node ready, reports its pods' status, serves their logs and ends them."""

import asyncio
import itertools
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from aiohttp import web

from bot.cluster.live.client import ApiError
from bot.sandbox.admin import Admin, Json, manifest, stamp
from bot.sandbox.behaviour import Ending
from bot.sandbox.certificates import Certificate
from bot.sandbox.containers import Container
from bot.sandbox.processes import LOOPBACK, listen

NODE = "sandbox-node"
_TICK = 0.25
_CALL_EVERY = timedelta(seconds=2)
_HEARTBEAT = timedelta(seconds=5)


@dataclass
class _Pod:
    name: tuple[str, str]
    address: str
    containers: list[Container]
    started: datetime
    call_at: datetime
    reported: Json = field(default_factory=dict)
    ready_changed: str = ""


class Kubelet:
    def __init__(self, admin: Admin, certificate: Certificate) -> None:
        self._admin = admin
        self._certificate = certificate
        self._pods: dict[str, _Pod] = {}
        # Pod addresses may not be loopback. This range is for documentation, and nothing here dials it.
        self._addresses = (f"192.0.2.{number}" for number in itertools.cycle(range(2, 255)))

    async def run(self) -> None:
        app = web.Application()
        app.router.add_get("/containerLogs/{namespace}/{pod}/{container}", self._logs)
        server, port = await listen(app, tls=self._certificate.server_context())
        heartbeat_at = datetime.now(UTC)
        try:
            await self._register(port)
            while True:
                now = datetime.now(UTC)
                with suppress(ApiError):
                    if now >= heartbeat_at:
                        await self._admin.patch(
                            self._lease(), {"spec": {"renewTime": f"{now:%Y-%m-%dT%H:%M:%S.%f}Z"}}
                        )
                        heartbeat_at = now + _HEARTBEAT
                    await self._sync(now)
                await asyncio.sleep(_TICK)
        finally:
            await server.cleanup()

    def _lease(self) -> Json:
        return manifest(
            "Lease", NODE, "kube-node-lease", spec={"holderIdentity": NODE, "leaseDurationSeconds": 40}
        )

    async def _register(self, port: int) -> None:
        room = {"cpu": "64", "memory": "256Gi", "pods": "250"}
        ready = {"type": "Ready", "status": "True", "reason": "KubeletReady", "lastTransitionTime": stamp()}
        status = {
            "capacity": room,
            "allocatable": room,
            "addresses": [{"type": "InternalIP", "address": LOOPBACK}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
            "conditions": [{**ready, "lastHeartbeatTime": stamp()}],
        }
        await self._admin.ensure(manifest("Namespace", "kube-node-lease"))
        node = await self._admin.create(manifest("Node", NODE, status=status))
        await self._admin.patch(node, {"spec": {"taints": None}})
        await self._admin.create(self._lease())

    async def _sync(self, now: datetime) -> None:
        pods = await self._admin.all("Pod", fieldSelector=f"spec.nodeName={NODE}", resourceVersion="0")
        for uid in self._pods.keys() - {pod["metadata"]["uid"] for pod in pods}:
            del self._pods[uid]
        for pod in pods:
            meta, spec = pod["metadata"], pod["spec"]
            with suppress(ApiError):
                if "deletionTimestamp" in meta:
                    await self._admin.delete(pod, gracePeriodSeconds=0, preconditions={"uid": meta["uid"]})
                    continue
                if meta["uid"] not in self._pods:
                    containers = [Container(each, spec["restartPolicy"], now) for each in spec["containers"]]
                    name = (meta["namespace"], meta["name"])
                    self._pods[meta["uid"]] = _Pod(name, next(self._addresses), containers, now, now)
                await self._advance(pod, self._pods[meta["uid"]], now)

    async def _advance(self, pod: Json, running: _Pod, now: datetime) -> None:
        for container in running.containers:
            if (ending := container.advance(now)) and ending.probe:
                await self._tell_of_kill(pod, container, ending)
            if now >= running.call_at and (path := container.behaviour.settings.get("LISTS")):
                running.call_at = now + _CALL_EVERY
                await self._call_as(pod, container, path, now)
        statuses = [container.status(now) for container in running.containers]
        ready = str(all(status["ready"] for status in statuses))
        if ready != running.reported.get("ready"):
            running.ready_changed = stamp(now)
        if (report := {"ready": ready, "statuses": statuses}) == running.reported:
            return
        phase = (
            "Pending" if any(each.behaviour.image_is_missing for each in running.containers) else "Running"
        )
        if all(container.finished for container in running.containers):
            phase = "Failed" if any(s["state"]["terminated"]["exitCode"] for s in statuses) else "Succeeded"
        conditions = [
            *(
                {"type": t, "status": "True", "lastTransitionTime": stamp(running.started)}
                for t in ("PodScheduled", "Initialized")
            ),
            *(
                {"type": t, "status": ready, "lastTransitionTime": running.ready_changed}
                for t in ("ContainersReady", "Ready")
            ),
        ]
        address = {
            "podIP": running.address,
            "podIPs": [{"ip": running.address}],
            "startTime": stamp(running.started),
        }
        await self._admin.set_status(
            pod, phase=phase, conditions=conditions, containerStatuses=statuses, **address
        )
        running.reported = report

    async def _call_as(self, pod: Json, container: Container, path: str, now: datetime) -> None:
        """The real authorizer decides, and words the denial."""
        user = f"system:serviceaccount:{pod['metadata']['namespace']}:{pod['spec']['serviceAccountName']}"
        try:
            await self._admin.client.read(path, headers={"Impersonate-User": user}, seconds=2)
            container.say(f"I{now:%m%d %H:%M:%S} reflector.go:1] caches populated from {path}", now)
        except ApiError as error:
            container.say(f"E{now:%m%d %H:%M:%S} reflector.go:1] failed to list: {error.message}", now)

    async def _tell_of_kill(self, pod: Json, container: Container, ending: Ending) -> None:
        meta = pod["metadata"]
        about = {"apiVersion": "v1", "kind": "Pod", "fieldPath": f"spec.containers{{{container.name}}}"}
        about |= {key: meta[key] for key in ("name", "namespace", "uid")}
        for kind, reason, message in (
            ("Warning", "Unhealthy", f"{ending.probe.capitalize()} probe failed: {ending.failure}"),
            (
                "Normal",
                "Killing",
                f"Container {container.name} failed {ending.probe} probe, will be restarted",
            ),
        ):
            latest: Json = {"count": container.restarts + 1, "lastTimestamp": stamp()}
            name = f"{meta['uid']}.{container.name}.{reason.lower()}"
            words: Json = {
                "type": kind,
                "reason": reason,
                "message": message,
                "source": {"component": "kubelet"},
            }
            event = manifest(
                "Event",
                name,
                meta["namespace"],
                involvedObject=about,
                firstTimestamp=stamp(),
                **words,
                **latest,
            )
            await (self._admin.patch(event, latest) if container.restarts else self._admin.ensure(event))

    async def _logs(self, request: web.Request) -> web.Response:
        where = request.match_info
        for pod in self._pods.values():
            for container in pod.containers if pod.name == (where["namespace"], where["pod"]) else ():
                lines = container.previous_log if request.query.get("previous") == "true" else container.log
                if container.name == where["container"] and lines is not None:
                    stamped = request.query.get("timestamps") == "true"
                    return web.Response(
                        text="".join(f"{each if stamped else each.partition(' ')[2]}\n" for each in lines)
                    )
        return web.Response(status=400, text="no such run of that container")
