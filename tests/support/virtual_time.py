"""An event loop whose time jumps to its next timer whenever nothing is left to do."""

import asyncio
import selectors
import time
from datetime import timedelta

from bot.clock import Clock
from tests.support.objects import NOW


class VirtualTime(Clock, selectors.DefaultSelector):
    """For code that waits on nothing but timers: no sockets, and no threads."""

    seconds = 0.0

    def now(self):
        return NOW + timedelta(seconds=self.seconds)

    def select(self, timeout=None):
        assert timeout is not None, "everything waits, and no timer is set"
        self.seconds += timeout and timeout + 1e-6
        return []

    def run(self, coroutine, monkeypatch):
        loop = asyncio.SelectorEventLoop(self)
        with monkeypatch.context() as patch, asyncio.Runner(loop_factory=lambda: loop) as runner:
            patch.setattr(time, "monotonic", lambda: self.seconds)
            return runner.run(coroutine)
