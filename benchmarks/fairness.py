"""What a storm costs, and how long an unrelated fault waits for its button meanwhile."""

import asyncio
import json
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from benchmarks.replay import Replay, encode
from benchmarks.rig import cpu, say, service
from bot.clock import Clock
from bot.cluster.live.client import ApiError
from bot.sandbox.admin import stamp
from bot.sandbox.processes import free_port, until
from bot.store import incidents
from tests.support.channel import control, text_of
from tests.support.deploys import crashing, deployed
from tests.support.diagnosing import library
from tests.support.memory_api import MemoryApi
from tests.support.objects import namespace, node
from tests.support.storms import content_at, stuck_namespace

_WATCHED_SECONDS = 45


class StuckCluster(Replay):
    """Also answers for single objects, dry runs and the stuck namespaces' content."""

    def __init__(self, stuck):
        super().__init__(0)
        self.memory = MemoryApi(Clock(), library())
        self.items["namespaces"] = [
            encode(each) for each in (namespace("shop"), *map(stuck_namespace, range(stuck)))
        ]
        self.items["nodes"] = [encode(node("node-a"))]

    async def add(self, objects):
        self.memory.put(*objects)
        for obj in objects:
            await self.send(f"{obj['kind'].lower()}s", self.line("ADDED", obj))

    async def answer(self, request):
        try:
            if request.method != "GET":
                known = content_at(request.path)
                if known:
                    return web.json_response(known | {"metadata": known["metadata"] | {"finalizers": None}})
                body = await request.json()
                return web.json_response(
                    await self.memory.send(request.method, request.path, body, request.query)
                )
            if known := content_at(request.path) or self.memory.objects.get(request.path):
                return web.json_response(known)
        except ApiError as error:
            return web.json_response({"message": error.message}, status=error.status)
        return await self.get(request)


@asynccontextmanager
async def _served(cluster):
    app, port = web.Application(), free_port()
    app.add_routes([web.route("*", "/{path:.*}", cluster.answer)])
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    named = {
        "cluster": {"server": f"http://127.0.0.1:{port}"},
        "user": {"token": "none"},
        "context": {"cluster": "storm", "user": "storm"},
    }
    with tempfile.TemporaryDirectory() as name:
        kubeconfig = Path(name) / "kubeconfig"
        lists = {f"{key}s": [{"name": "storm", key: value}] for key, value in named.items()}
        kubeconfig.write_text(json.dumps({"current-context": "storm", **lists}))
        try:
            yield kubeconfig
        finally:
            await runner.cleanup()


async def _time_to_button(stuck):
    cluster, said_no_fix = StuckCluster(stuck), False
    async with _served(cluster) as kubeconfig, service(kubeconfig, group_wait="0s") as (_, slack):

        def has_button():
            nonlocal said_no_fix
            cards = [each for each in slack.workspace.messages if "web:2" in text_of(each)]
            said_no_fix |= any("No safe fix" in text_of(card) for card in cards)
            return any(control(card, "approve:roll-back-deployment") for card in cards)

        def ago(seconds):
            return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - seconds))

        started = time.monotonic()
        await cluster.add(deployed(crashing(ended=stamp(), started=ago(5)), at=ago(600)))
        await until(has_button, "the rollback's button", 600)
        return time.monotonic() - started, said_no_fix


async def _cpu_seconds(stuck):
    """Until every namespace is in an incident, and in all after a further while. A bot that lags is not cheaper."""
    async with _served(StuckCluster(stuck)) as kubeconfig, service(kubeconfig) as (bot, _):

        async def all_reported():
            await asyncio.sleep(2)
            async with bot._database() as database, database.read() as tx:
                still_open = await incidents.still_open(tx, "bench")
            symptoms = (symptom for incident in still_open for symptom in incident.tree.symptoms)
            return sum(each.finding.code == "namespace-stuck" for each in symptoms) == stuck

        await until(all_reported, "every stuck namespace to be in an incident", 600)
        reported = cpu(bot.process)
        await asyncio.sleep(_WATCHED_SECONDS)
        return reported, cpu(bot.process)


async def fairness(options):
    for stuck in (0, 400):
        seconds, said_no_fix = await _time_to_button(stuck)
        remark = ', and "No safe fix" meanwhile' * said_no_fix
        say(f"A rollback's button beside {stuck} stuck namespaces", f"{seconds:.1f} s{remark}")
    used = {}
    for stuck in (1000, 3000):
        reported, used[stuck] = await _cpu_seconds(stuck)
        say(
            f"  {stuck:,} stuck namespaces",
            f"{reported:.1f} s CPU until all are reported, {used[stuck]:.1f} s after {_WATCHED_SECONDS} s more",
        )
    say("  three times the namespaces", f"{used[3000] / used[1000]:.1f} times the CPU")
