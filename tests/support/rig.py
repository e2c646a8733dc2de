"""Drives a fix through its whole life with the product's own times: real playbooks, a movable clock, no control plane."""

import json

from bot.diagnosis.declarative.compiler import compile_file
from bot.diagnosis.library import Library
from bot.sandbox.slack.workspace import APPROVER
from bot.store import audit
from tests.support.channel import text_of
from tests.support.clock import StoppedClock
from tests.support.diagnosing import library
from tests.support.memory_api import MemoryApi
from tests.support.objects import NOW, namespace, node
from tests.support.scripted import SCRIPTED


class Rig:
    def __init__(self, start_leader, channel, folder):
        self.channel = channel
        self.clock = StoppedClock(NOW)
        self.leader = None
        self._start_leader = start_leader
        self._folder = folder
        self._settings = {}
        self._prepare()

    def load(self, users_playbook):
        """Before anything is staged."""
        path = self._folder / "playbook.yaml"
        path.write_text(json.dumps(users_playbook))
        self._prepare(*compile_file(path))

    def _prepare(self, *playbooks):
        self.library = Library([*library().playbooks.values(), SCRIPTED, *playbooks])
        self.api = MemoryApi(self.clock, self.library)
        self.api.put(namespace("shop"), node("node-a"))

    async def start(self, *, idle=True, **settings):
        self._settings |= settings
        self.channel.workspace.enforce_rates = False
        self.leader = await self._start_leader(
            api=self.api, library=self.library, **{"fixes": "all"} | self._settings
        )
        if idle:
            await self.leader.idle()

    async def restart(self, **downtime):
        await self.leader.close()
        self.clock.skip(**downtime)
        await self.start()

    async def wait(self, **duration):
        """What has just been staged is seen first, and then the time passes."""
        await self.leader.idle()
        await self.leader.skip(seconds=6)
        await self.leader.skip(**duration)

    async def press(self, card, action, user=APPROVER):
        await self.channel.click(card, action, user)
        await self.leader.idle()

    async def approve(self, *words, fix=""):
        await self.leader.idle()
        card = await self.channel.card(*words, button=f"approve:{fix}", seconds=5)
        await self.press(card, f"approve:{fix}")
        return card

    async def events(self, *names):
        """The audit entries of these events, as they would be exported."""
        return [each.as_json() async for each in audit.entries(self.leader.database) if each.event in names]

    async def verdicts(self):
        return [
            entry["event"] for entry in await self.events("holding", "verified", "ineffective", "unverified")
        ]


def headline(card):
    return text_of({"blocks": card["blocks"][:1]}).strip()
