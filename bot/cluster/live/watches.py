"""The source of objects: one watcher for each kind."""

import asyncio
import time

from bot.cluster.live.client import Client
from bot.cluster.live.watcher import Watcher
from bot.cluster.state import ClusterState

_STALLED_LIST = 10.0
_LOOK_EVERY = 0.05


class Watches:
    def __init__(self, client: Client, state: ClusterState, watch_seconds: float) -> None:
        self.by_kind = {
            kind_id: Watcher(client, state, table.kind, watch_seconds)
            for kind_id, table in state.tables.items()
        }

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
        for watcher in self.by_kind.values():
            watcher.nudge()
