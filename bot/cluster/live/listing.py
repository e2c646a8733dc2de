"""Paged lists, so that no more than a page of JSON is held for each kind."""

import time
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any

import msgspec

from bot.cluster import odd_json
from bot.cluster.decoding import Decoder, Item, Page
from bot.cluster.discovery import DiscoveryBuilder
from bot.cluster.live.client import JSON, ApiError, Client
from bot.cluster.live.coverage import REFUSED
from bot.cluster.state import SEEN, ClusterState, Sight
from bot.giving_way import give_way
from bot.model.kinds import Kind, T
from bot.model.refs import Resource, api_path

NOT_INSTALLED = Sight("not-installed")
ALWAYS_SERVED = ("", "apps")
_PAGE_BYTES = 3_000_000
_TURN = 0.002  # seconds


_PAGE = msgspec.json.Decoder(Page[msgspec.Raw])


def pages(
    client: Client, path: str, size: int, accept: str = JSON, seconds: float = 30
) -> AsyncIterator[Page[msgspec.Raw]]:
    return _pages(client, path, size, raw_page, accept, seconds)


async def _pages(
    client: Client,
    path: str,
    size: int,
    decode: Callable[[bytes], Page[Item]],
    accept: str = JSON,
    seconds: float = 30,
) -> AsyncIterator[Page[Item]]:
    query: dict[str, str | int] = {"limit": size}
    while True:
        data = await client.read(path, query=query, accept=accept, seconds=seconds)
        await give_way()
        page, length = decode(data), len(data)
        del data  # or each list holds one page while it reads the next
        yield page
        if not page.metadata.next_page:
            return
        # Each request has a cost of its own, so pages of small objects grow, within bounds.
        fitting = len(page.items or ()) * _PAGE_BYTES // length
        query = {"limit": min(max(fitting, size), size * 4), "continue": page.metadata.next_page}


def raw_page(data: bytes) -> Page[msgspec.Raw]:
    try:
        return odd_json.decode(_PAGE, data)
    except msgspec.DecodeError as error:
        raise ApiError(502, f"the answer is not a list: {error}") from error


def _page_of_objects(decoder: Decoder[T], data: bytes) -> Page[T]:
    if page := decoder.from_page(data):
        return page
    raw = raw_page(data)
    return Page([decoded(decoder, each) for each in raw.items or ()], raw.metadata)


async def locate(client: Client, kind: Kind[Any]) -> Resource:
    """Where the cluster serves the kind. Raises a 404 when it does not, which RBAC would hide behind a 403."""
    declared = kind.resource
    if declared.group in ALWAYS_SERVED and not kind.guessed:
        return declared
    try:
        found = await _served(client, declared, declared.version)
        for version in await _versions(client, declared.group) if kind.add_on and not found else ():
            found = found or await _served(client, declared, version)
    except (KeyError, TypeError, AttributeError) as error:
        raise ApiError(502, f"{declared.api_version} gives no discovery document") from error
    except ApiError as error:
        if error.status == 403:
            return declared
        raise
    if found:
        return found
    raise ApiError(404, f"{declared.api_version} does not serve {declared.kind}")


async def _served(client: Client, declared: Resource, version: str) -> Resource | None:
    builder = DiscoveryBuilder()
    try:
        builder.add(await client.get(api_path(declared.group, version), seconds=8))
    except ApiError as error:
        if error.status != 404:
            raise
    served = builder.build(complete=False).find(declared.group, declared.kind)
    return served.resource if served else None


async def _versions(client: Client, group: str) -> list[str]:
    """The best first."""
    document = await client.get(f"/apis/{group}", seconds=8)
    return [each["version"] for each in document["versions"]]


def decoded(decoder: Decoder[T], raw: msgspec.Raw) -> T:
    try:
        return decoder.from_json(raw)
    except msgspec.DecodeError as error:
        raise ApiError(502, f"an object cannot be decoded: {error}") from error


async def list_into(
    state: ClusterState,
    client: Client,
    kind: Kind[Any],
    resource: Resource,
    namespace: str = "",
    on_page: Callable[[], None] = lambda: None,
) -> str:
    """Bring the cache up to date in place, and return the version to watch from."""
    decode, version = partial(_page_of_objects, Decoder(kind, resource)), ""
    table = state.tables[kind.id]
    unseen = {ns: set(names) for ns, names in table.by_namespace.items() if namespace in ("", ns)}
    async for page in _pages(client, resource.path(namespace), kind.page_size, decode):
        version = page.metadata.version
        turn_ends = 0.0
        for obj in page.items or ():
            if time.perf_counter() > turn_ends:
                await give_way()
                turn_ends = time.perf_counter() + _TURN
            if names := unseen.get(obj.metadata.namespace):
                names.discard(obj.metadata.name)
            state.put(kind.id, obj)
        on_page()
    for ns, names in unseen.items():
        for name in names:
            state.remove(kind.id, ns, name)
    return version


async def list_once(state: ClusterState, client: Client, kind: Kind[Any], namespace: str = "") -> Sight:
    try:
        await list_into(state, client, kind, await locate(client, kind), namespace)
    except ApiError as error:
        return sight_after(error)
    return SEEN


def sight_after(error: ApiError) -> Sight:
    if error.status == 404:
        return NOT_INSTALLED
    return REFUSED if error.status == 403 else Sight("blind", str(error))
