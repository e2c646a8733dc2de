"""Drives a fix through its whole life with the product's own times: real playbooks, a movable clock, no control plane."""

import json

from bot.diagnosis.library import Library
from bot.sandbox.slack.workspace import APPROVER
from bot.store import audit
from playbooks.declarative.compiler import compile_file
from tests.support.channel import text_of
from tests.support.clock import StoppedClock
from tests.support.diagnosing import library
from tests.support.memory_api import MemoryApi
from tests.support.objects import NOW, namespace, node
from tests.support.scripted import SCRIPTED


class Rig:
    def __init__(self, open_office, channel, folder):
        self.channel = channel
        self.clock = StoppedClock(NOW)
        self.office = None
        self._open_office = open_office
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

    async def start(self, **settings):
        self._settings |= settings
        self.channel.workspace.enforce_rates = False
        self.office = await self._open_office(
            api=self.api, library=self.library, fixes="all", **self._settings
        )
        await self.office.idle()

    async def restart(self, **downtime):
        await self.office.close()
        self.clock.skip(**downtime)
        await self.start()

    async def wait(self, **duration):
        """What has just been staged is seen first, and then the time passes."""
        await self.office.idle()
        await self.office.skip(seconds=6)
        await self.office.skip(**duration)

    async def press(self, card, action, user=APPROVER):
        await self.channel.click(card, action, user)
        await self.office.idle()

    async def approve(self, *words, fix=""):
        await self.office.idle()
        card = await self.channel.card(*words, button=f"approve:{fix}", seconds=5)
        await self.press(card, f"approve:{fix}")
        return card

    async def events(self, *names):
        """The audit entries of these events, as they would be exported."""
        return [each.as_json() async for each in audit.entries(self.office.database) if each.event in names]

    async def verdicts(self):
        return [
            entry["event"] for entry in await self.events("holding", "verified", "ineffective", "unverified")
        ]


def headline(card):
    return text_of({"blocks": card["blocks"][:1]}).strip()
