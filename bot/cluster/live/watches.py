"""The source of objects: one watcher for each kind."""

import asyncio
import time
from typing import Any

from bot.cluster.live.client import Client
from bot.cluster.live.confined_client import reach_of
from bot.cluster.live.confined_watchers import NamespaceReader, WatcherGroup
from bot.cluster.live.served_groups import ServedGroups
from bot.cluster.live.watcher import Watcher
from bot.cluster.state import ClusterState
from bot.model.kinds import NAMESPACE, Kind

_STALLED_LIST = 10.0
_LOOK_EVERY = 0.05

AnyWatcher = Watcher | WatcherGroup | NamespaceReader


class Watches:
    def __init__(self, client: Client, state: ClusterState, watch_seconds: float) -> None:
        self._groups = ServedGroups(client)

        def watcher_for(kind: Kind[Any]) -> AnyWatcher:
            if not reach_of(client).namespaces:
                return Watcher(client, state, kind, watch_seconds, groups=self._groups)
            if kind.id == NAMESPACE.id:
                return NamespaceReader(client, state, watch_seconds)
            return WatcherGroup(client, state, kind, watch_seconds)

        self.by_kind = {kind_id: watcher_for(table.kind) for kind_id, table in state.tables.items()}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for watcher in self.by_kind.values():
                tasks.create_task(watcher.run())

    async def first_read(self) -> None:
        """A half-filled cache would mislead, but a list that hangs must not hold up the rest."""
        watchers = self.by_kind.values()
        while any(not w.tried and time.monotonic() - w.heard_at < _STALLED_LIST for w in watchers):
            await asyncio.sleep(_LOOK_EVERY)

    def apis_changed(self) -> None:
        self._groups.forget()
        for watcher in self.by_kind.values():
            watcher.nudge()
