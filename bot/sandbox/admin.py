"""An administrator's hands on the sandbox, for staging faults and for the stand-ins."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from bot.cluster.live.client import ApiError, Client
from bot.model.kinds import KNOWN
from bot.model.refs import Resource, guess_plural, split_api_version

Json = dict[str, Any]
_MERGE = "application/merge-patch+json"


def stamp(moment: datetime | None = None) -> str:
    return (moment or datetime.now(UTC)).strftime("%Y-%m-%dT%H:%M:%SZ")


def stamp_at(seconds: float) -> str:
    return stamp(datetime.fromtimestamp(seconds, UTC))


def manifest(
    kind: str,
    name: str,
    namespace: str = "",
    *,
    api_version: str = "",
    metadata: Json | None = None,
    **body: Any,
) -> Json:
    """An object; the API version can be left out for kinds that the bot knows, and for the core group."""
    known = next((each.resource.api_version for each in KNOWN.values() if each.resource.kind == kind), "v1")
    meta = {"name": name, **({"namespace": namespace} if namespace else {}), **(metadata or {})}
    return {"apiVersion": api_version or known, "kind": kind, "metadata": meta, **body}


def path_of(obj: Json, subresource: str = "", *, collection: bool = False) -> str:
    group, version = split_api_version(obj["apiVersion"])
    resource, meta = Resource(group, version, guess_plural(obj["kind"]), obj["kind"]), obj["metadata"]
    return resource.path(meta.get("namespace", ""), "" if collection else meta["name"], subresource)


class Admin:
    def __init__(self, client: Client) -> None:
        self.client = client

    async def create(self, obj: Json) -> Json:
        return await self.client.send("POST", path_of(obj, collection=True), obj)

    async def ensure(self, obj: Json) -> None:
        try:
            await self.create(obj)
        except ApiError as error:
            if error.status != 409:
                raise

    async def get(self, obj: Json) -> Json | None:
        try:
            return await self.client.get(path_of(obj))
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    async def all(self, kind: str, namespace: str = "", *, api_version: str = "", **query: str) -> list[Json]:
        model = manifest(kind, "", namespace, api_version=api_version)
        found = await self.client.get(path_of(model, collection=True), query=query)
        return [{**item, "apiVersion": model["apiVersion"], "kind": kind} for item in found["items"]]

    async def patch(self, obj: Json, patch: Json, subresource: str = "") -> Json:
        return await self.client.send("PATCH", path_of(obj, subresource), patch, content_type=_MERGE)

    async def set_status(self, obj: Json, **status: Any) -> Json:
        return await self.patch(obj, {"status": status}, "status")

    async def delete(self, obj: Json, **options: Any) -> None:
        try:
            await self.client.send("DELETE", path_of(obj), {"propagationPolicy": "Background", **options})
        except ApiError as error:
            if error.status != 404:
                raise

    async def destroy(self, obj: Json) -> None:
        """Remove it whatever holds it."""
        with suppress(ApiError):
            await self.delete(obj, gracePeriodSeconds=0)
            await self.patch(obj, {"metadata": {"finalizers": None}})
