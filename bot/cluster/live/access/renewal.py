"""Keeps one client's credentials fresh. All its requests share one renewal, and wait for it only if they must."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta

import structlog

from bot.cluster.live.access.transport import Transport
from bot.cluster.live.credentials import Access
from bot.model.masking import mask

log = structlog.get_logger()

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


class Renewal:
    def __init__(self, load: Callable[[], Awaitable[Access]], pause: timedelta) -> None:
        self.access: Access | None = None
        self.failure = ""  # of the last try
        self._load = load
        self._pause = pause  # between tries
        self._transports: list[Transport] = []  # earlier ones may still carry watches
        self._task: asyncio.Task[None] | None = None
        self._tried_at = self._renew_at = self._good_until = _LONG_AGO

    @property
    def transport(self) -> Transport:
        return self._transports[-1]

    async def current(self) -> Access | None:
        now = datetime.now(UTC)
        if not self._task and now >= self._renew_at and now - self._tried_at >= self._pause:
            self._task = asyncio.create_task(self._renew())
        if self._task and now >= self._good_until:
            await asyncio.wait([self._task])  # one request that gives up does not end a login
        return self.access

    def refused(self, access: Access) -> None:
        if access is self.access:
            self._renew_at = self._good_until = _LONG_AGO

    async def aclose(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        for transport in self._transports:
            await transport.close()

    async def _renew(self) -> None:
        try:
            await self._adopt(await self._load())
        except Exception as error:
            self.failure = mask(f"cannot load credentials: {str(error).rstrip('.') or type(error).__name__}")
            if self.access:
                log.warning("keeping the old credentials", reason=self.failure)
        finally:
            self._task, self._tried_at = None, datetime.now(UTC)

    async def _adopt(self, access: Access) -> None:
        earlier = self.transport if self._transports else None
        if not earlier or earlier.route != access.route:
            self._transports = [
                *(each for each in self._transports if not each.closed),
                Transport(access.route),
            ]
        self.access, self.failure = access, ""
        self._renew_at, self._good_until = access.renew_at, access.good_until
        if earlier and earlier is not self.transport:
            await earlier.retire()
