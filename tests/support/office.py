"""The leader in this process, with the real slack-bolt against the stand-in, a movable clock, and no cluster."""

import asyncio

from bot.diagnosis.library import Library
from bot.diagnosis.monitor import Monitor
from bot.sandbox.processes import until
from bot.sandbox.slack.workspace import APP_TOKEN, APPROVER, BOT_TOKEN, CHANNEL, SECOND_APPROVER
from bot.service.term import Term
from bot.settings.loading import Tokens
from bot.settings.schema import Settings
from bot.slack.api import SlackApi
from bot.store import audit, incidents, leadership, outbox
from bot.store.database import Database
from tests.support.clock import SkippingClock
from tests.support.scripted import FAULT, SCRIPTED, put_fault, see_everything


class Office:
    def __init__(self, folder, slack, /, start=None, clusters=("prod-eu",), **settings):
        defaults = {"approvers": [APPROVER, SECOND_APPROVER], "group_wait": "0s"}
        settings["slack"] = {"channel": CHANNEL, "api_url": slack.api_url, **settings.get("slack", {})}
        self.settings = Settings(**defaults | settings)
        self.clock = SkippingClock(start)
        self.database = Database(f"sqlite:///{folder}/bot.db", self.clock)
        self.api = SlackApi(self.settings.slack, Tokens(BOT_TOKEN, APP_TOKEN))
        library = Library([SCRIPTED])
        self.monitors = {
            name: Monitor(name, None, library, self.settings.tuning, self.clock) for name in clusters
        }
        self.state = self.monitors[clusters[0]].state
        self._slack = slack
        self._tasks = []

    async def open(self):
        await self.database.open()
        await leadership.try_to_lead(self.database)
        term = Term(self.database, self.api, self.settings, self.monitors)
        self.database.on_commit = lambda _: term.delivery.wake.set()
        self._tasks = [asyncio.create_task(term.run())]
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
        """Wait until the bot has nothing left to do at this moment."""
        calm = 0

        async def is_calm():
            nonlocal calm
            async with self.database.read() as tx:
                busy = await outbox.depth(tx) or any(
                    monitor.engine.busy for monitor in self.monitors.values()
                )
            calm = 0 if busy else calm + 1
            return calm > 3

        await until(is_calm, "the bot to be idle")

    async def incidents(self):
        async with self.database.read() as tx:
            return await incidents.headlines(tx)

    async def audit(self, *events):
        return [(e.event, e.actor) async for e in audit.entries(self.database) if e.event in events]
