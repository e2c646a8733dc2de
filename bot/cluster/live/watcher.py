"""Keeps one kind current: a paged list, then a watch from its version, for as long as the bot runs."""

import asyncio
import io
import random
import time
from contextlib import suppress
from typing import Any

import msgspec
import structlog

from bot.backoff import backoff
from bot.cluster import odd_json
from bot.cluster.decoding import Decoder, WatchEvent
from bot.cluster.live.client import ApiError, Client
from bot.cluster.live.coverage import Coverage
from bot.cluster.live.listing import ALWAYS_SERVED, NOT_INSTALLED, decoded, list_into, locate, sight_after
from bot.cluster.live.served_groups import ServedGroups
from bot.cluster.state import SEEN, ClusterState, Sight
from bot.giving_way import give_way
from bot.model.kinds import Kind
from bot.model.refs import Resource

log = structlog.get_logger()

# The server ends each watch after about this long. One that outlives that is half-open, and is replaced.
WATCH_SECONDS = 60.0
# A restarting API server answers 404 for kinds it has not loaded yet; that is no uninstall.
UNINSTALL_SECONDS = 45.0
_READ_SIZE = 256 * 1024  # in one turn of the event loop; with less, a flood falls behind other work
_EVENT = msgspec.json.Decoder(WatchEvent[msgspec.Raw])


