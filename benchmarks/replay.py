"""Serves generated objects as an API server would, for sizes and rates that the real one cannot reach here.

Runs as a process of its own: `python -m benchmarks.replay PORT PODS`.
"""

import asyncio
import itertools
import random
import sys
import time
from collections import defaultdict, deque
from contextlib import suppress

import msgspec
from aiohttp import web

from benchmarks import objects
from bot.model.kinds import KNOWN
from tests.support.storms import content_at, stuck_namespace

encode = msgspec.json.encode
_UNREADY_AT_ONCE = 100
_EVENTS_KEPT = 2000


class Replay:
    def __init__(self, pods):
        self.pods, self.nodes = pods, pods // objects.PODS_PER_NODE
        self.items = {
            plural: [encode(make(n)) for n in range(count)]
            for plural, (count, make) in objects.collections(pods).items()
        }
        self.watches = defaultdict(set)
        self.version = itertools.count(2)
        self.random = random.Random(1)
        self.generations, self.pulls = defaultdict(int), defaultdict(int)
        self.unready, self.events, self.prepared = deque(), deque(), deque()
        self.churning = None
        self.stuck = None

    def line(self, change, obj):
        obj["metadata"]["resourceVersion"] = str(next(self.version))
        return b'{"type":"%s","object":%s}\n' % (change.encode(), encode(obj))

    def pod(self, number, state=None):
        return objects.pod(number, self.nodes, state, self.generations.get(number, 0))

    def healthy_pod(self):
        """From the first half; the second is kept for the faults that are timed."""
        while objects.is_unhealthy(
            (number := self.random.randrange(self.pods // 2)) // objects.PODS_PER_WORKLOAD
        ):
            pass
        return number

    def update(self):
        """Every update changes what the bot caches: a pod loses its readiness, or regains it."""
        if len(self.unready) >= _UNREADY_AT_ONCE:
            return self.line("MODIFIED", self.pod(self.unready.popleft(), "ready"))
        self.unready.append(self.healthy_pod())
        return self.line("MODIFIED", self.pod(self.unready[-1], "unready"))

    def replacement(self):
        number = self.healthy_pod()
        gone = self.line("DELETED", self.pod(number))
        self.generations[number] += 1
        self.unready.append(number)
        return gone + self.line("ADDED", self.pod(number, "unready"))

    def event(self):
        self.events.append(objects.event(self.healthy_pod(), next(self.version)))
        expired = self.line("DELETED", self.events.popleft()) if len(self.events) > _EVENTS_KEPT else b""
        return self.line("ADDED", self.events[-1]) + expired

    async def send(self, plural, data):
        while not self.watches[plural]:
            await asyncio.sleep(0.005)
        for response in list(self.watches[plural]):
            with suppress(ConnectionError):
                await response.write(data)

    async def control(self, request):
        order = await request.json()
        # Making an update can cost more than the bot's handling of it, so a burst is made beforehand.
        for _ in range(0, order.get("prepare", 0), 50):
            self.prepared.append(b"".join(self.update() for _ in range(50)))
            await asyncio.sleep(0)
        while order.get("burst") and self.prepared:
            await self.send("pods", self.prepared.popleft())
            await asyncio.sleep(0)  # or watches that are due to end would time out
        for workload in order.get("crash", ()):
            await self.send(
                "pods", self.line("MODIFIED", self.pod(workload * objects.PODS_PER_WORKLOAD, "crashing"))
            )
        for number in order.get("unpullable", ()):
            self.pulls[number] += 1
            await self.send(
                "pods",
                self.line("MODIFIED", objects.unpullable(self.pod(number, "unready"), self.pulls[number])),
            )
        if order.get("stuck"):
            self.stuck = stuck_namespace(0)
            self.items["namespaces"].append(encode(self.stuck))
            await self.send("namespaces", self.line("ADDED", self.stuck))
        if "rate" in order:
            if self.churning:
                self.churning.cancel()
            self.churning = order["rate"] and asyncio.create_task(self.churn(order["rate"]))
        return web.json_response({"at": time.time()})

    async def churn(self, rate):
        """Each second: `rate` pod updates, and a tenth as many replaced pods and new events."""
        started = time.monotonic()
        for tick in itertools.count(1):
            await self.send("pods", b"".join([*(self.update() for _ in range(10)), self.replacement()]))
            await self.send("events", self.event())
            await asyncio.sleep(max(0, started + tick * 10 / rate - time.monotonic()))

    async def remove_finalizer(self, request):
        if "dryRun" not in request.query:
            self.items["namespaces"].pop()
            await self.send("namespaces", self.line("DELETED", self.stuck))
        held = content_at(request.path)
        return web.json_response(held | {"metadata": held["metadata"] | {"finalizers": None}})

    async def get(self, request):
        if self.stuck and (content := content_at(request.path)):
            return web.json_response(content)
        parts = request.path.strip("/").split("/")
        if parts[-1] == "log":
            return web.Response(
                text="".join(
                    f"{objects.stamp()} request {n} failed: upstream timed out\n" for n in range(200)
                )
            )
        if len(parts) <= (3 if parts[0] == "apis" else 2):
            return self.discovery(parts)
        if "watch" in request.query:
            return await self.watch(request, parts[-1])
        items = self.items.get(parts[-1], []) if "namespaces" not in parts[:-1] else []
        first = int(request.query.get("continue", 0))
        last = first + int(request.query.get("limit", len(items)))
        metadata = encode({"resourceVersion": "1", "continue": str(last) if last < len(items) else ""})
        body = b'{"kind":"List","apiVersion":"v1","metadata":%s,"items":[%s]}' % (
            metadata,
            b",".join(items[first:last]),
        )
        return web.Response(body=body, content_type="application/json")

    def discovery(self, parts):
        if len(parts) == 1:
            return web.json_response(
                {"versions": ["v1"]} if parts == ["api"] else {"groups": [], "major": "1", "minor": "34"}
            )
        api_version = "/".join(parts[1:])
        served = [
            kind.resource
            for kind in KNOWN.values()
            if kind.resource.api_version == api_version and "openshift" not in api_version
        ]
        resources = [
            {
                "name": r.plural,
                "singularName": r.kind.lower(),
                "kind": r.kind,
                "namespaced": r.namespaced,
                "verbs": ["list", "watch", "patch"],
            }
            for r in served
        ]
        return web.json_response(
            {"groupVersion": api_version, "resources": resources}, status=200 if served else 404
        )

    async def watch(self, request, plural):
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        await response.prepare(request)
        self.watches[plural].add(response)
        try:
            await asyncio.sleep(float(request.query.get("timeoutSeconds", 3600)))
        finally:
            self.watches[plural].discard(response)
        return response


if __name__ == "__main__":
    replay, app = Replay(int(sys.argv[2])), web.Application()
    app.add_routes([web.post("/control", replay.control), web.get("/{path:.*}", replay.get)])
    app.add_routes([web.patch("/{path:.*}", replay.remove_finalizer)])
    web.run_app(
        app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None, print=None, handler_cancellation=True
    )
