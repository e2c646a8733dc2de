"""Single reads of a kind by a bot that is confined to some namespaces."""

import asyncio
from typing import Any

import msgspec

from bot.cluster.decoding import Decoder
from bot.cluster.live.client import ApiError, Client
from bot.cluster.live.confined_client import reach_of
from bot.cluster.live.coverage import OUTSIDE
from bot.cluster.live.listing import decoded, list_into, list_once, locate, sight_after
from bot.cluster.state import SEEN, ClusterState, Sight
from bot.model.kinds import NAMESPACE, Kind

NO_SUCH_NAMESPACE = Sight("blind", "it does not exist")


async def read_namespace(state: ClusterState, client: Client, name: str) -> Sight:
    """A Role can grant `get` on its own namespace, but no list or watch."""
    table = state.tables[NAMESPACE.id]
    try:
        data = await client.read(NAMESPACE.resource.path("", name))
        state.put(NAMESPACE.id, decoded(Decoder(table.kind), msgspec.Raw(data)))
    except ApiError as error:
        if error.status != 404:
            return sight_after(error)
        state.remove(NAMESPACE.id, "", name)
        return NO_SUCH_NAMESPACE
    return SEEN


async def list_in_reach(state: ClusterState, client: Client, kind: Kind[Any], namespace: str = "") -> Sight:
    """Like `list_once`. The sight leaves out all that is beyond reach, and each namespace that has failed."""
    reach = reach_of(client)
    if not reach.namespaces:
        return await list_once(state, client, kind, namespace)
    try:
        resource = await locate(client, kind)
    except ApiError as error:
        return sight_after(error)

    async def read(place: str) -> Sight:
        if kind.id == NAMESPACE.id:
            return await read_namespace(state, client, place)
        try:
            await list_into(state, client, kind, resource, place)
        except ApiError as error:
            return sight_after(error)
        return SEEN

    if not resource.namespaced and kind.id != NAMESPACE.id:
        return await read("") if reach.places(resource) else OUTSIDE
    places = reach.namespaces if kind.id == NAMESPACE.id else reach.places(resource, namespace)
    sights = dict(zip(places, await asyncio.gather(*map(read, places)), strict=True))
    failures = {place: sight for place, sight in sights.items() if sight != SEEN}
    before = state.tables[kind.id].sight.namespaces
    if seen := frozenset(reach.namespaces if before is None else before).difference(failures):
        return Sight("seen", namespaces=seen)
    return next(iter(failures.values()))
