"""Answers the playbooks' checks off the watch path, on a budget, and again while anything still reads them."""

import asyncio
import heapq
import itertools
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from bot.cluster.live.asking import Asker
from bot.cluster.live.client import Client
from bot.cluster.state import ClusterState
from bot.fair_queue import FairQueue, Share, Urgency
from bot.model import checks
from bot.model.checks import OVERDUE, Check, Unknown
from bot.model.kinds import Kind
from bot.model.tuning import Tuning
from bot.pacing import Bucket
from bot.supervision import note_failure

REQUESTS_PER_SECOND = 50
LONGEST_WAIT = 20.0  # after this, a diagnosis goes ahead without the answer
LONGEST_CHECK = 600.0  # from its first request; each has a limit too, but a list can have pages without end
_AT_ONCE, _AT_ONCE_PER_LANE = 24, 8


class CheckRunner:
    """Each request takes a turn, so a check that makes many pays for them all."""

    def __init__(
        self,
        client: Client,
        state: ClusterState,
        queried: Mapping[str, Kind[Any]],
        tuning: Tuning,
        is_read: Callable[[Check], bool],
    ) -> None:
        self._client = client
        self._state = state
        self._queried = queried
        self._tuning = tuning
        self._is_read = is_read
        self._budget = Bucket(REQUESTS_PER_SECOND, burst=200)
        self._queue: FairQueue[Check | asyncio.Event] = FairQueue(_AT_ONCE, _AT_ONCE_PER_LANE)
        self._queue_changed = asyncio.Event()
        self._background: asyncio.PriorityQueue[tuple[bool, int, Check]] = asyncio.PriorityQueue()
        self._in_background: set[Check] = set()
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

    def claim(self, check: Check, share: Share) -> None:
        """Says who waits for a check that has been asked. The most urgent claim counts."""
        if check in self._queue:
            self._queue.put(check, share)
            self._queue_changed.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._give_turns(tasks))
            tasks.create_task(self._admit_background())
            await self._keep_time()

    def _want(self, check: Check) -> None:
        if check in self._queue or check in self._in_background:
            return
        is_repeat = check in self._state.answers
        if not check.is_awaited:
            self._in_background.add(check)
            self._background.put_nowait((is_repeat, next(self._order), check))
            return
        self._enqueue(check, Urgency.ROUTINE if is_repeat else Urgency.NEW)
        if not is_repeat:
            self._schedule(check, LONGEST_WAIT)

    def _enqueue(self, check: Check, urgency: Urgency) -> None:
        self._queue.put(
            check, Share(urgency, (type(check), check.is_awaited), getattr(check, "namespace", ""))
        )
        self._queue_changed.set()

    async def _admit_background(self) -> None:
        while True:
            _, _, check = await self._background.get()
            self._in_background.discard(check)
            if self._is_read(check):
                self._enqueue(check, Urgency.ROUTINE)
                await asyncio.sleep(0.1 if self._tuning.hold is not None else 1)
            else:
                self._forget(check)

    async def _give_turns(self, tasks: asyncio.TaskGroup) -> None:
        while True:
            # Whose turn it is is decided only once a request may be made.
            await asyncio.sleep(max(0.0, self._budget.ready_at - time.monotonic()))
            turn = self._queue.take()
            if turn is None:
                self._queue_changed.clear()
                await self._queue_changed.wait()
            elif isinstance(turn, asyncio.Event):
                self._budget.take(time.monotonic())
                turn.set()
            elif self._is_read(turn):
                self._budget.take(time.monotonic())
                tasks.create_task(self._answer(turn))
            else:
                self._queue.finish(turn)
                self._forget(turn)

    async def _answer(self, check: Check) -> None:
        try:
            async with asyncio.timeout(LONGEST_CHECK):
                answer = await Asker(self._client, self._queried, partial(self._next_turn, check)).ask(check)
        except TimeoutError:
            answer = Unknown("the answer did not come to an end")
        except Exception as error:
            note_failure("live checks", topic=check.topic)
            answer = Unknown(f"the answer cannot be read ({type(error).__name__})")
        self._queue.finish(check)
        self._queue_changed.set()
        self._state.set_answer(check, answer)
        self._schedule(check, self._lifetime(check, answer))

    async def _next_turn(self, check: Check) -> None:
        turn = asyncio.Event()
        self._queue.resume(check, turn)
        self._queue_changed.set()
        await turn.wait()

    def _forget(self, check: Check) -> None:
        self._queue.discard(check)
        self._due.pop(check, None)
        self._state.answers.pop(check, None)

    async def _keep_time(self) -> None:
        while True:
            while self._timers and self._timers[0][0] <= time.monotonic():
                moment, _, check = heapq.heappop(self._timers)
                if self._due.get(check) != moment:
                    continue
                del self._due[check]
                if not self._is_read(check) and not self._queue.is_running(check):
                    self._forget(check)
                elif check not in self._queue:
                    self._want(check)
                elif check not in self._state.answers:
                    self._state.set_answer(check, OVERDUE)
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
