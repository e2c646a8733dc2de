"""Puts things on the sandbox, and takes them all away again."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from aiohttp import web

from bot.cluster.live.client import ApiError
from bot.model.refs import guess_plural
from bot.sandbox.admin import Admin, Json, manifest, path_of
from bot.sandbox.aggregated_api import VERSION, AggregatedApi
from bot.sandbox.control_plane import ControlPlane
from bot.sandbox.processes import free_port, listen, until


def container(name: str, *, image: str = "", behaviour: Json | None = None, **spec: Any) -> Json:
    variables = [{"name": f"SANDBOX_{key}", "value": str(value)} for key, value in (behaviour or {}).items()]
    return {"name": name, "image": image or f"registry.example.com/{name}:1.0", "env": variables, **spec}


def api_service(group: str, namespace: str, service: str, port: int = 443) -> Json:
    backend = {
        "service": {"namespace": namespace, "name": service, "port": port},
        "insecureSkipTLSVerify": True,
    }
    spec = {
        "group": group,
        "version": VERSION,
        "groupPriorityMinimum": 1000,
        "versionPriority": 15,
        **backend,
    }
    return manifest("APIService", f"{VERSION}.{group}", spec=spec)


class Stage:
    def __init__(self, plane: ControlPlane) -> None:
        self.plane = plane
        self.admin = Admin(plane.client)
        self._made: list[Json] = []
        self._tasks: list[asyncio.Task[None]] = []
        self._servers: list[web.AppRunner] = []

    async def create(self, obj: Json) -> Json:
        self._made.append(obj)
        return await self.admin.create(obj)

    def keep_running(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.append(asyncio.create_task(work))

    async def namespace(self, name: str) -> Json:
        namespace = manifest("Namespace", name)
        self._made.append(namespace)
        await self.admin.ensure(namespace)
        await self.admin.ensure(manifest("ServiceAccount", "default", name))
        return namespace

    async def deployment(self, namespace: str, main: Json, *, replicas: int = 1, **pod_spec: Any) -> Json:
        labels = {"app": main["name"]}
        template = {"metadata": {"labels": labels}, "spec": {"containers": [main], **pod_spec}}
        spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
        await self.namespace(namespace)
        return await self.create(manifest("Deployment", main["name"], namespace, spec=spec))

    async def pods(self, deployment: Json) -> list[Json]:
        meta = deployment["metadata"]
        return await self.admin.all("Pod", meta["namespace"], labelSelector=f"app={meta['name']}")

    async def rolled_out(self, deployment: Json) -> None:
        async def is_ready() -> bool:
            now = await self.admin.get(deployment) or deployment
            status, wanted = now["status"], now["spec"]["replicas"]
            counts = [status.get(key) for key in ("replicas", "updatedReplicas", "readyReplicas")]
            return (
                status.get("observedGeneration") == now["metadata"]["generation"] and counts == [wanted] * 3
            )

        await until(is_ready, f"{deployment['metadata']['name']} to roll out")

    async def has_condition(self, obj: Json, type: str, status: str = "True") -> None:
        async def holds() -> bool:
            conditions = (await self.admin.get(obj) or {}).get("status", {}).get("conditions") or ()
            return any((each["type"], each["status"]) == (type, status) for each in conditions)

        await until(holds, f"{type}={status} on {obj['metadata']['name']}", 90)

    async def definition(
        self, group: str, kind: str, *, namespaced: bool = True, version: str = "v1"
    ) -> None:
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        served = {
            "name": version,
            "served": True,
            "storage": True,
            "schema": schema,
            "subresources": {"status": {}},
        }
        names = {"kind": kind, "plural": guess_plural(kind)}
        spec = {
            "group": group,
            "scope": "Namespaced" if namespaced else "Cluster",
            "names": names,
            "versions": [served],
        }
        definition = manifest("CustomResourceDefinition", f"{names['plural']}.{group}", spec=spec)
        await self.admin.ensure(definition)
        await self.has_condition(definition, "Established")

    async def backend(
        self, api: AggregatedApi, namespace: str, service: str, replicas: int = 1
    ) -> tuple[Json, int]:
        """Its pods and Service, with the stand-in listening on the Service's own address."""
        deployment, port = (
            await self.deployment(namespace, container("apiserver"), replicas=replicas),
            free_port(),
        )
        spec = {"selector": {"app": "apiserver"}, "ports": [{"name": "https", "port": port}]}
        address = (await self.create(manifest("Service", service, namespace, spec=spec)))["spec"]["clusterIP"]
        self._servers.append(
            (await listen(api.app(), address, port, self.plane.certificate.server_context()))[0]
        )
        await self.rolled_out(deployment)
        return deployment, port

    async def serve(self, api: AggregatedApi, namespace: str, replicas: int = 1) -> Json:
        deployment, port = await self.backend(api, namespace, "api", replicas)
        registered = await self.create(api_service(api.group, namespace, "api", port))
        await self.has_condition(registered, "Available", str(not api.failing))
        return deployment

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for server in self._servers:
            await server.cleanup()

    async def clear(self) -> None:
        await self.stop()
        for obj in reversed(self._made):
            await (self.empty(obj) if obj["kind"] == "Namespace" else self.admin.destroy(obj))

    async def empty(self, namespace: Json) -> None:
        """A living namespace is kept, since deleting one takes the controller several seconds."""
        current = await self.admin.get(namespace)
        for kind in ("Job", "ReplicaSet", "Pod", "Event"):
            for obj in await self.admin.all(kind, namespace["metadata"]["name"]):
                await self.admin.destroy(obj)
        if current and "deletionTimestamp" in current["metadata"]:
            with suppress(ApiError):
                await self.admin.client.send("PUT", path_of(namespace, "finalize"), {**namespace, "spec": {}})
            await self.admin.destroy(namespace)
