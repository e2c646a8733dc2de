"""The floor: pages through the pods with kubernetes-asyncio, and parses nothing but each page's token."""

import asyncio
import re
from contextlib import aclosing

from bot.cluster.live.client import Client
from bot.cluster.live.credentials import Source


async def main():
    async with aclosing(Client(Source())) as client:
        query = {"limit": 500}
        while token := re.search(
            rb'"continue":"([^"]+)"', (await client.read("/api/v1/pods", query=query, seconds=60))[:1000]
        ):
            query["continue"] = token[1].decode()
    print("done", flush=True)
    await asyncio.Event().wait()


asyncio.run(main())
