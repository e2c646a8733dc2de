"""One story's share of the cluster, the channel and the audit log: a namespace, and the incident in it."""

import asyncio
import json
from datetime import datetime, timedelta

from bot.sandbox.admin import manifest
from bot.sandbox.processes import until
from bot.sandbox.slack.workspace import APPROVER
from tests.node.workloads import Workload, is_ready, restarts
from tests.support.channel import control, incident_of, text_of

VERDICTS = ("verified", "ineffective", "unverified")
CALM = timedelta(minutes=2)
STORIES = {}


def story(function=None, /, **variants):
    """Registers `async def (scene)`. With variants, it is told once for each, and gets that variant's value."""

    def register(function):
        name = function.__name__.replace("_", "-")
        for variant, value in variants.items():
            STORIES[f"{name}-{variant.replace('_', '-')}"] = lambda scene, value=value: function(scene, value)
        if not variants:
            STORIES[name] = function
        return function

    return register(function) if function else register


def time_of(entry):
    return datetime.fromisoformat(entry["time"])


class Scene:
    def __init__(self, namespace, stage, channel, audit_log):
        self.namespace, self.stage, self.admin, self.channel = namespace, stage, stage.admin, channel
        self.card = None
        self._audit_log = audit_log

    async def workload(self, main, kind="Deployment", **spec):
        return await Workload.create(self.admin, kind, self.namespace, main, **spec)

    async def create(self, kind, name, **body):
        return await self.admin.create(manifest(kind, name, self.namespace, **body))

    def cards(self):
        return self.channel.cards(f" {self.namespace}/")

    async def until(self, look, what, seconds=120):
        return await until(look, what, seconds, every=1)

    async def card_with(self, button, seconds=480):
        def look():
            return next((card for card in self.cards() if control(card, button)), None)

        self.card = await self.until(look, f"a card with the button {button}", seconds)

    async def ask_for_card(self):
        """An incident that only informs gets its card on request."""

        async def listed():
            command = self.channel.slack.command(f"incidents ns/{self.namespace}", APPROVER)
            reply = await self.channel.reply_to(command, APPROVER)
            return control(reply, "show") and reply

        await self.channel.click(await self.until(listed, "an incident to be listed"), "show")

    async def shows(self, words):
        await self.until(lambda: words in text_of(self.card), f"the card to say {words!r}")

    async def approve(self, fix):
        """Returns once the plan has run, and the bot has begun to check. No fix given means the card's first."""
        await self.card_with(f"approve:{fix}")
        await self.channel.click(self.card, f"approve:{fix}")
        assert (await self.event("verifying", "refused", "declined", "failed"))["event"] == "verifying"

    def everything_said(self):
        return json.dumps([self.channel.workspace.messages, self._audit_log])

    def entries(self, *events):
        incident = self.card and incident_of(self.card)
        own = (entry for entry in self._audit_log if incident and entry["incident"] == incident)
        return [entry for entry in own if not events or entry["event"] in events]

    async def event(self, *events, seconds=180):
        return (await self.until(lambda: self.entries(*events), f"an audit event of {events}", seconds))[0]

    async def verdict(self):
        return (await self.event(*VERDICTS, seconds=600))["event"]

    async def assert_fixed(self):
        """The bot says so, in the audit log and on the card, and not before the calm minutes have passed."""
        assert await self.verdict() == "verified"
        wanted = ("approved", "step-started", "step-finished", "verifying", "verified")
        assert tuple(dict.fromkeys(entry["event"] for entry in self.entries(*wanted))) == wanted
        assert time_of(self.entries("verified")[0]) - time_of(self.entries("step-finished")[-1]) >= CALM
        await self.shows("✅ Fixed")

    async def assert_truly_fixed(self, workload):
        assert await self.verdict() == "verified"
        assert await workload.serving(), "the workload does not serve"
        assert not await workload.killed_by_probe()
        await self.assert_fixed()

    async def assert_holding(self, workload):
        assert (await self.event("holding", *VERDICTS, seconds=240))["event"] == "holding"
        assert await workload.serving(), "the workload does not serve"
        await self.shows("Holding so far")

    async def undo(self, workload, template=None):
        """`template` is what must come back, if not the workload's first."""
        template = template or workload.created["spec"]["template"]
        assert await workload.template() != template
        await self.channel.click(self.card, "undo")
        await self.event("undone")
        assert await workload.template() == template
        await self.shows("Undone")

    async def undo_brings_back_the_kills(self, workload):
        """Which also shows that it was the fix that ended them."""
        await self.undo(workload)

        async def restarted():
            return any(map(restarts, await workload.current_pods())) and await workload.killed_by_probe()

        await self.until(restarted, "the probe to kill again")

    async def assert_never(self, look, what, seconds):
        for _ in range(seconds):
            assert not look(), what
            await asyncio.sleep(1)

    async def account(self):
        """What the kubelet did and what the bot said, for reading a failure."""
        lines = [f"card: {text_of(card)}\nthread: {self.channel.thread(card)}" for card in self.cards()]
        lines += [f"audit: {e['time']} {e['event']} {e['detail'].get('reason', '')}" for e in self.entries()]
        for pod in await self.admin.all("Pod", self.namespace):
            lines.append(f"pod: {pod['metadata']['name']} ready={is_ready(pod)} restarts={restarts(pod)}")
        for event in await self.admin.all(
            "Event", self.namespace, fieldSelector="reason!=Pulled,reason!=Created"
        ):
            when = f"{event['firstTimestamp']} to {event['lastTimestamp']} ×{event.get('count')}"
            lines.append(f"event: {when} {event['involvedObject']['name']} {event['message']}")
        return "\n".join(lines)
