"""Which custom kinds the CRDs define, and whether each can and should be listed."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from bot.cluster.live.client import METADATA_LIST, ApiError, Client
from bot.cluster.live.confined_client import reach_of
from bot.cluster.live.own_rights import may
from bot.cluster.state import ClusterState
from bot.model.checks import Discovery
from bot.model.custom_kinds import CustomKinds
from bot.model.kinds import CRD, Kind
from bot.model.reach import Reach
from bot.model.refs import Resource

FORBIDDEN = "the bot may not read them"
MOST_OBJECTS = 5000
TOO_MANY = f"a kind has over {MOST_OBJECTS:,} objects"


class Survey(Struct, frozen=True):
    objects: int = 0
    obstacle: str = ""
    passing: bool = False  # the obstacle may be gone at the next try
    places: tuple[str, ...] = ()  # where they may be read


def defined_kinds(state: ClusterState, custom: CustomKinds[Any]) -> dict[str, Kind[Any]]:
    """Each in the version that is stored, which needs no conversion webhook."""
    resources = []
    for definition in state.tables[CRD.id]:
        spec = definition.spec
        served = sorted((each for each in spec.versions if each.served), key=lambda each: not each.storage)
        if served:
            namespaced = spec.scope == "Namespaced"
            resources.append(
                Resource(spec.group, served[0].name, spec.names.plural, spec.names.kind, namespaced)
            )
    return _not_yet_judged(state, custom, resources)


def served_kinds(
    state: ClusterState, custom: CustomKinds[Any], discovery: Discovery, reach: Reach
) -> dict[str, Kind[Any]]:
    """For a confined bot, which cannot count on reading the CRDs."""
    served = (each for group in discovery.groups.values() for each in group)
    resources = (each.resource for each in served if "watch" in each.verbs and reach.places(each.resource))
    return _not_yet_judged(state, custom, resources)


def _not_yet_judged(
    state: ClusterState, custom: CustomKinds[Any], resources: Iterable[Resource]
) -> dict[str, Kind[Any]]:
    kinds = (custom.kind(each) for each in resources if custom.covers(each.group, each.plural))
    return {kind.id: kind for kind in kinds if kind.id not in state.tables or kind.id in state.discovered}


async def survey(client: Client, resource: Resource, *verbs: str) -> Survey:
    """Asks for the right before using it, so that no refusal reaches the cluster's audit log."""
    objects, places = 0, []
    try:
        for place in reach_of(client).places(resource):
            if await _may(client, resource, place, verbs):
                page = await client.get(
                    resource.path(place), query={"limit": 1}, accept=METADATA_LIST, seconds=8
                )
                objects += len(page["items"] or ()) + int(page["metadata"].get("remainingItemCount") or 0)
                places.append(place)
    except ApiError as error:
        if error.status == 403:
            return Survey(obstacle=FORBIDDEN)
        return Survey(obstacle="they cannot be listed", passing=True)
    except (KeyError, TypeError, ValueError, AttributeError):
        return Survey(obstacle="they cannot be listed", passing=True)
    if not places:
        return Survey(obstacle=FORBIDDEN)
    return Survey(objects, TOO_MANY if objects > MOST_OBJECTS else "", places=tuple(places))


async def _may(client: Client, resource: Resource, namespace: str, verbs: Iterable[str]) -> bool:
    for verb in verbs:
        if not await may(client, verb, resource.group, resource.plural, namespace):
            return False
    return True
