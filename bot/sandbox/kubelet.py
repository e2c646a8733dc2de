"""A stand-in kubelet: it keeps a Node ready, reports its pods' status, serves their logs and ends them."""

import asyncio
import itertools
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from aiohttp import web

from bot.cluster.live.client import ApiError
from bot.sandbox.admin import Admin, Json, manifest, stamp
from bot.sandbox.certificates import Certificate
from bot.sandbox.containers import Container
from bot.sandbox.pod_limits import NODE_MEBIBYTES
from bot.sandbox.pods import STEP, PodLife
from bot.sandbox.processes import LOOPBACK, listen

NODE = "sandbox-node"
_PROMPT_RESTARTS = 3  # a real kubelet makes one; with three, a loop shows within seconds
_CALL_EVERY = timedelta(seconds=2)
_HEARTBEAT = timedelta(seconds=5)


@dataclass
class _Pod:
    name: tuple[str, str]
    life: PodLife
    call_at: datetime
    reported: Json = field(default_factory=dict)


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
                await asyncio.sleep(STEP)
        finally:
            await server.cleanup()

    def _lease(self) -> Json:
        return manifest(
            "Lease", NODE, "kube-node-lease", spec={"holderIdentity": NODE, "leaseDurationSeconds": 40}
        )

    async def _register(self, port: int) -> None:
        room = {"cpu": "64", "memory": f"{NODE_MEBIBYTES}Mi", "ephemeral-storage": "1Ti", "pods": "250"}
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
            meta = pod["metadata"]
            if meta["uid"] not in self._pods:
                life = PodLife(pod, next(self._addresses), now.timestamp(), prompt_restarts=_PROMPT_RESTARTS)
                self._pods[meta["uid"]] = _Pod((meta["namespace"], meta["name"]), life, now)
            with suppress(ApiError):
                await self._advance(pod, self._pods[meta["uid"]], now)

    async def _advance(self, pod: Json, running: _Pod, now: datetime) -> None:
        life, meta = running.life, pod["metadata"]
        life.advance(now.timestamp())
        if "deletionTimestamp" in meta:
            life.stop(meta["deletionGracePeriodSeconds"])
        if now >= running.call_at:
            running.call_at = now + _CALL_EVERY
            for container in life.containers:
                if container.run and container.behaviour.lists:
                    await self._call_as(pod, container, container.behaviour.lists, now)
        while life.events.unsent:
            await self._send(life.events.unsent.pop(next(iter(life.events.unsent))))
        if (status := life.status()) != running.reported:
            # With the UID, nothing is said of a StatefulSet's next pod of this name.
            await self._admin.patch(pod, {"metadata": {"uid": meta["uid"]}, "status": status}, "status")
            running.reported = status
        if life.ended and meta.get("deletionGracePeriodSeconds"):
            await self._admin.delete(pod, gracePeriodSeconds=0, preconditions={"uid": meta["uid"]})

    async def _send(self, event: Json) -> None:
        """An event that is refused, as in a namespace that is being deleted, is lost."""
        with suppress(ApiError):
            if event["count"] > 1 and await self._admin.get(event):
                await self._admin.patch(event, event)
            else:
                await self._admin.create(event)

    async def _call_as(self, pod: Json, container: Container, path: str, now: datetime) -> None:
        """The real authorizer decides, and words the denial."""
        user = f"system:serviceaccount:{pod['metadata']['namespace']}:{pod['spec']['serviceAccountName']}"
        try:
            await self._admin.client.read(path, headers={"Impersonate-User": user}, seconds=2)
            container.say(
                f"I{now:%m%d %H:%M:%S} reflector.go:1] caches populated from {path}", now.timestamp()
            )
        except ApiError as error:
            container.say(
                f"E{now:%m%d %H:%M:%S} reflector.go:1] failed to list: {error.message}", now.timestamp()
            )

    async def _logs(self, request: web.Request) -> web.Response:
        where = request.match_info
        for pod in self._pods.values():
            for container in pod.life.containers if pod.name == (where["namespace"], where["pod"]) else ():
                lines = container.previous_log if request.query.get("previous") == "true" else container.log
                if container.name == where["container"] and lines is not None:
                    stamped = request.query.get("timestamps") == "true"
                    return web.Response(
                        text="".join(f"{each if stamped else each.partition(' ')[2]}\n" for each in lines)
                    )
        return web.Response(status=400, text="no such run of that container")