class Watcher:
    def __init__(
        self,
        client: Client,
        state: ClusterState,
        kind: Kind[Any],
        watch_seconds: float = WATCH_SECONDS,
        namespace: str = "",
        coverage: Coverage | None = None,
        groups: ServedGroups | None = None,
    ) -> None:
        """Watchers of one kind in several namespaces share their `coverage`."""
        self.kind = kind
        self.tried = False  # the first list has ended, well or badly
        self.heard_at = time.monotonic()
        self.error: ApiError | None = None
        self.lists = 0
        self.events = 0
        self.objects_heard = False  # the watch has carried more than bookmarks
        self.relist_seconds: float | None = (
            None  # if set, a kind that may only be listed is followed that way
        )
        self._client = client
        self._state = state
        self._namespace = namespace
        self._coverage = coverage or Coverage(state)
        self._groups = groups
        self._watch_seconds = watch_seconds
        self._resource: Resource = kind.resource
        self._version = ""
        self._failures = 0
        self._last_served: float | None = None
        self._nudged = asyncio.Event()

    @property
    def _refused(self) -> bool:
        return self.kind.add_on and self.error is not None and self.error.status == 403

    def resume(self, resource: Resource, version: str) -> None:
        """Before `run`: go on from a list that someone else has put into the cache."""
        self._resource, self._version = resource, version

    def nudge(self) -> None:
        """The cluster's APIs have changed, so a kind that was missing may be there now."""
        if self.error and not self._refused:
            self._failures = 0
            self._nudged.set()

    async def run(self) -> None:
        while True:
            started = time.monotonic()
            try:
                if not self._version:
                    await self._list()
                await self._watch()
            except ApiError as error:
                self._fail(error)
            except Exception as error:
                # An aggregated API can answer anything, and one kind must never stop the rest.
                log.exception("a watch broke", kind=self.kind.id)
                self._version = ""
                self._fail(ApiError(502, f"the answer is malformed ({error!r})"))
            self.tried = True
            if time.monotonic() - started > min(self._watch_seconds / 2, 10) and not self.error:
                self._failures = 0
                continue
            # Also after a watch that ended at once without an error, which must not become a busy loop.
            self._failures += 1
            longest = 60 if self._state.tables[self.kind.id].sight == NOT_INSTALLED else 15
            pause = backoff(self._failures, 600, 30) if self._refused else backoff(self._failures, longest)
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._nudged.wait()
            self._nudged.clear()

    async def _list(self) -> None:
        group = self.kind.resource.group
        if self._groups and group not in ALWAYS_SERVED and await self._groups.lack(group):
            raise ApiError(404, f"the cluster does not serve {group}")
        self._resource = await locate(self._client, self.kind)
        self.lists += 1
        self._version = await list_into(
            self._state, self._client, self.kind, self._resource, self._namespace, on_page=self._heard
        )
        if not self.error:
            self._see()
        self.tried = True

    async def _watch(self) -> None:
        seconds = max(1, round(self._watch_seconds * random.uniform(0.75, 1)))
        query = {"watch": "true", "allowWatchBookmarks": "true", "resourceVersion": self._version}
        decoder, opened = Decoder(self.kind, self._resource), False
        try:
            async with self._client.open(
                "GET",
                self._resource.path(self._namespace),
                query={**query, "timeoutSeconds": seconds},
                seconds=seconds * 1.1 + 2,
            ) as response:
                opened = True
                self._see()
                unfinished: list[bytes] = []
                while chunk := await response.content.read(_READ_SIZE):
                    for part in io.BytesIO(chunk):  # finds the ends of lines far sooner than `split`
                        unfinished.append(part)
                        if part.endswith(b"\n"):
                            if (line := b"".join(unfinished)) != b"\n":
                                self._apply(line, decoder)
                            unfinished.clear()
                    self._heard()
                    await give_way()  # a full buffer never yields by itself
        except ApiError as error:
            if error.status == 403 and self.relist_seconds:
                self._see()
                self._version = ""
                await asyncio.sleep(self.relist_seconds)
                return
            if error.status or not opened:
                raise
            # Nothing is lost by resuming from the last version; sight goes only if that fails too.
            log.info("watch cut off", kind=self.kind.id, reason=str(error))

    def _read_by_parts(self, line: bytes, decoder: Decoder[Any]) -> WatchEvent[Any]:
        try:
            event = odd_json.decode(_EVENT, line)
        except msgspec.DecodeError as error:
            raise ApiError(502, "the watch carries something else than events") from error
        if event.type == "ERROR":
            status = msgspec.json.decode(event.object)
            self._version = ""
            raise ApiError(int(status.get("code") or 500), str(status.get("message", "")))
        return WatchEvent(event.type, decoded(decoder, event.object))

    def _apply(self, line: bytes, decoder: Decoder[Any]) -> None:
        event = decoder.from_event(line) or self._read_by_parts(line, decoder)
        obj = event.object
        self.events += 1
        self._version = obj.metadata.resource_version or self._version
        if event.type == "DELETED":
            self._state.remove(self.kind.id, obj.metadata.namespace, obj.metadata.name)
        elif event.type != "BOOKMARK":
            self.objects_heard = True
            self._state.put(self.kind.id, obj)

    def _heard(self) -> None:
        self.heard_at = time.monotonic()

    def _see(self) -> None:
        if self.error:
            log.info("kind is visible", kind=self.kind.id)
        self._heard()
        self.error, self._last_served = None, self.heard_at
        self._coverage.set_sight(self.kind.id, self._namespace, SEEN)

    def _fail(self, error: ApiError) -> None:
        if error.status in (404, 410, 504):
            self._version = ""
        if error.status in (410, 429) and self._failures < 3:
            return  # routine: relist, or wait, without declaring the cache stale
        sight = sight_after(error)
        if sight == NOT_INSTALLED:
            if self._last_served is not None and (not self.error or self.error.status != 404):
                self._last_served = time.monotonic()
            if self._last_served is not None and time.monotonic() - self._last_served < UNINSTALL_SECONDS:
                sight = Sight("blind", "the cluster has stopped serving them")
            else:
                for obj in list(self._state.tables[self.kind.id]):
                    if self._namespace in ("", obj.namespace):
                        self._state.remove(self.kind.id, obj.namespace, obj.name)
        elif not self.error or self.error.status != error.status:
            log.warning("kind is not visible", kind=self.kind.id, reason=str(error))
        self.error = error
        self._coverage.set_sight(self.kind.id, self._namespace, sight)
