"""Each part prints its own figures. `make bench ARGS="--only rates latency"` runs some."""

import argparse
import asyncio
import compileall
import os
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import yaml

from benchmarks import objects
from benchmarks.click import click
from benchmarks.fairness import fairness
from benchmarks.fault_to_card import fault_to_card
from benchmarks.rig import (
    cpu,
    first_release,
    memory,
    metric,
    p99,
    ready,
    real_cluster,
    replay_server,
    rival,
    say,
    service,
)
from benchmarks.updates import compare_sizes, kopf_burst
from bot.sandbox.processes import until
from bot.sandbox.slack.workspace import APPROVER
from tests.support.bot import run, svcat_bot

SMALL = 10_000


async def start_up(kubeconfig, contender):
    """CPU seconds and peak MiB."""
    if contender == "svcat-bot":
        async with service(kubeconfig) as (bot, _):
            return cpu(bot.process), memory(bot.process)
    if contender == "release 0.1.0":
        async with first_release(kubeconfig) as bot:
            return cpu(bot.process), memory(bot.process)
    async with rival(kubeconfig, contender) as (process, prints):
        await prints(f"seen {SMALL}" if contender == "kopf" else "done")
        return cpu(process), memory(process)


async def compare_start_ups(kubeconfig, runs):
    samples, medians = {"bytes": [], "kopf": [], "release 0.1.0": [], "svcat-bot": []}, {}
    for _ in range(runs):  # in turns, since a shared machine's speed drifts
        for contender, taken in samples.items():
            taken.append(await start_up(kubeconfig, contender))
    for contender, taken in samples.items():
        seconds, peaks = zip(*taken, strict=True)
        medians[contender] = median(seconds), median(peaks)
        say(
            f"  {contender}, start-up",
            f"{median(seconds):.2f} s CPU ({min(seconds):.2f} to {max(seconds):.2f}), {median(peaks):.0f} MiB",
        )
    for contender in ("release 0.1.0", "svcat-bot"):
        shares = [ours / theirs for ours, theirs in zip(medians[contender], medians["kopf"], strict=True)]
        say(f"  {contender}, share of kopf's", "{:.1%} of the CPU, {:.1%} of the memory".format(*shares))


async def real(options):
    async with real_cluster(SMALL) as plane:
        page = await plane.client.read("/api/v1/pods", query={"limit": 500})
        say("Real API server: size of a pod", f"{len(page) / 500 / 1000:.1f} KB")
        await compare_start_ups(plane.bot_kubeconfig, options.runs)
        async with service(plane.bot_kubeconfig) as (bot, _):
            await asyncio.sleep(45)  # the first cards go out
            lists, before = await metric(bot, "lists"), cpu(bot.process)
            await asyncio.sleep(options.quiet_seconds)
            share = (cpu(bot.process) - before) / options.quiet_seconds
            say(
                f"  quiet for {options.quiet_seconds} s",
                f"{share:.2%} of a core, {await metric(bot, 'lists') - lists:.0f} lists",
            )
            await plane.stop_api_server()
            await plane.start_api_server()

            async def has_relisted():
                await asyncio.sleep(1)
                return await metric(bot, "lists", "Pod") > 1 and await metric(bot, "kind_visible", "Pod")

            await until(has_relisted, "a relist", 300)
            await asyncio.sleep(20)
            say("  peak through a relist", f"{memory(bot.process):.0f} MiB")


async def rates(options):
    async with replay_server(SMALL) as small, replay_server(options.large) as large:
        say(f"Replay, {SMALL:,} pods: kopf", f"{await kopf_burst(*small, SMALL):,.0f} updates per CPU second")
        await compare_sizes({SMALL: small, options.large: large}, options.rounds)
        await acknowledgements(*large)


async def acknowledgements(kubeconfig, order):
    async def keep_asking(slack):
        button = {"type": "button", "action_id": "details", "value": "none"}
        await until(lambda: slack.sockets, "the bot to connect")
        while True:
            for deed in (
                lambda: slack.command("status", APPROVER),
                lambda: slack.click(None, button, APPROVER),
            ):
                await deed()
                await asyncio.sleep(0.05)

    async with service(kubeconfig, wait=False, group_wait="2s") as (bot, slack):
        asking = asyncio.create_task(keep_asking(slack))
        for phase in ("the sync", "a storm of 1,000 incidents"):
            if phase == "the sync":
                await ready(bot)
            else:
                await order(crash=list(range(20_000, 21_000)), rate=1000)
                await asyncio.sleep(45)
            say(
                f"  acknowledgement during {phase}",
                f"p99 {p99(slack.ack_times) * 1000:.0f} ms of {len(slack.ack_times)}",
            )
            slack.ack_times.clear()
        assert not asking.done(), asking.exception()
        asking.cancel()


