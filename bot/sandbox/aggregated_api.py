"""A stand-in aggregated API, such as Service Catalog's, that can be made to fail in the known ways."""

import asyncio
import json
import uuid
from collections.abc import Awaitable, Callable

from aiohttp import web

from bot.model.refs import guess_plural
from bot.sandbox.admin import Json, stamp

VERSION = "v1beta1"
CATALOG_KINDS = ("ServiceBinding", "ServiceBroker", "ServiceClass", "ServiceInstance", "ServicePlan")
_VERBS = ["create", "delete", "deletecollection", "get", "list", "watch"]


class AggregatedApi:
    def __init__(self, group: str, kinds: tuple[str, ...]) -> None:
        self.group = group
        self.objects: dict[tuple[str, str, str], Json] = {}  # by plural, namespace and name
        self.failing = False  # answers everything with 503
        self.without_protobuf = False  # fails the namespace controller, which asks for protobuf
        self.unlistable: set[str] = set()
        self._kinds = {guess_plural(kind): kind for kind in kinds}
        self._revision = 1
        self._watches: dict[asyncio.Queue[Json], str] = {}

    def app(self) -> web.Application:
        @web.middleware
        async def outage(
            request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
        ) -> web.StreamResponse:
            return (
                _failure(503, "ServiceUnavailable", "storage is not ready")
                if self.failing
                else await handler(request)
            )

        app, base = web.Application(middlewares=[outage]), f"/apis/{self.group}/{VERSION}"
        app.router.add_get(base, self._discovery)
        for path in (
            "/{plural}",
            "/namespaces/{namespace}/{plural}",
            "/namespaces/{namespace}/{plural}/{name}",
        ):
            app.router.add_route("*", base + path, self._resource)
        return app

    def add(self, kind: str, namespace: str, name: str) -> None:
        metadata = {
            "name": name,
            "namespace": namespace,
            "uid": str(uuid.uuid4()),
            "creationTimestamp": stamp(),
        }
        ready = {"type": "Ready", "status": "True", "lastTransitionTime": stamp()}
        obj = {
            "apiVersion": f"{self.group}/{VERSION}",
            "kind": kind,
            "metadata": metadata,
            "status": {"conditions": [ready]},
        }
        self.objects[guess_plural(kind), namespace, name] = obj
        self._publish("ADDED", obj)

    def _publish(self, change: str, obj: Json) -> None:
        self._revision += 1
        obj["metadata"]["resourceVersion"] = str(self._revision)
        for queue, kind in self._watches.items():
            if kind == obj["kind"]:
                queue.put_nowait({"type": change, "object": obj})

    async def _discovery(self, _: web.Request) -> web.Response:
        resources = [
            {"name": plural, "singularName": "", "namespaced": True, "kind": kind, "verbs": _VERBS}
            for plural, kind in self._kinds.items()
        ]
        listed = {"groupVersion": f"{self.group}/{VERSION}", "resources": resources}
        return web.json_response({"kind": "APIResourceList", "apiVersion": "v1", **listed})

    async def _resource(self, request: web.Request) -> web.StreamResponse:
        plural, namespace, name = (request.match_info.get(key, "") for key in ("plural", "namespace", "name"))
        kind, accept = self._kinds.get(plural), request.headers.get("Accept", "")
        keys = [
            key
            for key in self.objects
            if key[0] == plural and namespace in ("", key[1]) and name in ("", key[2])
        ]
        if kind is None or (name and not keys):
            return _failure(404, "NotFound", f'{plural} "{name}" not found')
        # As in a real server, lists of metadata have an encoder of their own, which works.
        if self.without_protobuf and "protobuf" in accept and "as=PartialObjectMetadata" not in accept:
            fault = "does not implement the protobuf marshalling interface and cannot be encoded to a protobuf message"
            return _protobuf_failure(406, "NotAcceptable", f"object *{VERSION}.{kind}List {fault}")
        if request.method == "DELETE":
            return await self._delete(request, keys)
        if request.method != "GET":
            return _failure(405, "MethodNotAllowed", "the stand-in only reads and deletes")
        if name:
            return web.json_response(self.objects[keys[0]])
        if plural in self.unlistable and namespace:
            return _failure(500, "InternalError", f"{plural} cannot be read from storage")
        if request.query.get("watch") in ("true", "1"):
            return await self._watch(request, kind)
        typed = {"apiVersion": f"{self.group}/{VERSION}", "kind": f"{kind}List"}
        items = [self.objects[key] for key in keys]
        return web.json_response(
            {**typed, "metadata": {"resourceVersion": str(self._revision)}, "items": items}
        )

    async def _delete(self, request: web.Request, keys: list[tuple[str, str, str]]) -> web.Response:
        options = await request.json() if request.can_read_body and "json" in request.content_type else {}
        uid = options.get("preconditions", {}).get("uid")
        if uid and any(self.objects[key]["metadata"]["uid"] != uid for key in keys):
            return _failure(409, "Conflict", "the UID in the precondition does not match")
        for key in () if options.get("dryRun") else keys:
            self._publish("DELETED", self.objects.pop(key))
        return web.json_response({"kind": "Status", "apiVersion": "v1", "status": "Success"})

    async def _watch(self, request: web.Request, kind: str) -> web.StreamResponse:
        response, queue = (
            web.StreamResponse(headers={"Content-Type": "application/json"}),
            asyncio.Queue[Json](),
        )
        self._watches[queue] = kind
        try:
            await response.prepare(request)
            async with asyncio.timeout(float(request.query.get("timeoutSeconds", 60))):
                while True:
                    await response.write(json.dumps(await queue.get()).encode() + b"\n")
        except (TimeoutError, ConnectionError):
            return response
        finally:
            del self._watches[queue]


def _failure(code: int, reason: str, message: str) -> web.Response:
    status = {
        "kind": "Status",
        "apiVersion": "v1",
        "status": "Failure",
        "reason": reason,
        "message": message,
        "code": code,
    }
    return web.json_response(status, status=code)


def _protobuf_failure(code: int, reason: str, message: str) -> web.Response:
    """A Status can be encoded even where the API's own types cannot, so it comes as it was asked for."""
    status = _field(2, b"Failure") + _field(3, message.encode()) + _field(4, reason.encode())
    status += _varint(6 << 3) + _varint(code)
    envelope = _field(1, _field(1, b"v1") + _field(2, b"Status")) + _field(2, status)
    return web.Response(
        body=b"k8s\0" + envelope, status=code, content_type="application/vnd.kubernetes.protobuf"
    )


def _field(number: int, data: bytes) -> bytes:
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number // 128)
