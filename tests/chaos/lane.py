"""One install of the bot with its own Slack, database and proxy, on which faults are tried one after another."""

import asyncio
import json
import time
from contextlib import suppress

from bot.sandbox.processes import until
from bot.sandbox.slack.workspace import APPROVER
from tests.support.channel import Channel, control, text_of
from tests.support.forked import ForkedBot
from tests.support.widgets import broken_widget

PATIENCE = 120


class Lane:
    def __init__(self, number, folder, stage, slack, proxy, postgres=None, database=None):
        self.stage, self.slack, self.proxy, self.postgres = stage, slack, proxy, postgres
        self.channel = Channel(slack)
        self.namespace = f"lane-{number}"
        self.widgets = []
        self.clicks = {}  # by widget
        self.failovers = []
        self.database = database or f"sqlite:///{folder}/bot.db"
        settings = {
            "hold": "0.3s",
            "group_wait": "0s",
            # Every lane's watches are renewed through proxies in this one process, which a shorter time overloads.
            "watch_timeout": "20s",
            "database": self.database,
            "playbooks": [str(folder.parent / "playbooks")],
            "limits": {"cards_per_minute": 1000, "fixes_per_hour": 10000},
            "ignore": [{"namespaces": [f"lane-[!{number}]"]}],
        }
        self.bots = []
        for replica in range(2 if postgres else 1):
            (folder / str(replica)).mkdir(parents=True)
            self.bots.append(ForkedBot(folder / str(replica), proxy.kubeconfig, slack.api_url, **settings))

    async def start(self):
        await self.stage.namespace(self.namespace)
        for bot in self.bots:
            await bot.start()
            await bot.ready()

    async def stop(self):
        for bot in self.bots:
            await bot.kill()

    async def leader(self, other_than=None):
        async def look():
            for bot in self.bots:
                text = "" if bot is other_than else (await bot.get("/readyz"))[1]
                if text and json.loads(text)["slack_connected"]:
                    return bot
            return None

        return await until(look, "a leader that is connected to Slack", PATIENCE)

    async def replace(self, bot):
        """Wait for the standby to take over from a leader that has just died or frozen."""
        started = time.monotonic()
        await self.leader(other_than=bot)
        self.failovers.append(time.monotonic() - started)

    async def insist(self, request):
        async def attempt():
            with suppress(Exception):  # another lane may be restarting the API server
                await request()
                return True

        await until(attempt, "the API server", PATIENCE)

    async def break_widget(self):
        widget = broken_widget(f"w{len(self.widgets):04}", self.namespace)
        await self.insist(lambda: self.stage.admin.ensure(widget))
        self.widgets.append(widget["metadata"]["name"])
        return self.widgets[-1]

    async def card(self, name):
        return await self.channel.card(name, button="approve", seconds=PATIENCE)

    async def click(self, name, button="approve"):
        """Like a person's, it may be lost."""
        card = next((each for each in self.channel.cards(name) if control(each, button)), None)
        if card and self.slack.sockets:
            self.clicks[name] = self.clicks.get(name, 0) + (button == "approve")
            with suppress(TimeoutError):
                await self.slack.click(card, control(card, button), APPROVER)

    async def click_until(self, name, happened, button="approve"):
        deadline = time.monotonic() + PATIENCE
        while not happened():
            assert time.monotonic() < deadline, (
                f"{self.namespace}/{name}: {[text_of(c) for c in self.channel.cards(name)]}"
            )
            await self.click(name, button)
            with suppress(TimeoutError):
                await until(happened, "an effect", 2.5)
            await asyncio.sleep(0)

    def is_over(self, name):
        return any("✅" in card["text"] for card in self.channel.cards(name))

    async def see_through(self, name):
        """Approve whatever the card offers until the incident is over."""
        await self.click_until(name, lambda: self.is_over(name))
