"""The costliest approval: removing a finalizer, which lists every workload to rule out its controller."""

import time

from benchmarks.rig import memory, ready, replay_server, say, service
from tests.support.channel import Channel


async def click(options):
    # In a channel of its own, so that the card is not folded into the crash loops' storm.
    settings = {"hold": "1s", "group_wait": "1s", "routes": [{"codes": ["namespace-stuck"], "channel": "C1"}]}
    async with (
        replay_server(options.large) as (kubeconfig, order),
        service(kubeconfig, wait=False, **settings) as (bot, slack),
    ):
        slack.workspace.channels["C1"] = "stuck"
        channel = Channel(slack)
        await ready(bot)
        await order(stuck=True)
        card = await channel.card("stuck-0000", button="approve:remove-finalizers", seconds=300)
        say(
            f"Removing a finalizer among {options.large:,} pods: peak before",
            f"{memory(bot.process):.0f} MiB",
        )
        started = time.monotonic()
        await channel.click(card, "approve:remove-finalizers")
        await bot.audited("step-finished", 600)
        say("  from the click to the write", f"{time.monotonic() - started:.0f} s")
        await channel.shows(card, "Fixed", 600)
        say("  peak until it is verified", f"{memory(bot.process):.0f} MiB")