async def latency(options):
    """A container with nine restarts has served its hold, so its card is due one group wait after its event."""
    workloads = [number for number in range(1000, 1110) if not objects.is_unhealthy(number)][:100]
    # Slack takes one post a second in a channel, so the timed cards are spread over several.
    routes = [
        {"names": [f"app-0{n // 100}?{n % 10}" for n in (1000 + k, 1100 + k)], "channel": f"C{k}"}
        for k in range(10)
    ]
    settings = {"group_wait": "1s", "routes": routes, "limits": {"cards_per_minute": 1000}}
    async with (
        replay_server(SMALL) as (kubeconfig, order),
        service(kubeconfig, wait=False, **settings) as (bot, slack),
    ):
        slack.workspace.channels |= {f"C{k}": f"timed-{k}" for k in range(10)}
        await ready(bot)
        await order(rate=1000)
        await asyncio.sleep(25)
        due, before, started = {}, cpu(bot.process), time.monotonic()
        for workload in workloads:
            due[f"app-{workload:05}"] = time.time() + 1
            await order(crash=[workload])
            await asyncio.sleep(0.3)
        share = (cpu(bot.process) - before) / (time.monotonic() - started)

        def posted_at(name):
            return next((float(m["ts"]) for m in slack.workspace.messages if name in m["text"]), None)

        await asyncio.sleep(5)
        await until(lambda: all(map(posted_at, due)), "every card", 120)
        delays = [posted_at(name) - at for name, at in due.items()]
        say(
            "Due to posted, under 1,000 updates a second",
            f"median {median(delays) * 1000:.0f} ms, p99 {p99(delays) * 1000:.0f} ms, {share:.0%} of a core",
        )


async def storms(options):
    """A look at all failing pods together must not be repeated whenever one of them changes."""
    workloads = range(1000, 2000)
    pods = [workload * objects.PODS_PER_WORKLOAD for workload in workloads]
    for label, fault, failing in (("crash", "crash", workloads), ("cannot pull", "unpullable", pods)):
        async with replay_server(SMALL) as (kubeconfig, order), service(kubeconfig) as (bot, _):
            before = cpu(bot.process)
            await order(**{fault: list(failing)})
            await asyncio.sleep(options.storm_seconds)
            say(f"1,000 workloads {label}: onset", f"{cpu(bot.process) - before:.1f} s CPU")
            before, started = cpu(bot.process), time.monotonic()
            for each in failing[:150]:
                await order(**{fault: [each]})
                await asyncio.sleep(0.1)
            share = (cpu(bot.process) - before) / (time.monotonic() - started)
            say(
                "  while ten of them change a second",
                f"{share:.0%} of a core, peak {memory(bot.process):.0f} MiB",
            )


async def churn(options):
    async with replay_server(SMALL) as (kubeconfig, order), service(kubeconfig) as (bot, _):
        await order(rate=200)
        samples = []
        for _ in range(10):
            await asyncio.sleep(options.churn_minutes * 6)
            samples.append(f"{memory(bot.process, 'VmRSS'):.0f}")
        events = await metric(bot, "watch_events")
        say(
            f"Churn, {options.churn_minutes:g} min and {events:,.0f} events: MiB at each tenth",
            " ".join(samples),
        )


async def help_text(options):
    ran = await run(sys.executable, "-X", "importtime", "-m", "bot", "--help")
    say(
        "--help imports",
        [name for name in ("kubernetes_asyncio", "slack_sdk", "slack_bolt") if name in ran.err]
        or "neither client",
    )


async def dump(options):
    if not options.must_gather:
        return say("Dump", "skipped; name an archive with --must-gather")
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(options.must_gather) as archive:
            archive.extractall(folder, filter="data")
        started = time.monotonic()
        for path in Path(folder).rglob("*.yaml"):
            with suppress(yaml.YAMLError):
                list(yaml.load_all(path.read_bytes(), yaml.CSafeLoader))
        say("Must-gather: all its YAML through PyYAML's C loader", f"{time.monotonic() - started:.1f} s")
        for label, path in (("folder", folder), ("archive", options.must_gather)):
            started = time.monotonic()
            assert (await svcat_bot("diagnose", path)).status in (0, 1)
            say(f"  svcat-bot diagnose, on the {label}", f"{time.monotonic() - started:.1f} s")
    return None


PARTS = {
    part.__name__: part
    for part in (help_text, dump, real, rates, click, latency, storms, fairness, fault_to_card, churn)
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
parser.add_argument("--runs", type=int, default=21, help="starts, for each contender")
parser.add_argument("--rounds", type=int, default=5, help="of updates, for each size")
parser.add_argument("--large", type=int, default=150_000, help="pods in the large cluster")
parser.add_argument("--quiet-seconds", type=int, default=120)
parser.add_argument("--storm-seconds", type=int, default=45)
parser.add_argument("--churn-minutes", type=float, default=30)
parser.add_argument("--must-gather", type=Path)
options = parser.parse_args()
for package in ("bot", "playbooks"):
    compileall.compile_dir(package, quiet=1)  # as in an install, even under PYTHONDONTWRITEBYTECODE
say("Machine", f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
for name in options.only:
    asyncio.run(PARTS[name](options))
