"""Answers one check by asking the cluster."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import msgspec

from bot.cluster import answers
from bot.cluster.decoding import Decoder
from bot.cluster.discovery import DiscoveryBuilder
from bot.cluster.live.client import JSON, METADATA_LIST, ApiError, Client
from bot.cluster.live.confined_client import reach_of
from bot.cluster.live.list_probe import holds_content, probe_lists
from bot.cluster.live.listing import decoded, locate, pages
from bot.model import checks
from bot.model.checks import Unknown
from bot.model.kinds import Kind
from bot.model.objects.meta import ManagedObject
from bot.model.refs import Resource, api_path, split_api_version

_AGGREGATED = ",".join(
    [
        *(
            f"{JSON};g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
            for version in ("v2", "v2beta1")
        ),
        JSON,
    ]
)
_PODS = Resource("", "v1", "pods", "Pod")
_LOG_BYTES = 256 * 1024
_MOST_OF_ONE_TYPE = 500
_TYPES_AT_ONCE = 6


async def _unthrottled() -> None:
    return None


class Asker:
    def __init__(
        self,
        client: Client,
        queried: Mapping[str, Kind[Any]],
        throttle: Callable[[], Awaitable[None]] = _unthrottled,
    ) -> None:
        self._client = client
        self._queried = queried
        self._throttle = throttle

    async def ask(self, check: checks.Check) -> Any:
        """The caller has paid for one request. `throttle` is awaited for each further one."""
        try:
            match check:
                case checks.LogTail():
                    return await self._logs(check)
                case checks.ApiProbe():
                    return await self._probe(check)
                case checks.ListProbe():
                    return await probe_lists(self._client, check, self._throttle)
                case checks.AccessReview():
                    return await self._review(check)
                case checks.DiscoveryCheck():
                    return await self.discovery()
                case checks.ContentsCheck():
                    return await self.contents(check.namespace)
                case checks.Fetch():
                    return answers.restorable(
                        await self._client.get(check.resource.path(check.namespace, check.name))
                    )
                case checks.Peek():
                    return await self._peek(check)
                case checks.Query():
                    return await self._query(check)
        except ApiError as error:
            return Unknown("the bot is not allowed to (403)" if error.status == 403 else str(error))
        except (KeyError, TypeError, ValueError, AttributeError, msgspec.MsgspecError) as error:
            return Unknown(f"the answer is malformed ({error!r})")
        raise NotImplementedError(type(check).__name__)

    async def discovery(self) -> checks.Discovery:
        builder = DiscoveryBuilder()
        for root in ("/api", "/apis"):
            if root != "/api":
                await self._throttle()
            document = await self._client.get(root, accept=_AGGREGATED)
            if document.get("kind") == "APIGroupDiscoveryList":
                builder.add(document)
                continue
            groups = (v["groupVersion"] for group in document.get("groups", ()) for v in group["versions"])
            for api_version in (*document.get("versions", ()), *groups):
                await self._throttle()
                try:
                    builder.add(await self._client.get(api_path(*split_api_version(api_version)), seconds=8))
                except ApiError:
                    builder.failed.add(api_version)
        return builder.build(complete=True)

    async def contents(self, namespace: str) -> checks.Contents:
        discovery = await self.discovery()
        objects: dict[str, ManagedObject] = {}
        unlisted = [(api_version, "its discovery fails") for api_version in discovery.failed]
        slots = asyncio.Semaphore(_TYPES_AT_ONCE)

        async def look(resource: Resource) -> list[ManagedObject]:
            async with slots:
                await self._throttle()
                found: list[ManagedObject] = []
                try:
                    path = resource.path(namespace)
                    async for page in pages(self._client, path, _MOST_OF_ONE_TYPE, METADATA_LIST, seconds=10):
                        found += [
                            answers.bare_metadata(resource, msgspec.json.decode(raw))
                            for raw in page.items or ()
                        ]
                        if len(found) >= _MOST_OF_ONE_TYPE and page.metadata.next_page:
                            unlisted.append(
                                (str(resource), f"it holds more than {_MOST_OF_ONE_TYPE} objects")
                            )
                            break
                except ApiError as error:
                    unlisted.append((str(resource), "forbidden (403)" if error.status == 403 else str(error)))
                return found

        served = [each for group in sorted(discovery.groups) for each in discovery.groups[group]]
        stored = [each.resource for each in served if holds_content(each)]
        for found in await asyncio.gather(*map(look, stored)):
            for obj in found:
                # Events, for one, are served by two groups.
                objects.setdefault(obj.metadata.uid or obj.ref.slashed, obj)
        return checks.Contents(
            tuple(sorted(objects.values(), key=lambda obj: obj.ref)), tuple(sorted(unlisted))
        )

    async def _logs(self, check: checks.LogTail) -> tuple[checks.LogLine, ...]:
        query = {
            "container": check.container,
            "previous": str(check.previous).lower(),
            "timestamps": "true",
            "tailLines": answers.LOG_LINES,
            "limitBytes": _LOG_BYTES,
        }
        try:
            path = _PODS.path(check.namespace, check.pod, "log")
            data = await self._client.read(path, query=query, accept="*/*", seconds=5)
        except ApiError as error:
            if error.status in (400, 404):  # no such run of the container, or the pod has gone
                return ()
            if error.status >= 500:  # the message names the pod, and one gap should serve them all
                raise ApiError(error.status, "a kubelet does not serve them") from error
            raise
        return answers.log_lines(data[-_LOG_BYTES:].decode(errors="replace"))

    async def _probe(self, check: checks.ApiProbe) -> checks.ApiAnswer:
        try:
            await self._client.read(api_path(check.group, check.version), seconds=8)
        except ApiError as error:
            if error.status >= 500 or error.status == 404 or error.timed_out:
                # The API is at fault only if the API server itself is well.
                await self._client.read("/api", seconds=5)
                return checks.ApiAnswer(error.status or 504, error.message)
            raise
        return checks.ApiAnswer(200)

    async def _review(self, check: checks.AccessReview) -> bool:
        spec: dict[str, Any] = {"user": check.user, "groups": check.groups}
        if check.path:
            spec["nonResourceAttributes"] = {"verb": check.verb, "path": check.path}
        else:
            names = ("verb", "group", "resource", "subresource", "namespace", "name")
            spec["resourceAttributes"] = {name: getattr(check, name) for name in names}
        kind, namespace = "SubjectAccessReview", ""
        if check.namespace and not check.path and reach_of(self._client).namespaces:
            kind, namespace = "LocalSubjectAccessReview", check.namespace  # a Role can grant only this form
        resource = Resource("authorization.k8s.io", "v1", f"{kind.lower()}s", kind)
        body = {
            "apiVersion": resource.api_version,
            "kind": kind,
            "metadata": {"namespace": namespace},
            "spec": spec,
        }
        review = await self._client.send("POST", resource.path(namespace), body)
        return bool(review["status"].get("allowed"))

    async def _peek(self, check: checks.Peek) -> Any:
        try:
            data = await self._client.read(check.kind.resource.path(check.namespace, check.name))
        except ApiError as error:
            if error.status == 404:
                return None
            raise
        return Decoder(check.kind).from_json(data)

    async def _query(self, check: checks.Query) -> tuple[Any, ...]:
        kind, found = self._queried[check.kind_id], []
        try:
            resource = await locate(self._client, kind)
        except ApiError as error:
            if error.status == 404:
                return ()
            raise
        decoder = Decoder(kind, resource)
        async for page in pages(self._client, resource.path(check.namespace), kind.page_size):
            found += [decoded(decoder, raw) for raw in page.items or ()]
            await self._throttle()
        return tuple(sorted(found, key=lambda obj: obj.ref))
