"""The source of custom resources: a bounded number of watchers, which follow the CRDs."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bot.backoff import backoff
from bot.cluster.live.asking import Asker
from bot.cluster.live.client import Client
from bot.cluster.live.confined_client import reach_of
from bot.cluster.live.confined_watchers import WatcherGroup
from bot.cluster.live.custom_survey import (
    FORBIDDEN,
    MOST_OBJECTS,
    TOO_MANY,
    Survey,
    defined_kinds,
    served_kinds,
    survey,
)
from bot.cluster.live.watcher import Watcher
from bot.cluster.state import NOT_LISTED_YET, ClusterState, Sight
from bot.model.checks import Discovery, DiscoveryCheck
from bot.model.custom_kinds import CustomKinds
from bot.model.kinds import CRD, Kind
from bot.supervision import note_failure

MOST_WATCHES = 100
MOST_EVENTS_A_MINUTE = 1200
SURVEY_SECONDS = 600.0  # a kind that is not watched is looked at again after this long
_DISCOVERY_SECONDS = 120.0
_TICK = 5.0
_FIRST_READ = 10.0
_AT_ONCE = 4


@dataclass
class _Entry:
    kind: Kind[Any]
    survey: Survey | None = None
    due: float = 0
    failures: int = 0
    watcher: Watcher | WatcherGroup | None = None
    task: asyncio.Task[None] | None = None
    counted: tuple[float, int] = (0, 0)  # when, and the watcher's events by then


class CustomWatches:
    def __init__(
        self, client: Client, state: ClusterState, custom: CustomKinds[Any], watch_seconds: float
    ) -> None:
        self._client = client
        self._state = state
        self._custom = custom
        self._watch_seconds = watch_seconds
        self._entries: dict[str, _Entry] = {}
        self._changed = asyncio.Event()
        self._surveyed = False
        self._reach = reach_of(client)
        self._discovery: Discovery | None = None
        self._discovery_due = 0.0
        self._slots = asyncio.Semaphore(_AT_ONCE)
        state.changes.add(lambda kind_id, *_: self.apis_changed() if kind_id == CRD.id else None)

    def apis_changed(self) -> None:
        self._changed.set()

    async def first_read(self) -> None:
        """Open incidents would seem to have ended if diagnosis began without these."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_FIRST_READ):
                while not self._surveyed or any(not each.tried for each in self._watchers()):
                    await asyncio.sleep(0.05)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._changed.clear()
                sight = self._state.tables[CRD.id].sight
                try:
                    if (defined := await self._defined()) is not None:
                        self._follow(defined)
                        self._stop_unwelcome()
                        await asyncio.gather(*map(self._survey, self._entries.values()))
                        self._fill(tasks)
                except Exception:
                    note_failure("following custom resources")
                self._surveyed |= bool(self._reach.namespaces) or sight is not NOT_LISTED_YET
                with suppress(TimeoutError):
                    async with asyncio.timeout(_TICK):
                        await self._changed.wait()
                await asyncio.sleep(0.2)  # an operator's CRDs arrive together

    def _watchers(self) -> list[Watcher | WatcherGroup]:
        return [entry.watcher for entry in self._entries.values() if entry.watcher]

    async def _defined(self) -> dict[str, Kind[Any]] | None:
        """None while that is not known."""
        if not self._reach.namespaces:
            blind = self._state.tables[CRD.id].sight.state == "blind"
            return None if blind else defined_kinds(self._state, self._custom)
        if time.monotonic() >= self._discovery_due:
            answer = await Asker(self._client, {}).ask(DiscoveryCheck())
            if isinstance(answer, Discovery):
                self._discovery = answer
                self._discovery_due = time.monotonic() + min(2 * self._watch_seconds, _DISCOVERY_SECONDS)
        if self._discovery is None:
            return None
        # A group whose discovery fails has not been uninstalled.
        failed = {each.partition("/")[0] for each in self._discovery.failed}
        kept = {id: each.kind for id, each in self._entries.items() if each.kind.resource.group in failed}
        return kept | served_kinds(self._state, self._custom, self._discovery, self._reach)

    def _follow(self, defined: dict[str, Kind[Any]]) -> None:
        for kind_id, entry in list(self._entries.items()):
            if kind_id not in defined or defined[kind_id].resource != entry.kind.resource:
                self._stop(entry, "")
                self._state.forget(kind_id)
                del self._entries[kind_id]
        for kind_id, kind in defined.items():
            self._entries.setdefault(kind_id, _Entry(kind))

    def _stop_unwelcome(self) -> None:
        now = time.monotonic()
        for entry in self._entries.values():
            if not (watcher := entry.watcher):
                continue
            if watcher.error and watcher.error.status == 403:
                self._stop(entry, FORBIDDEN)
            elif watcher.events - entry.counted[1] > MOST_EVENTS_A_MINUTE:
                self._stop(entry, "a kind changes too often")
            elif len(self._state.tables[entry.kind.id]) > MOST_OBJECTS:
                self._stop(entry, TOO_MANY)
            elif now - entry.counted[0] >= 60:
                entry.counted = now, watcher.events

    async def _survey(self, entry: _Entry) -> None:
        if entry.due > time.monotonic() or (entry.watcher and not self._lacks_places(entry)):
            return
        before = entry.survey
        async with self._slots:
            entry.survey = await survey(self._client, entry.kind.resource, "list", "watch")
        if entry.task and before and set(entry.survey.places) - set(before.places):
            entry.task.cancel()  # and it is watched anew, in the further namespaces too
            entry.task = entry.watcher = None
        elif entry.task and before:
            entry.survey = before
        # A new CRD is served a moment after it is made.
        entry.failures = entry.failures + 1 if entry.survey.passing else 0
        pause = backoff(entry.failures, SURVEY_SECONDS) if entry.failures else SURVEY_SECONDS
        entry.due = time.monotonic() + pause

    def _lacks_places(self, entry: _Entry) -> bool:
        return bool(entry.survey and entry.survey.places != self._reach.places(entry.kind.resource))

    def _fill(self, tasks: asyncio.TaskGroup) -> None:
        """A kind that has objects comes before an empty one, and takes its place."""
        waiting = [
            (entry, entry.survey) for entry in self._entries.values() if entry.survey and not entry.watcher
        ]
        for entry, found in sorted(waiting, key=lambda pair: not pair[1].objects):
            if found.obstacle:
                self._state.unread[entry.kind.id] = found.obstacle
                continue
            full = len(self._watchers()) >= MOST_WATCHES
            if full and found.objects and (idle := next(filter(_is_idle, self._entries.values()), None)):
                self._stop(idle, "")
                self._state.forget(idle.kind.id)
                full = False
            if not full:
                self._state.discover(entry.kind)
                entry.watcher = self._watcher_for(entry.kind, found)
                entry.task, entry.counted = tasks.create_task(entry.watcher.run()), (time.monotonic(), 0)
            elif found.objects:
                self._state.unread[entry.kind.id] = f"only {MOST_WATCHES} kinds are watched"

    def _watcher_for(self, kind: Kind[Any], found: Survey) -> Watcher | WatcherGroup:
        if self._reach.namespaces:
            return WatcherGroup(self._client, self._state, kind, self._watch_seconds, found.places)
        return Watcher(self._client, self._state, kind, self._watch_seconds)

    def _stop(self, entry: _Entry, obstacle: str) -> None:
        if entry.task:
            entry.task.cancel()
        entry.task = entry.watcher = None
        entry.survey, entry.due = Survey(obstacle=obstacle), time.monotonic() + SURVEY_SECONDS
        if obstacle and len(self._state.tables[entry.kind.id]):
            # What was failing has not recovered by going out of sight.
            self._state.set_sight(entry.kind.id, Sight("blind", obstacle))
        elif obstacle:
            self._state.forget(entry.kind.id)


def _is_idle(entry: _Entry) -> bool:
    """Watched, and never seen to have an object."""
    return bool(
        entry.watcher and entry.survey and not entry.survey.objects and not entry.watcher.objects_heard
    )
