"""All of a cluster that the caller may list: each kind everywhere, or else in the namespaces within reach."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from bot.cluster.decoding import Decoder
from bot.cluster.live.asking import Asker
from bot.cluster.live.client import ApiError, Client
from bot.cluster.live.coverage import REFUSED, Coverage
from bot.cluster.live.custom_survey import defined_kinds, survey
from bot.cluster.live.listing import list_into, locate, sight_after
from bot.cluster.state import SEEN, ClusterState, Table
from bot.model.checks import Check
from bot.model.custom_kinds import CustomKinds
from bot.model.kinds import NAMESPACE, POD, Kind
from bot.model.refs import NAMESPACE_NAME, Resource

_AT_ONCE = 8
_MOST_FOLLOWED = 25  # their names can come from tenants' logs


class PermittedState(ClusterState):
    """A namespace comes within reach by being named, or when a reader asks about it and its pods may be listed."""

    def __init__(self, client: Client, kinds: Iterable[Kind[Any]], queried: Mapping[str, Kind[Any]]) -> None:
        super().__init__(kinds)
        self.coverage = Coverage(self)
        self.listed: dict[tuple[str, str], tuple[Resource, str]] = {}  # by kind and namespace, to watch from
        self.failures: dict[tuple[str, str], ApiError] = {}
        self.unanswered: set[Check] = set()
        self._client = client
        self._asker = Asker(client, queried)
        self._refused: dict[str, Resource] = {}  # namespaced kinds that may not be listed everywhere
        self._entered: set[str] = set()
        self._asked_about: set[str] = set()
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self.questions.add(self.unanswered.add)

    def table(self, kind_id: str, namespace: str | None = None) -> Table[Any]:
        is_new = kind_id in self._refused and namespace not in self._entered
        if (
            is_new
            and namespace
            and len(self._asked_about) < _MOST_FOLLOWED
            and NAMESPACE_NAME.fullmatch(namespace)
        ):
            self._asked_about.add(namespace)
        return self.tables[kind_id]

    async def load(self) -> None:
        await asyncio.gather(*map(self._list_everywhere, self.tables))

    async def load_custom(self, custom: CustomKinds[Any], adapt: Callable[[Kind[Any]], Kind[Any]]) -> None:
        """Lists every custom kind that may be read. The CRDs must have been loaded."""

        async def load(kind: Kind[Any]) -> None:
            async with self._slots:
                found = await survey(self._client, kind.resource, "list")
            if found.obstacle:
                self.unread[kind.id] = found.obstacle
            elif found.objects:
                self.discover(adapt(kind))
                await self._list_everywhere(kind.id)

        await asyncio.gather(*map(load, defined_kinds(self, custom).values()))

    async def enter(self, namespace: str) -> None:
        """Lists there what may not be listed everywhere."""
        self._entered.add(namespace)
        await asyncio.gather(
            self._get_namespace(namespace),
            *(self._list(kind_id, resource, namespace) for kind_id, resource in self._refused.items()),
        )

    async def follow(self) -> bool:
        """Enters the namespaces that readers have asked about. False when there were none."""
        wanted = self._asked_about - self._entered
        self._entered |= wanted

        async def follow(namespace: str) -> None:
            try:
                await self._client.read(POD.resource.path(namespace), query={"limit": 1})
            except ApiError:
                return  # which spares a refusal for each other kind
            await self.enter(namespace)

        await asyncio.gather(*map(follow, wanted))
        return bool(wanted)

    async def answer_all(self) -> bool:
        """False when there was no question."""
        checks = list(self.unanswered)
        self.unanswered.clear()

        async def answer(check: Check) -> None:
            async with self._slots:
                self.set_answer(check, await self._asker.ask(check))

        await asyncio.gather(*map(answer, checks))
        return bool(checks)

    async def _list_everywhere(self, kind_id: str) -> None:
        try:
            async with self._slots:
                resource = await locate(self._client, self.tables[kind_id].kind)
        except ApiError as error:
            self._fail(kind_id, "", error)
            return
        await self._list(kind_id, resource, "")
        if resource.namespaced and self.tables[kind_id].sight == REFUSED:
            self._refused[kind_id] = resource

    async def _list(self, kind_id: str, resource: Resource, namespace: str) -> None:
        try:
            async with self._slots:
                version = await list_into(self, self._client, self.tables[kind_id].kind, resource, namespace)
        except ApiError as error:
            self._fail(kind_id, namespace, error)
            return
        self.listed[kind_id, namespace] = resource, version
        self.coverage.set_sight(kind_id, namespace, SEEN)

    async def _get_namespace(self, name: str) -> None:
        """A tenant may get its own namespace, though not list it. The kind as a whole stays unseen."""
        table = self.tables[NAMESPACE.id]
        if table.sight.state == "blind":
            try:
                document = await self._client.get(NAMESPACE.resource.path("", name))
            except ApiError:
                return
            self.put(NAMESPACE.id, Decoder(table.kind).from_dict(document))

    def _fail(self, kind_id: str, namespace: str, error: ApiError) -> None:
        self.failures[kind_id, namespace] = error
        self.coverage.set_sight(kind_id, namespace, sight_after(error))
