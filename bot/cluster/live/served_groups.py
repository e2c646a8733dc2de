"""Which API groups a cluster serves, asked once for the dozens of watchers whose add-on it lacks."""

import asyncio
import time
from contextlib import suppress

from bot.cluster.live.client import ApiError, Client

_FRESH_FOR = 2.0  # seconds


class ServedGroups:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._asking = asyncio.Lock()
        self._names: set[str] = set()
        self._fresh_until = 0.0

    async def lack(self, group: str) -> bool:
        """False when in doubt, so that the caller asks for the group itself."""
        async with self._asking:
            if time.monotonic() >= self._fresh_until:
                self._names = set()
                with suppress(ApiError, KeyError, TypeError):
                    answer = await self._client.get("/apis", seconds=3)
                    self._names = {each["name"] for each in answer["groups"]}
                self._fresh_until = time.monotonic() + _FRESH_FOR
        # A list without `apps` is not the whole list.
        return "apps" in self._names and group not in self._names

    def forget(self) -> None:
        self._fresh_until = 0.0
