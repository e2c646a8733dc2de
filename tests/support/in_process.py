"""The leader in this process, with the real slack-bolt against the stand-in, a movable clock, and no watches."""

import asyncio

from bot.diagnosis.library import Library
from bot.diagnosis.monitor import Monitor
from bot.sandbox.processes import until
from bot.sandbox.slack.workspace import APP_TOKEN, APPROVER, BOT_TOKEN, CHANNEL, SECOND_APPROVER
from bot.service.leader import Leader
from bot.settings.loading import Tokens
from bot.settings.schema import Settings
from bot.slack.api import SlackApi
from bot.store import audit, incidents, leadership, outbox
from bot.store.database import Database
from tests.support.clock import SkippingClock
from tests.support.scripted import FAULT, SCRIPTED, put_fault, see_everything

# These only wait for other tasks, or for the end.
_SUPERVISORS = ("TaskGroup.__aexit__", "Socket.run")


def _works_for_bot(task):
    coroutine = task.get_coro()
    frame = getattr(coroutine, "cr_frame", None)
    module = frame.f_globals["__name__"] if frame else ""
    if not module.startswith("bot.") or module.startswith("bot.sandbox"):
        return False
    while coroutine is not None:
        if getattr(coroutine, "__qualname__", "") in _SUPERVISORS:
            return False
        coroutine = getattr(coroutine, "cr_await", None)
    return True


class InProcessLeader:
    def __init__(
        self,
        folder,
        slack,
        /,
        start=None,
        clusters=("prod-eu",),
        api=None,
        library=None,
        clock=None,
        **settings,
    ):
        """`api` is the first cluster's `MemoryApi`. Without one, tests put objects straight into the cache."""
        defaults = {"approvers": [APPROVER, SECOND_APPROVER], "group_wait": "0s"}
        settings["slack"] = {"channel": CHANNEL, "api_url": slack.api_url, **settings.get("slack", {})}
        self.settings = Settings(**defaults | settings)
        self.clock = api.clock if api else clock or SkippingClock(start)
        self.database = Database(f"sqlite:///{folder}/bot.db", self.clock)
        self.api = SlackApi(self.settings.slack, Tokens(BOT_TOKEN, APP_TOKEN))
        library = library or Library([SCRIPTED])
        self.monitors = {
            name: Monitor(name, api, library, self.settings.tuning, self.clock) for name in clusters
        }
        self.state = self.monitors[clusters[0]].state
        if api:
            api.serve(self.monitors[clusters[0]])
        self._slack = slack
        self._tasks = []

    async def open(self):
        await self.database.open()
        await leadership.try_to_lead(self.database)
        self.running = Leader(self.database, self.api, self.settings, self.monitors)
        self._tasks = [asyncio.create_task(self.running.run())]
        for monitor in self.monitors.values():
            see_everything(monitor.state)
            monitor.listed.set()
            self._tasks.append(asyncio.create_task(monitor.evaluate()))
        await until(lambda: self._slack.sockets, "the bot to connect")

    async def close(self):
        if not self._tasks:
            return
        crashed = [task for task in self._tasks if task.done()]
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._tasks = []
        await self.api.aclose()
        await self.database.aclose()
        await until(lambda: not self._slack.sockets, "the socket to close")
        for task in crashed:
            task.result()

    def fault(self, name, namespace="shop", cluster=None, **spec):
        put_fault(self.monitors[cluster].state if cluster else self.state, name, namespace, **spec)

    def mend(self, name, namespace="shop"):
        self.state.remove(FAULT.id, namespace, name)

    async def heal(self, name, namespace="shop"):
        """Mend it, and let its clear time pass."""
        self.mend(name, namespace)
        await self.idle()
        await self.skip(minutes=6)

    async def skip(self, **duration):
        # The stand-in counts its rate limits in real time.
        self._slack.workspace.enforce_rates = False
        self.clock.skip(**duration)
        await self.idle()

    async def idle(self):
        """Wait until every task of the bot waits for the clock or for news, and nothing is owed to Slack."""
        async with asyncio.timeout(120):
            while True:
                for task in self._tasks:
                    assert not task.done(), task.exception()
                wakings = self.clock.wakings
                if not self._at_work():
                    async with self.database.read() as tx:
                        owed = await outbox.depth(tx)
                    if not self._at_work() and wakings == self.clock.wakings:
                        if not owed:
                            return
                        if not self._slack.workspace.enforce_rates:
                            self.clock.skip(seconds=0.5)  # only the bot's own pacing holds it back
                await asyncio.sleep(0.005)

    async def rest(self):
        """Like `idle`, but what the bot's pacing holds back stays owed."""
        async with asyncio.timeout(120):
            while True:
                wakings = self.clock.wakings
                await asyncio.sleep(0.01)
                if not self._at_work() and wakings == self.clock.wakings:
                    return

    def _at_work(self):
        return any(_works_for_bot(task) and not self.clock.is_waiting(task) for task in asyncio.all_tasks())

    async def incidents(self):
        async with self.database.read() as tx:
            return await incidents.headlines(tx)

    async def audit(self, *events):
        return [(e.event, e.actor) async for e in audit.entries(self.database) if e.event in events]
