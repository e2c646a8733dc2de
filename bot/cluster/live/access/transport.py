"""kubernetes-asyncio's connections for one route and one client certificate."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import aiohttp

from bot.cluster.live.access.unnamed_files import unnamed_file
from bot.cluster.live.kubernetes import Configuration, RESTClientObject
from bot.errors import UserError


@dataclass(frozen=True)
class Route:
    """All that is fixed when a connection opens."""

    proxy: str = field(repr=False)
    server_name: str
    verify: bool
    authority: bytes = field(repr=False)
    certificate: bytes = field(repr=False)
    key: bytes = field(repr=False)


class Transport:
    def __init__(self, route: Route) -> None:
        self.route = route
        self.closed = False
        self._rest = _connections(route)
        self._requests = 0
        self._retired = False

    @asynccontextmanager
    async def use(self) -> AsyncIterator[RESTClientObject]:
        self._requests += 1
        try:
            yield self._rest
        finally:
            self._requests -= 1
            if self._retired:
                await self.retire()

    async def retire(self) -> None:
        """Closes once the last watch or request on it has ended."""
        self._retired = True
        if not self._requests:
            await self.close()

    async def close(self) -> None:
        await self._rest.close()
        self.closed = True


def _connections(route: Route) -> RESTClientObject:
    if b"ENCRYPTED" in route.key:  # OpenSSL would stop the whole program to ask for the passphrase
        raise UserError("a client key with a passphrase is not supported")
    configuration = Configuration()
    configuration.proxy = route.proxy or None
    configuration.tls_server_name = route.server_name or None
    configuration.verify_ssl = route.verify
    configuration.trust_env = False  # HTTPS_PROXY is for Slack; a cluster's proxy is its `proxy-url`
    configuration.disable_strict_ssl_verification = True  # some managed clusters' CAs fail it
    configuration.connection_pool_maxsize = 0  # watches must never make a write wait for a connection
    with (
        unnamed_file(route.authority) as authority,
        unnamed_file(route.certificate) as certificate,
        unnamed_file(route.key) as key,
    ):
        configuration.ssl_ca_cert = str(authority) if authority else None
        if certificate:
            configuration.cert_file, configuration.key_file = str(certificate), str(key)
        try:
            rest = RESTClientObject(configuration)
        except ssl.SSLError as error:
            raise UserError(
                f"the certificate authority, client certificate or key is unusable ({error.reason or 'not PEM'})"
            ) from None
    # The API server sends a list in pieces of 2 KB, and unpacking each as it comes costs double.
    stock, connector = rest.pool_manager, rest.pool_manager.connector
    stock.detach()
    rest.pool_manager = aiohttp.ClientSession(connector=connector, auto_decompress=False, read_bufsize=2**21)
    return rest
