"""Which custom kinds the CRDs define, and whether each can and should be listed."""

from dataclasses import dataclass
from typing import Any

from bot.cluster.live.client import METADATA_LIST, ApiError, Client
from bot.cluster.state import ClusterState
from bot.model.custom_kinds import CustomKinds
from bot.model.kinds import CRD, Kind
from bot.model.refs import Resource

FORBIDDEN = "the bot may not read them"
MOST_OBJECTS = 5000
TOO_MANY = f"a kind has over {MOST_OBJECTS:,} objects"
_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


@dataclass(frozen=True)
class Survey:
    objects: int = 0
    obstacle: str = ""
    passing: bool = False  # the obstacle may be gone at the next try


def defined_kinds(state: ClusterState, custom: CustomKinds[Any]) -> dict[str, Kind[Any]]:
    """Each in the version that is stored, which needs no conversion webhook."""
    found = {}
    for definition in state.tables[CRD.id]:
        spec = definition.spec
        served = sorted((each for each in spec.versions if each.served), key=lambda each: not each.storage)
        if served and custom.covers(spec.group, spec.names.plural):
            namespaced = spec.scope == "Namespaced"
            kind = custom.kind(
                Resource(spec.group, served[0].name, spec.names.plural, spec.names.kind, namespaced)
            )
            if kind.id not in state.tables or kind.id in state.discovered:
                found[kind.id] = kind
    return found


async def survey(client: Client, resource: Resource, *verbs: str) -> Survey:
    """Asks for the right before using it, so that no refusal reaches the cluster's audit log."""
    try:
        for verb in verbs:
            if not await _may(client, resource, verb):
                return Survey(obstacle=FORBIDDEN)
        page = await client.get(resource.path(), query={"limit": 1}, accept=METADATA_LIST, seconds=8)
        objects = len(page["items"] or ()) + int(page["metadata"].get("remainingItemCount") or 0)
    except ApiError as error:
        if error.status == 403:
            return Survey(obstacle=FORBIDDEN)
        return Survey(obstacle="they cannot be listed", passing=True)
    except (KeyError, TypeError, ValueError, AttributeError):
        return Survey(obstacle="they cannot be listed", passing=True)
    return Survey(objects, TOO_MANY if objects > MOST_OBJECTS else "")


async def _may(client: Client, resource: Resource, verb: str) -> bool:
    attributes = {"group": resource.group, "resource": resource.plural, "verb": verb}
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SelfSubjectAccessReview",
        "spec": {"resourceAttributes": attributes},
    }
    return bool((await client.send("POST", _REVIEWS, review))["status"].get("allowed"))
