"""Reads that a person asks for: a log, events, an object that is not cached. Each is bounded, and none is kept."""

import asyncio
from typing import Any

import msgspec

from bot.cluster import answers
from bot.cluster.decoding import Decoder
from bot.cluster.live.client import JSON, METADATA, METADATA_LIST, ApiError, Client
from bot.cluster.live.listing import decoded, raw_page
from bot.model.checks import LogLine
from bot.model.kinds import EVENT, POD, Kind, T
from bot.model.objects.core import Event
from bot.model.objects.meta import ManagedObject, Object
from bot.model.refs import Ref, Resource

MOST_EVENTS = 1500
_MOST_NAMESAKES = 50
# The server cuts a log at its end, so this leaves room for every line to be as long as runtimes write them.
_LOG_BYTES = answers.LOG_LINES * 17 * 1024
_SECONDS = 10
_OBJECTS_PER_TURN = 100


class _AnyObject(ManagedObject):
    status: Any = None


async def read_log(client: Client, pod: Ref, container: str, *, previous: bool) -> tuple[LogLine, ...]:
    query = {
        "container": container,
        "previous": str(previous).lower(),
        "timestamps": "true",
        "tailLines": answers.LOG_LINES,
        "limitBytes": _LOG_BYTES,
    }
    path = POD.resource.path(pod.namespace, pod.name, "log")
    data = await client.read(path, query=query, accept="*/*", seconds=_SECONDS)
    return answers.log_lines(data[-_LOG_BYTES:].decode(errors="replace"))


async def read_events(client: Client, namespace: str, about: Ref | None = None) -> tuple[list[Event], bool]:
    """Those in a namespace, or in all, and whether there are more."""
    fields = {"involvedObject.kind": about.kind, "involvedObject.name": about.name} if about else {}
    return await _list(client, EVENT, namespace, fields, MOST_EVENTS)


async def read_named(client: Client, resource: Resource, namespace: str, name: str) -> list[Object]:
    """Every object of that name, with its status and no other content. Of a ConfigMap, only metadata is asked for."""
    if is_secret(resource):
        raise ValueError("Secrets are never read")
    kind, bare = Kind(resource, _AnyObject), (resource.group, resource.plural) == ("", "configmaps")
    if namespace or not resource.namespaced:
        try:
            path = resource.path(namespace, name)
            data = await client.read(path, accept=METADATA if bare else JSON, seconds=_SECONDS)
            return [decoded(Decoder(kind), msgspec.Raw(data))]
        except ApiError as error:
            if error.status == 404:
                return []
            if error.status != 403:  # some kinds the bot may only list
                raise
    accept = METADATA_LIST if bare else JSON
    found, _ = await _list(client, kind, namespace, {"metadata.name": name}, _MOST_NAMESAKES, accept)
    return [obj for obj in found if obj.name == name]


def is_secret(resource: Resource) -> bool:
    return (resource.group, resource.plural) == ("", "secrets")


async def _list(
    client: Client, kind: Kind[T], namespace: str, fields: dict[str, str], most: int, accept: str = JSON
) -> tuple[list[T], bool]:
    query: dict[str, str | int] = {"limit": most}
    if fields:
        query["fieldSelector"] = ",".join(f"{key}={_escaped(value)}" for key, value in fields.items())
    data = await client.read(kind.resource.path(namespace), query=query, accept=accept, seconds=_SECONDS)
    page = raw_page(data)
    decoder, found = Decoder(kind), []
    for number, raw in enumerate((page.items or [])[:most], 1):
        found.append(decoded(decoder, raw))
        if number % _OBJECTS_PER_TURN == 0:
            await asyncio.sleep(0)
    return found, bool(page.metadata.next_page)


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace(",", "\\,").replace("=", "\\=")
