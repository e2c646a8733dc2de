"""A leader whose Slack has gone down, since no page may depend on it."""

from bot.incidents import handling
from bot.store import incidents
from tests.support.clock import StoppedClock
from tests.support.objects import NOW


class Paging:
    def __init__(self, start_leader, slack, pagerduty):
        self._start_leader, self._slack = start_leader, slack
        self.clock = StoppedClock(NOW)
        self.leader = None
        self.faults = {}
        pagerduty.now = lambda: self.clock.now().timestamp()

    async def start(self, *notifiers, **settings):
        """Called again, it is a restart."""
        if self.leader:
            await self.leader.close()
        self._slack.down = False
        settings = {"group_wait": "10s", "hold": "5s", "remind_after": "0s", **settings}
        self.leader = await self._start_leader(clock=self.clock, notifiers=list(notifiers), **settings)
        self._slack.down = True
        for (name, namespace), spec in self.faults.items():
            self.leader.fault(name, namespace, **spec)
        await self.leader.rest()

    def fault(self, name, namespace="shop", **spec):
        self.faults[name, namespace] = spec = {"severity": "critical", **spec}
        self.leader.fault(name, namespace, **spec)

    def mend(self, name, namespace="shop"):
        if self.faults.pop((name, namespace), None):
            self.leader.mend(name, namespace)

    async def wait(self, *steps):
        """By default, long enough for group_wait or a clear time, and for the card's head start."""
        await self.leader.rest()
        for seconds in steps or (11, 3):
            self.clock.skip(seconds=seconds)
            await self.leader.rest()

    async def open_incidents(self):
        async with self.leader.database.read() as tx:
            return await incidents.still_open(tx)

    async def handle(self, name, how, *arguments):
        (incident,) = (each for each in await self.open_incidents() if each.tree.root.subject.name == name)
        async with self.leader.database.write() as tx:
            await getattr(handling, how)(tx, incident, "U1", *arguments)
        await self.wait(3)
