"""Keeps a kind current for a bot that is confined to some namespaces."""

import asyncio
import time
from typing import Any

from bot.backoff import backoff
from bot.cluster.live.client import ApiError, Client
from bot.cluster.live.confined_client import reach_of
from bot.cluster.live.confined_lists import read_namespace
from bot.cluster.live.coverage import OUTSIDE, Coverage
from bot.cluster.live.listing import locate, sight_after
from bot.cluster.live.watcher import Watcher
from bot.cluster.state import SEEN, ClusterState, Sight
from bot.model.kinds import NAMESPACE, Kind
from bot.model.refs import Resource

_NAMESPACE_SECONDS = 30.0


class WatcherGroup:
    """One watcher for each namespace, which others see as one. It has an error only when all of them do."""

    def __init__(
        self,
        client: Client,
        state: ClusterState,
        kind: Kind[Any],
        watch_seconds: float,
        only: tuple[str, ...] | None = None,
    ) -> None:
        self.kind = kind
        self.by_place: dict[str, Watcher] = {}
        self._client = client
        self._state = state
        self._watch_seconds = watch_seconds
        self._only = only
        self._asked = False
        self._unserved: ApiError | None = None
        self._started_at = time.monotonic()

    @property
    def tried(self) -> bool:
        return self._asked and all(each.tried for each in self.by_place.values())

    @property
    def heard_at(self) -> float:
        """The stalest of those that work. The others are gaps."""
        watchers = self.by_place.values()
        working = [each.heard_at for each in watchers if not each.error]
        return (
            min(working) if working else max((each.heard_at for each in watchers), default=self._started_at)
        )

    @property
    def error(self) -> ApiError | None:
        errors = [each.error for each in self.by_place.values()] or [self._unserved]
        return errors[0] if all(errors) else None

    @property
    def lists(self) -> int:
        return sum(each.lists for each in self.by_place.values())

    @property
    def events(self) -> int:
        return sum(each.events for each in self.by_place.values())

    @property
    def objects_heard(self) -> bool:
        return any(each.objects_heard for each in self.by_place.values())

    def nudge(self) -> None:
        for watcher in self.by_place.values():
            watcher.nudge()

    async def run(self) -> None:
        places = reach_of(self._client).places(await self._once_served())
        coverage = Coverage(self._state)
        self.by_place = {
            place: Watcher(self._client, self._state, self.kind, self._watch_seconds, place, coverage)
            for place in places
            if self._only is None or place in self._only
        }
        self._asked, self._unserved = True, None
        if not places:
            self._state.set_sight(self.kind.id, OUTSIDE)
        async with asyncio.TaskGroup() as tasks:
            for watcher in self.by_place.values():
                tasks.create_task(watcher.run())

    async def _once_served(self) -> Resource:
        """Most add-ons are not installed, which is asked once for all namespaces."""
        failures = 0
        while True:
            try:
                return await locate(self._client, self.kind)
            except ApiError as error:
                self._asked, self._unserved, failures = True, error, failures + 1
                self._state.set_sight(self.kind.id, sight_after(error))
                await asyncio.sleep(backoff(failures, 60 if error.status == 404 else 15))


class NamespaceReader:
    """Reads the Namespace objects themselves again and again, since no Role can grant a watch on them."""

    kind = NAMESPACE
    error = None  # the pods tell whether the cluster is seen
    events = 0

    def __init__(self, client: Client, state: ClusterState, watch_seconds: float) -> None:
        self.sights: dict[str, Sight] = {}
        self.tried = False
        self.heard_at = time.monotonic()
        self.lists = 0
        self._client = client
        self._state = state
        self._seconds = min(watch_seconds, _NAMESPACE_SECONDS)

    def nudge(self) -> None:
        """No change of the APIs concerns namespaces."""

    async def run(self) -> None:
        coverage, names = Coverage(self._state), reach_of(self._client).namespaces
        while True:
            sights = await asyncio.gather(*(read_namespace(self._state, self._client, n) for n in names))
            self.sights = dict(zip(names, sights, strict=True))
            for name, sight in self.sights.items():
                coverage.set_sight(NAMESPACE.id, name, sight)
            if SEEN in sights:
                self.heard_at = time.monotonic()
            self.tried = True
            self.lists += 1
            await asyncio.sleep(self._seconds)
