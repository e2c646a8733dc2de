"""A client that sends no request beyond the bot's reach, whoever asks and whatever its rights."""

from contextlib import AbstractAsyncContextManager
from typing import Any

import aiohttp

from bot.cluster.live.client import ApiError, Client
from bot.cluster.live.credentials import Source
from bot.model.reach import EVERYWHERE, LOGS_NOT_READ, NOT_IN_REACH, Reach

_ABOUT_ITSELF = ("selfsubjectaccessreviews", "selfsubjectreviews")


class OutOfReach(ApiError):
    """Nothing was sent. It is no 403, since no further right would help."""

    def __init__(self, reason: str) -> None:
        super().__init__(451, reason)

    def __str__(self) -> str:
        return self.message


class ConfinedClient(Client):
    def __init__(self, source: Source, reach: Reach) -> None:
        super().__init__(source)
        self.reach = reach

    def open(  # type: ignore[override]
        self, method: str, path: str, **options: Any
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        if reason := objection(self.reach, method, path):
            raise OutOfReach(reason)
        return super().open(method, path, **options)


def client_for(source: Source, reach: Reach) -> Client:
    return Client(source) if reach == EVERYWHERE else ConfinedClient(source, reach)


def reach_of(client: Client) -> Reach:
    return client.reach if isinstance(client, ConfinedClient) else EVERYWHERE


def objection(reach: Reach, method: str, path: str) -> str | None:
    parts = path.strip("/").split("/")
    group, rest = ("".join(parts[1:2]), parts[3:]) if parts[0] == "apis" else ("", parts[2:])
    match rest:
        case []:  # discovery
            allowed = True
        case ["namespaces", namespace, "pods", _, "log"] if reach.has_namespace(namespace):
            return None if reach.has_logs_of(namespace) else LOGS_NOT_READ
        case _ if not reach.namespaces:
            allowed = True
        case ["namespaces", namespace] | ["namespaces", namespace, "finalize" | "status"]:
            allowed = method == "GET" and reach.has_namespace(namespace)
        case ["namespaces", namespace, *_]:
            allowed = reach.has_namespace(namespace)
        case _:
            allowed = rest[0] in _ABOUT_ITSELF or (
                method == "GET" and reach.has_cluster_resource(group, rest[0])
            )
    return None if allowed else NOT_IN_REACH
