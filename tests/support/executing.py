"""Runs plans through the real executor against the sandbox, with a journal that only remembers."""

import asyncio
from datetime import timedelta
from types import SimpleNamespace

from msgspec.structs import replace

from bot.clock import Clock
from bot.model.plans import Change, Plan, Step
from bot.model.pointers import value_at
from bot.model.refs import Resource, guess_plural, split_api_version
from bot.remediation.executor import Executor
from bot.remediation.undo import reverse_step

CONTAINER = "/spec/template/spec/containers/[name=web]"
MEMORY = f"{CONTAINER}/resources/limits/memory"


class HurriedClock(Clock):
    """A sleep moves the time on at once. `on_sleep` is what happens meanwhile."""

    def __init__(self):
        self._now, self.on_sleep = super().now(), None

    def now(self):
        return self._now

    async def sleep(self, seconds):
        self._now += timedelta(seconds=seconds)
        await (self.on_sleep() if self.on_sleep else asyncio.sleep(0))


class RememberingJournal:
    offer = SimpleNamespace(id="offer")

    def __init__(self):
        self.intents, self.outcomes = [], []
        self.refusal = None  # what `confirm` raises

    async def intent(self, record, step):
        self.intents.append(record)

    async def confirm(self):
        if self.refusal:
            raise self.refusal

    async def outcome(self, record, step, state, result, why=""):
        self.outcomes.append(SimpleNamespace(record=record, step=step, state=state, result=result, why=why))


class Executing:
    def __init__(self, client):
        self.client, self.journal, self.clock = client, RememberingJournal(), HurriedClock()

    @property
    def last(self):
        return self.journal.outcomes[-1]

    async def run(self, *steps):
        await Executor(self.client, self.journal, self.clock).run(0, plan_of(*steps))

    async def look_up(self, step):
        """As the next leader does, for the last intent."""
        executor = Executor(self.client, self.journal, self.clock)
        return await executor.look_up(self.journal.intents[-1], step, "a crash")

    def reversal(self):
        """The step that undoes the last one."""
        step, record = self.last.step, self.last.record
        if step.verb == "patch":
            after = [value_at(self.last.result, change.path) for change in step.changes]
            record = replace(record, saved=record.saved | {"after": after})
        return reverse_step(step, record)


def plan_of(*steps, title="Mend it"):
    return Plan("mend", title, steps[0].target, steps)


def step_on(obj, verb, **more):
    meta, kind = obj["metadata"], obj["kind"]
    resource = Resource(*split_api_version(obj["apiVersion"]), guess_plural(kind), kind, "namespace" in meta)
    target = resource.ref(meta["name"], meta.get("namespace", ""))
    return Step(verb, resource, target, meta.get("uid", ""), **more)


def patch_of(obj, values, **more):
    """Sets each path to its value."""
    changes = tuple(Change(path, value_at(obj, path), after) for path, after in values.items())
    return step_on(obj, "patch", changes=changes, **more)


def eviction_of(pod):
    return step_on(pod, "evict", irreversible="an eviction cannot be undone")


def workload(name, kind="Deployment", namespace="default", **container):
    """Without pods, so that only the API server has a say."""
    main = {"name": "web", "image": "web:1", "resources": {"limits": {"memory": "256Mi"}}, **container}
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [main]}}
    spec = {"replicas": 0, "selector": {"matchLabels": {"app": name}}, "template": template}
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": spec}
