"""What a pod's update costs in a small and in a large cluster, in a burst and in a steady stream."""

import asyncio
from contextlib import AsyncExitStack
from statistics import median

from benchmarks.rig import cpu, memory, metric, rival, say, service
from bot.sandbox.processes import until


async def is_idle(bot):
    before = cpu(bot.process)
    await asyncio.sleep(3)
    return cpu(bot.process) - before < 0.6


async def in_a_burst(bot, order, number=40_000):
    """Updates per CPU second, when they come faster than the bot takes them."""
    await order(prepare=number)
    await until(lambda: is_idle(bot), "earlier work to end", 300)
    target, before = await metric(bot, "watch_events", "Pod") + number, cpu(bot.process)
    await order(burst=True)

    async def has_heard_all():
        await asyncio.sleep(0.5)
        return await metric(bot, "watch_events", "Pod") >= target

    await until(has_heard_all, "the updates to arrive", 120)
    await asyncio.sleep(1)
    return number / (cpu(bot.process) - before)


async def in_a_stream(bot, order, rate=500, seconds=10):
    """Each costs more than in a burst, since fewer share one evaluation."""
    heard, before = await metric(bot, "watch_events", "Pod"), cpu(bot.process)
    await order(rate=rate)
    await asyncio.sleep(seconds)
    await order(rate=0)
    await asyncio.sleep(1)
    used = cpu(bot.process) - before
    return (await metric(bot, "watch_events", "Pod") - heard) / used


async def kopf_burst(kubeconfig, order, pods, number=10_000):
    await order(prepare=number)
    async with rival(kubeconfig, "kopf") as (process, prints):
        await prints(f"seen {pods}")
        before = cpu(process)
        await order(burst=True)
        await prints(f"seen {pods + number}")
        return number / (cpu(process) - before)


async def compare_sizes(servers, rounds):
    """`servers` holds a replay server's kubeconfig and order function for each number of pods."""
    async with AsyncExitStack() as stack:
        bots = {}
        for pods, (kubeconfig, _) in servers.items():
            bots[pods], _ = await stack.enter_async_context(service(kubeconfig))
            used = cpu(bots[pods].process)
            say(f"Replay, {pods:,} pods: start-up", f"{used:.1f} s CPU, {used / pods * 1e6:.0f} µs a pod")
        await asyncio.sleep(45)  # the first cards go out
        for label, measure in (("in a burst", in_a_burst), ("in a stream", in_a_stream)):
            samples = {pods: [] for pods in servers}
            for _ in range(rounds):  # in turns, since a shared machine's speed drifts
                for pods, (_, order) in servers.items():
                    samples[pods].append(await measure(bots[pods], order))
            for pods, taken in samples.items():
                say(
                    f"  {pods:,} pods: updates per CPU second, {label}",
                    f"{median(taken):,.0f} ({min(taken):,.0f} to {max(taken):,.0f})",
                )
        for pods, bot in bots.items():
            say(f"  {pods:,} pods: peak", f"{memory(bot.process):.0f} MiB")
