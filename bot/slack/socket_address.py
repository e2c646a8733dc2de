"""Asks Slack where to connect, and connects.

An address works once. The SDK would retry a spent one without end, and log it with a traceback each time.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import aiohttp
import structlog
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from bot.backoff import backoff
from bot.slack.api import SlackApi, SlackError

log = structlog.get_logger()

R = TypeVar("R")
HANDSHAKE_SECONDS = 10
_LONGEST_PAUSE = 10  # seconds


async def new_address(api: SlackApi) -> str:
    answer = await api.call("apps.connections.open", as_form=True, token=api.tokens.app)
    return str(answer["url"])


def host_of(address: str) -> str:
    """The rest of the address is a credential."""
    return urlsplit(address).netloc


async def open_socket(
    session: aiohttp.ClientSession, address: str, **options: Any
) -> aiohttp.ClientWebSocketResponse:
    try:
        async with asyncio.timeout(HANDSHAKE_SECONDS):
            socket: aiohttp.ClientWebSocketResponse = await session.ws_connect(address, **options)
            return socket
    except (aiohttp.ClientError, OSError) as error:
        reason = f"cannot open the socket on {host_of(address)} ({_cause(error)})"
        cure = "Allow WebSockets to that host in the firewall and the proxy."
        raise SlackError(f"{reason}. {cure}", passing=True) from None


def _cause(error: Exception) -> str:
    """Most errors' own text holds the address, or the proxy's with its password."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answered HTTP {error.status}"
    if isinstance(error, aiohttp.ClientResponseError):
        return f"the handshake got HTTP {error.status}"
    if isinstance(error, aiohttp.ClientConnectorError):
        return str(error)
    return (
        f"no answer within {HANDSHAKE_SECONDS} s" if isinstance(error, TimeoutError) else type(error).__name__
    )


class Connector:
    """Takes the place of the client's HTTP session, which is the only way into the SDK's own loop of retries."""

    def __init__(self, api: SlackApi, client: SocketModeClient) -> None:
        self._api = api
        self._client = client
        self._session = client.aiohttp_client_session

    @property
    def closed(self) -> bool:
        return self._session.closed

    async def close(self) -> None:
        await self._session.close()

    async def address(self) -> str:
        return await self._persist(lambda: new_address(self._api))

    async def ws_connect(self, address: str, **options: Any) -> aiohttp.ClientWebSocketResponse:
        self._client.wss_uri = None
        unspent = [address]

        async def attempt() -> aiohttp.ClientWebSocketResponse:
            fresh = unspent.pop() if unspent else await new_address(self._api)
            return await open_socket(self._session, fresh, **options)

        return await self._persist(attempt)

    async def _persist(self, attempt: Callable[[], Awaitable[R]]) -> R:
        failures, said = 0, ""
        while True:
            try:
                return await attempt()
            except SlackError as error:
                if error.code != said:
                    cause = "Slack cannot be reached" if error.passing else "Slack refuses SLACK_APP_TOKEN"
                    log.error(f"{cause}, so no click or command arrives; trying again", reason=str(error))
                failures, said = failures + 1, error.code
                await asyncio.sleep(error.retry_after or backoff(failures, _LONGEST_PAUSE))
                if self._client.closed:
                    raise
