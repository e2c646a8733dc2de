"""Keeps a state that was read once current: watches go on from its lists, and its checks are repeated."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from typing import Any

from bot.cluster.live.check_runner import CheckRunner
from bot.cluster.live.client import Client
from bot.cluster.live.permitted_state import PermittedState
from bot.cluster.live.watcher import Watcher
from bot.model.checks import Check
from bot.model.kinds import Kind
from bot.model.tuning import Tuning

_CHECKS_REPEAT = Tuning(hold=timedelta(seconds=20))
_RELIST_SECONDS = 10.0
_LOOK_EVERY = 0.5


@asynccontextmanager
async def following(
    client: Client, state: PermittedState, queried: Mapping[str, Kind[Any]], is_read: Callable[[Check], bool]
) -> AsyncIterator[None]:
    checks = CheckRunner(client, state, queried, _CHECKS_REPEAT, is_read)
    for check in list(state.answers):
        state.questions.tell(check)
    tasks = [asyncio.create_task(checks.run()), asyncio.create_task(_watch_all(client, state))]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        for task in tasks:
            with suppress(asyncio.CancelledError):
                await task


async def _watch_all(client: Client, state: PermittedState) -> None:
    watched: set[tuple[str, str]] = set()
    async with asyncio.TaskGroup() as tasks:
        while True:
            passing = {key for key, error in state.failures.items() if not 400 <= error.status < 500}
            for kind_id, namespace in (state.listed.keys() | passing) - watched:
                watched.add((kind_id, namespace))
                kind = state.tables[kind_id].kind
                watcher = Watcher(client, state, kind, namespace=namespace, coverage=state.coverage)
                watcher.relist_seconds = _RELIST_SECONDS
                if (kind_id, namespace) in state.listed:
                    watcher.resume(*state.listed[kind_id, namespace])
                tasks.create_task(watcher.run())
            if not await state.follow():
                await asyncio.sleep(_LOOK_EVERY)
