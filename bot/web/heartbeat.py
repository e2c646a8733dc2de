"""Tells a dead man's switch that the bot is at work, so that its silence is noticed."""

import asyncio

import aiohttp
import structlog

from bot.proxies import proxy_for
from bot.settings.schema import Heartbeat
from bot.supervision import failing
from bot.web.metrics import Metrics

log = structlog.get_logger()


async def beat(heartbeat: Heartbeat, metrics: Metrics) -> None:
    """Only a leader that could deliver a card beats; a standby's beats would hide a dead leader."""
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=10)) as session:
        while True:
            vitals, pause = await metrics.vitals(), heartbeat.interval.total_seconds()
            at_work = vitals.slack_connected and not vitals.delivery_problem and not failing()
            if at_work and await metrics.read_database():
                try:
                    async with session.get(heartbeat.url, proxy=proxy_for(heartbeat.url)) as response:
                        response.raise_for_status()
                except (aiohttp.ClientError, TimeoutError) as error:
                    # The URL is a secret of sorts, and errors quote it.
                    log.warning("the heartbeat was not taken", reason=type(error).__name__)
            else:
                pause = min(pause, 5)
            await asyncio.sleep(pause)
