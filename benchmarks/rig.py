"""Starts the servers and the contenders, and reads what the kernel says each has used."""

import asyncio
import compileall
import json
import os
import re
import shutil
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp

from benchmarks import objects
from benchmarks.integrations import everything_on
from bot.sandbox.admin import Admin, manifest
from bot.sandbox.cluster import sandbox_cluster
from bot.sandbox.processes import free_port, kill, spawn, until
from bot.sandbox.slack.server import SlackServer
from tests.support.bot import RunningBot, run

HERE = Path(__file__).parent
FIRST_RELEASE = "8f8696d"


def say(label, text):
    print(f"{label:58} {text}", flush=True)


def cpu(process):
    """User and system seconds of the whole process, since it started."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def memory(process, which="VmHWM"):
    return int(re.search(rf"{which}:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def p99(samples):
    return sorted(samples)[-(-len(samples) * 99 // 100) - 1]


@asynccontextmanager
async def real_cluster(pods):
    """Without controllers, so that the objects stay as they were written."""
    async with sandbox_cluster(controllers=False) as plane:
        admin, slots, uids = Admin(plane.client), asyncio.Semaphore(8), {}

        async def seed(obj):
            async with slots:
                meta = obj["metadata"]
                claimed = meta.pop("uid")
                del meta["resourceVersion"], meta["managedFields"]
                # The server adds a managedFields entry for each variable, which would double a pod's size.
                for holder in (obj, obj.get("spec", {}).get("template", {})):
                    if containers := holder.get("spec", {}).get("containers"):
                        fewer = [
                            {**each, "env": each["env"][: len(each["env"]) * 2 // 5]} for each in containers
                        ]
                        holder["spec"] = {**holder["spec"], "containers": fewer}
                for reference in (*meta.get("ownerReferences", ()), obj.get("involvedObject", {})):
                    reference["uid"] = uids.get(reference.get("uid"), "")
                if obj["kind"] != "Event":
                    obj.pop("involvedObject", None)
                uids[claimed] = (await admin.create(obj))["metadata"]["uid"]
                if obj["kind"] == "Namespace":
                    await admin.create(manifest("ServiceAccount", "default", meta["name"]))
                elif obj["kind"] in ("Pod", "Deployment", "ReplicaSet"):
                    await admin.set_status(obj, **obj["status"])

        for count, make in objects.collections(pods).values():
            await asyncio.gather(*(seed(make(number)) for number in range(count)))
        yield plane


@asynccontextmanager
async def replay_server(pods):
    """Yields a kubeconfig, and a function that gives the server an order."""
    with tempfile.TemporaryDirectory() as name:
        port, kubeconfig = free_port(), Path(name) / "kubeconfig"
        url = f"http://127.0.0.1:{port}"
        named = {
            "cluster": {"server": url},
            "user": {"token": "none"},
            "context": {"cluster": "replay", "user": "replay"},
        }
        kubeconfig.write_text(
            json.dumps(
                {
                    "current-context": "replay",
                    **{f"{k}s": [{"name": "replay", k: v}] for k, v in named.items()},
                }
            )
        )
        server = await spawn(sys.executable, "-m", "benchmarks.replay", port, pods, log=Path(name) / "log")
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=900)) as session:

            async def order(**what):
                try:
                    async with session.post(f"{url}/control", json=what) as answer:
                        return (await answer.json())["at"]
                except aiohttp.ClientConnectorError:
                    assert server.returncode is None, (Path(name) / "log").read_text()
                    return None

            try:
                await until(order, "the replay server", 600)
                yield kubeconfig, order
            finally:
                await kill(server)


@asynccontextmanager
async def running(folder, kubeconfig, **settings):
    slack = SlackServer()
    await slack.start()
    bot = RunningBot(folder, kubeconfig, slack.api_url, **settings)
    try:
        await bot.start()
        yield bot, slack
        assert "Traceback" not in bot.output(), bot.output()[-3000:]
    finally:
        await bot.kill()
        await slack.stop()


@asynccontextmanager
async def service(kubeconfig, *, wait=True, **settings):
    """The real service with every playbook and integration and its default holds, against the Slack stand-in."""
    with tempfile.TemporaryDirectory() as name:
        async with (
            everything_on(Path(name), kubeconfig) as integrations,
            running(Path(name), kubeconfig, **integrations | settings) as (bot, slack),
        ):
            if wait:
                await ready(bot)
            yield bot, slack


@asynccontextmanager
async def first_release(kubeconfig):
    """Release 0.1.0 from Git's history, which has no integrations. It shows what this machine does to a share."""
    with tempfile.TemporaryDirectory() as name:
        archive = Path(name) / "source.tar"
        ran = await run(
            "git", "archive", "--output", archive, FIRST_RELEASE, "bot", "playbooks", cwd=HERE.parent
        )
        assert ran.status == 0, ran.err
        shutil.unpack_archive(archive, name, filter="data")
        compileall.compile_dir(name, quiet=1)
        # It starts in that folder, so imports from it.
        async with running(Path(name), kubeconfig) as (bot, _):
            await ready(bot)
            yield bot


async def ready(bot):
    while (await bot.get("/readyz"))[0] != 200:
        assert bot.process.returncode is None, bot.output()
        await asyncio.sleep(0.25)


async def metric(bot, name, kind=""):
    lines = re.findall(
        rf"^svcat_{name}{{.*{kind and f'kind=.{kind}.'}.*}} (\S+)$",
        (await bot.get("/metrics"))[1],
        re.MULTILINE,
    )
    return sum(map(float, lines))


@asynccontextmanager
async def rival(kubeconfig, name):
    """Yields the process, and a function that waits until it has printed something."""
    kopf = ("-m", "kopf", "run", "--standalone", "--all-namespaces", "--quiet", HERE / "kopf_operator.py")
    with tempfile.TemporaryDirectory() as folder:
        log, environment = Path(folder) / "log", {"KUBECONFIG": str(kubeconfig), "HOME": folder}
        process = await spawn(
            sys.executable, *(kopf if name == "kopf" else [HERE / "byte_reader.py"]), log=log, env=environment
        )

        def has_printed(words):
            assert process.returncode is None, log.read_text()[-3000:]
            return f"{words}\n" in log.read_text()

        try:
            yield process, lambda words: until(lambda: has_printed(words), f"{name} to print {words}", 600)
        finally:
            await kill(process)
