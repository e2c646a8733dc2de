"""Answers the playbooks' checks off the watch path, on a budget, and again while anything still reads them."""

import asyncio
import heapq
import itertools
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from bot.cluster.live.asking import Asker
from bot.cluster.live.client import Client
from bot.cluster.state import ClusterState
from bot.model import checks
from bot.model.checks import Check, Unknown
from bot.model.kinds import Kind
from bot.model.tuning import Tuning
from bot.pacing import Bucket

WORKERS = 8
REQUESTS_PER_SECOND = 50
LONGEST_WAIT = 20.0  # after this, a diagnosis goes ahead without the answer
_OVERDUE = Unknown("not read yet, to spare the API server")
_NEW, _REPEAT = 0, 1


class CheckRunner:
    def __init__(
        self,
        client: Client,
        state: ClusterState,
        queried: Mapping[str, Kind[Any]],
        tuning: Tuning,
        is_read: Callable[[Check], bool],
    ) -> None:
        self._state = state
        self._tuning = tuning
        self._is_read = is_read
        self._budget = Bucket(REQUESTS_PER_SECOND, burst=200)
        self._asker = Asker(client, queried, self._throttle)
        self._urgent: asyncio.PriorityQueue[tuple[int, int, Check]] = asyncio.PriorityQueue()
        self._background: asyncio.PriorityQueue[tuple[int, int, Check]] = asyncio.PriorityQueue()
        self._queued: set[Check] = set()
        self._due: dict[Check, float] = {}
        self._timers: list[tuple[float, int, Check]] = []
        self._timer_added = asyncio.Event()
        self._order = itertools.count()
        self._apis_changed_at = float("-inf")
        state.questions.add(self._want)

    async def first_read(self) -> None:
        """Nothing is asked until a playbook has run."""

    def apis_changed(self) -> None:
        self._apis_changed_at = time.monotonic()
        check = checks.DiscoveryCheck()
        if self._due.get(check, 0) > self._apis_changed_at + 1:
            self._schedule(check, 1)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for _ in range(WORKERS):
                tasks.create_task(self._work(self._urgent, pause=0))
            tasks.create_task(self._work(self._background, pause=0.1 if self._tuning.hold is not None else 1))
            await self._keep_time()

    def _want(self, check: Check, priority: int = _NEW) -> None:
        if check in self._queued:
            return
        self._queued.add(check)
        background = isinstance(check, checks.LogTail) and check.background
        (self._background if background else self._urgent).put_nowait((priority, next(self._order), check))
        if priority == _NEW and not background:
            self._schedule(check, LONGEST_WAIT)

    async def _work(self, queue: asyncio.PriorityQueue[tuple[int, int, Check]], pause: float) -> None:
        while True:
            _, _, check = await queue.get()
            if self._is_read(check):
                answer = await self._asker.ask(check)
                self._state.set_answer(check, answer)
                self._schedule(check, self._lifetime(check, answer))
                self._queued.discard(check)
                await asyncio.sleep(pause)
            else:
                self._queued.discard(check)
                self._state.answers.pop(check, None)

    async def _keep_time(self) -> None:
        while True:
            while self._timers and self._timers[0][0] <= time.monotonic():
                moment, _, check = heapq.heappop(self._timers)
                if self._due.get(check) != moment:
                    continue
                del self._due[check]
                if check not in self._queued:
                    self._want(check, _REPEAT)
                elif check not in self._state.answers:
                    self._state.set_answer(check, _OVERDUE)
            self._timer_added.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(self._timers[0][0] - time.monotonic() if self._timers else None):
                    await self._timer_added.wait()

    def _schedule(self, check: Check, seconds: float) -> None:
        self._due[check] = time.monotonic() + seconds
        heapq.heappush(self._timers, (self._due[check], next(self._order), check))
        if self._timers[0][2] is check:
            self._timer_added.set()

    def _lifetime(self, check: Check, answer: Any) -> float:
        seconds, shortest = 60.0, 3.0
        if isinstance(check, checks.DiscoveryCheck):
            # Discovery trails the objects that change it by some seconds.
            trailing = time.monotonic() - self._apis_changed_at < 15
            return 2 if trailing else 30 if isinstance(answer, Unknown) or answer.failed else 600
        if isinstance(check, checks.LogTail) and check.background:
            seconds, shortest = 900, 10
        elif isinstance(check, checks.LogTail) and check.previous and isinstance(answer, tuple) and answer:
            return 900  # an ended run writes no more
        elif isinstance(check, checks.ContentsCheck):
            seconds, shortest = 120, 8
        elif isinstance(answer, checks.ListAnswer) and not answer.failing:
            seconds = 300  # a request per type; still sooner than a stuck namespace's hold ends
        hold = self._tuning.hold
        return seconds if hold is None else min(seconds, max(shortest, hold.total_seconds()))

    async def _throttle(self) -> None:
        if wait := self._budget.take(time.monotonic()):
            await asyncio.sleep(wait)
