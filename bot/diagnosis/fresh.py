"""Diagnoses from reads made now, trusting no cache: at every approval, and to check a fix."""

import asyncio
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import Any, TypeVar

from bot.cluster.live.asking import Asker
from bot.cluster.live.client import ApiError, Client, advice_for
from bot.cluster.live.confined_lists import list_in_reach
from bot.cluster.state import ClusterState, Table
from bot.cluster.view import Reading
from bot.diagnosis.evaluating import evaluate
from bot.diagnosis.library import Library
from bot.errors import UserError
from bot.model.changes import TELL_OF_CHANGES
from bot.model.checks import Check
from bot.model.findings import Finding, Origin
from bot.model.objects.meta import ManagedObject, Object
from bot.model.refs import Ref
from bot.model.tuning import Tuning

R = TypeVar("R")
_AT_ONCE = 8


class FreshState(ClusterState):
    """Starts empty, notes what its readers want, and fetches just that."""

    def __init__(self, client: Client, library: Library, cache: ClusterState | None = None) -> None:
        """An object that reads the same as in `cache` is not held a second time."""
        super().__init__(library.kinds.values())
        self._cache = cache
        self._with_history: set[tuple[str, str]] = set()  # by kind and namespace, like the next two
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

    def put(self, kind_id: str, obj: Object) -> None:
        if isinstance(obj, ManagedObject) and (kind_id, obj.namespace) not in self._with_history:
            obj.source = None  # a list of the whole cluster must not keep every workload's spec
        super().put(kind_id, obj)

    def _to_keep(self, kind_id: str, obj: Object) -> Object:
        table = self._cache.tables.get(kind_id) if self._cache else None
        cached = table.get(obj.namespace, obj.name) if table is not None else None
        return cached if cached is not None and cached == obj else obj

    def recover_history(self, ref: Ref) -> None:
        for kind_id in TELL_OF_CHANGES:
            lacking = (kind_id, "") in self._loaded and (kind_id, ref.home) not in self._with_history
            if lacking and self.tables[kind_id].kind.resource.namespaced:
                self._wanted.add((kind_id, ref.home))
        if not self._wanted:
            super().recover_history(ref)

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
        self._with_history.add((kind_id, namespace))
        if namespace and (kind_id, "") in self._loaded:  # once more, for its history
            for name in list(table.by_namespace.get(namespace, ())):
                self.remove(kind_id, namespace, name)
        async with self._slots:
            sight = await list_in_reach(self, self._client, table.kind, namespace)
        failed_before = table.sight.state == "blind" and any(each[0] == kind_id for each in self._loaded)
        self._loaded.add((kind_id, namespace))
        if not failed_before:
            self.set_sight(kind_id, sight)

    async def _answer(self, check: Check) -> None:
        async with self._slots:
            self.set_answer(check, await self._asker.ask(check))

    def blind_kinds(self, homes: Collection[str] = ()) -> set[str]:
        """Those that are blind, or unseen in one of these namespaces."""
        sights = {kind_id: self.tables[kind_id].sight for kind_id, _ in self._loaded}
        return {
            id for id, sight in sights.items() if sight.state == "blind" or not all(map(sight.covers, homes))
        }


async def rediagnose(
    state: FreshState, library: Library, tuning: Tuning, origins: Iterable[Origin], now: datetime
) -> tuple[list[Finding], set[str]]:
    """The findings of these evaluations, and what they could not see."""
    known = [origin for origin in origins if origin.playbook in library.playbooks]

    def read() -> tuple[list[Finding], set[str]]:
        reading = Reading()
        found = [each for origin in known for each in evaluate(library, origin, state, tuning, now, reading)]
        return found, {*reading.blind, *state.blind_kinds({origin.ref.home for origin in known} - {""})}

    return await state.settle(read)


async def check_reachable(client: Client, name: str) -> None:
    try:
        await client.read("/api", seconds=10)
    except ApiError as error:
        raise UserError(f"Cannot reach cluster {name}: {error}. {advice_for(error)}") from error
