"""The one way to call an outside HTTP service. Errors name the host, and no header, path or query."""

import os
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import msgspec

from bot.proxies import proxy_for

MIB = 2**20


class OutboundError(Exception):
    """No whole answer came."""

    def __init__(self, message: str, *, sent: bool) -> None:
        super().__init__(message)
        self.sent = sent  # the request may have arrived


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str] = field(repr=False)  # in any case
    body: bytes = field(repr=False)

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def retry_after(self) -> float | None:
        """In seconds, however the header puts it."""
        text = self.headers.get("Retry-After", "").strip()
        if text.isdecimal():
            return float(text)
        try:
            return max(0.0, (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds())
        except (ValueError, TypeError):
            return None


def host_of(url: str) -> str:
    """The part of an address that is safe to show: a user, a path or a query can be a credential."""
    return urlsplit(url).netloc.rpartition("@")[2]


async def request(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    params: Mapping[str, str] | None = None,
    json: Any = None,
    body: bytes | None = None,
    ca_file: Path | None = None,
    seconds: float = 10,
    limit: int = MIB,
) -> Answer:
    """Any status is an answer, a redirect too. With `ca_file`, only that authority is trusted."""
    host = "the service"
    sending = {"User-Agent": "svcat-bot", **(headers or {})}
    if json is not None:
        body, sending = msgspec.json.encode(json), {"Content-Type": "application/json", **sending}
    tls = _trusting(ca_file) if ca_file else True
    # Connecting runs out first, so that a host which drops packets is known not to have got the request.
    timeout = aiohttp.ClientTimeout(total=seconds, connect=seconds * 0.8)

    async def once(asked: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        """On seeing its own error, aiohttp would send a PUT again, which may have taken effect."""
        try:
            return await send(asked)
        except aiohttp.ClientError as error:
            raise _explained(error, host, seconds) from None

    try:
        host = host_of(url)
        async with (
            aiohttp.ClientSession(timeout=timeout, middlewares=[once]) as session,
            session.request(
                method,
                url,
                headers=sending,
                params=params,
                data=body,
                ssl=tls,
                proxy=proxy_for(url),
                allow_redirects=False,
            ) as response,
        ):
            content = bytearray()
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > limit:
                    raise OutboundError(f"the answer of {host} is over {limit / MIB:g} MiB", sent=True)
            return Answer(response.status, response.headers, bytes(content))
    except (aiohttp.ClientError, OSError, ValueError) as error:
        # The library's own words can hold the whole address, or a header.
        raise _explained(error, host, seconds) from None


def _trusting(ca_file: Path) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError:
        raise OutboundError(f"{ca_file} holds no PEM certificate", sent=False) from None
    except OSError as error:
        raise OutboundError(f"cannot read {ca_file}: {error.strerror}", sent=False) from None


def _explained(error: Exception, host: str, seconds: float) -> OutboundError:
    match error:
        case aiohttp.ClientConnectorCertificateError():
            reason = getattr(error.certificate_error, "verify_message", "it does not verify")
            cause = f"the certificate of {host} is not trusted ({reason}); name its authority in ca_file"
        case aiohttp.ClientSSLError():
            cause = f"TLS with {host} failed; does it serve https?"
        case aiohttp.ClientHttpProxyError():
            cause = f"the proxy refuses to connect to {host} (HTTP {error.status})"
        case aiohttp.ClientProxyConnectionError():
            cause = f"cannot reach the proxy for {host}"
        case aiohttp.ClientConnectorDNSError():
            cause = f"cannot reach {host}: the name does not resolve"
        case aiohttp.ClientConnectorError():
            cause = f"cannot reach {host}: {os.strerror(error.errno) if error.errno else 'no connection'}"
        case aiohttp.ConnectionTimeoutError():
            cause = f"cannot reach {host}: connecting timed out"
        case TimeoutError():
            return OutboundError(f"{host} did not answer within {seconds:g} s", sent=True)
        case ValueError():
            cause = f"the address or the credential for {host} is malformed"
        case _:
            return OutboundError(f"the connection to {host} broke ({type(error).__name__})", sent=True)
    return OutboundError(cause, sent=False)
