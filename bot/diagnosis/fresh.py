"""Diagnoses from reads made now, trusting no cache: at every approval, and to check a fix."""

import asyncio
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, TypeVar

from bot.cluster.live.asking import Asker
from bot.cluster.live.client import ApiError, Client, advice_for
from bot.cluster.live.listing import list_once
from bot.cluster.state import ClusterState, Table
from bot.cluster.view import Reading
from bot.diagnosis.engine import evaluate
from bot.diagnosis.library import Library
from bot.errors import UserError
from bot.model.checks import Check
from bot.model.findings import Finding, Origin
from bot.model.tuning import Tuning

R = TypeVar("R")
_AT_ONCE = 8


class FreshState(ClusterState):
    """Starts empty, notes what its readers want, and fetches just that."""

    def __init__(self, client: Client, library: Library) -> None:
        super().__init__(library.kinds.values())
        self._client = client
        self._asker = Asker(client, library.queried)
        self._loaded: set[tuple[str, str]] = set()
        self._wanted: set[tuple[str, str]] = set()
        self._questions: set[Check] = set()
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self.questions.add(self._questions.add)

    def table(self, kind_id: str, namespace: str | None = None) -> Table[Any]:
        if (kind_id, "") not in self._loaded and (kind_id, namespace or "") not in self._loaded:
            self._wanted.add((kind_id, namespace or ""))
        return self.tables[kind_id]

    async def settle(self, read: Callable[[], R]) -> R:
        """Repeat `read` until it wants nothing that has not been fetched."""
        while True:
            self._wanted.clear()
            self._questions.clear()
            try:
                result = read()
            except Exception:
                if not self._wanted:
                    raise
            else:
                if not self._wanted and not self._questions:
                    return result
            await self.fetch()

    async def fetch(self) -> bool:
        """Objects come before checks, since they decide which checks matter. False when nothing was wanted."""
        jobs = [
            self._load(*each) for each in self._wanted if not each[1] or (each[0], "") not in self._wanted
        ]
        self._wanted.clear()
        if not jobs:
            jobs = [self._answer(check) for check in self._questions]
            self._questions.clear()
        await asyncio.gather(*jobs)
        return bool(jobs)

    async def _load(self, kind_id: str, namespace: str) -> None:
        table = self.tables[kind_id]
        async with self._slots:
            sight = await list_once(self, self._client, table.kind, namespace)
        failed_before = table.sight.state == "blind" and any(each[0] == kind_id for each in self._loaded)
        self._loaded.add((kind_id, namespace))
        if not failed_before:
            self.set_sight(kind_id, sight)

    async def _answer(self, check: Check) -> None:
        async with self._slots:
            self.set_answer(check, await self._asker.ask(check))

    def blind_kinds(self) -> set[str]:
        return {kind_id for kind_id, _ in self._loaded if self.tables[kind_id].sight.state == "blind"}


async def rediagnose(
    state: FreshState, library: Library, tuning: Tuning, origins: Iterable[Origin], now: datetime
) -> tuple[list[Finding], set[str]]:
    """The findings of these evaluations, and what they could not see."""
    known = [origin for origin in origins if origin.playbook in library.playbooks]

    def read() -> tuple[list[Finding], set[str]]:
        reading = Reading()
        found = [each for origin in known for each in evaluate(library, origin, state, tuning, now, reading)]
        return found, {*reading.blind, *state.blind_kinds()}

    return await state.settle(read)


async def check_reachable(client: Client, name: str) -> None:
    try:
        await client.read("/api", seconds=10)
    except ApiError as error:
        raise UserError(f"Cannot reach cluster {name}: {error}. {advice_for(error)}") from error
