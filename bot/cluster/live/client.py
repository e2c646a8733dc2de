"""Raw JSON over kubernetes-asyncio's transport, with a timeout on every call and errors that raise."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any

import aiohttp
import msgspec
from isal import isal_zlib
from multidict import CIMultiDict

from bot.cluster.live.access.renewal import Renewal
from bot.cluster.live.credentials import Source
from bot.model.masking import mask
from bot.model.words import shorten

JSON = "application/json"
METADATA = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1,{JSON}"
METADATA_LIST = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"
_RETRY_CREDENTIALS = timedelta(seconds=5)
_THROTTLED_READS = 3
_GZIP, _USUAL_RATIO = 31, 16
_LONGEST_ERROR = 64 * 1024  # bytes


class ApiError(Exception):
    """Status 0 means that no answer came, so a write may or may not have happened."""

    def __init__(self, status: int, message: str, retry_after: float = 1, timed_out: bool = False) -> None:
        self.status = status
        self.message = shorten(mask(" ".join(message.split())), 500)
        self.retry_after = retry_after
        self.timed_out = timed_out
        super().__init__(f"{self.message} ({status})" if status else self.message)


class Client:
    def __init__(self, source: Source) -> None:
        self._credentials = Renewal(source.load, _RETRY_CREDENTIALS)

    @property
    def host(self) -> str:
        return self._credentials.access.server if self._credentials.access else "the API server"

    @property
    def acting_as(self) -> str | None:
        """The kubeconfig's `as`, once a request has been made."""
        access = self._credentials.access
        return dict(access.impersonation).get("Impersonate-User") if access else None

    async def aclose(self) -> None:
        await self._credentials.aclose()

    async def get(self, path: str, **options: Any) -> dict[str, Any]:
        return _document(await self.read(path, **options))

    async def read(self, path: str, **options: Any) -> bytes:
        for _ in range(_THROTTLED_READS):
            try:
                return await self._whole("GET", path, **options)
            except ApiError as error:
                if error.status != 429:
                    raise
                await asyncio.sleep(error.retry_after)
        return await self._whole("GET", path, **options)

    async def send(self, method: str, path: str, body: Any, **options: Any) -> dict[str, Any]:
        """Never repeated here: only the caller knows whether that is safe."""
        return _document(await self._whole(method, path, body=body, **options))

    @asynccontextmanager
    async def open(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str | int] | None = None,
        body: Any = None,
        accept: str = JSON,
        content_type: str = JSON,
        headers: Mapping[str, str] | None = None,
        seconds: float = 15,
        encoding: str = "identity",
        impersonate: bool = True,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Without `impersonate`, the caller is whoever logged in, whatever the kubeconfig's `as` says."""
        access = await self._credentials.current()
        if access is None:
            raise ApiError(401, self._credentials.failure)
        # Impersonation repeats a header, which the transport passes on though it asks for a dict.
        sent: Any = CIMultiDict({"Accept": accept, "Content-Type": content_type, "User-Agent": "svcat-bot"})
        sent["Accept-Encoding"] = encoding
        sent.update(headers or {})
        if access.authorization:
            sent["Authorization"] = access.authorization
        if impersonate and "Impersonate-User" not in sent:
            sent.extend(access.impersonation)
        try:
            async with self._credentials.transport.use() as rest:
                response: Any = await rest.request(
                    method,
                    access.server + path,
                    query_params=dict(query or {}),
                    headers=sent,
                    body=body,
                    _preload_content=False,
                    _request_timeout=aiohttp.ClientTimeout(total=seconds, sock_connect=5),
                )
                async with response:
                    if response.status == 401:
                        self._credentials.refused(access)
                        if self._credentials.failure:
                            raise ApiError(401, self._credentials.failure)
                        if access.server.startswith("http:"):
                            raise ApiError(401, "as in kubectl, no credentials are sent to an http:// server")
                    if response.status >= 300:
                        raise await _error(response)
                    yield response
        except aiohttp.ClientHttpProxyError as error:
            raise ApiError(0, f"the proxy-url answers {error.status} for {self.host}") from None
        except aiohttp.ClientProxyConnectionError as error:
            raise ApiError(0, f"cannot connect to the proxy-url, {error.host}:{error.port}") from None
        except aiohttp.ConnectionTimeoutError as error:
            raise ApiError(0, f"cannot connect to {self.host}: timed out") from error
        except TimeoutError as error:
            raise ApiError(0, f"no answer from {self.host} in time", timed_out=True) from error
        except aiohttp.ClientConnectorCertificateError as error:
            raise ApiError(
                0, f"the certificate of {self.host} is not trusted: {error.certificate_error}"
            ) from error
        except aiohttp.ClientConnectorError as error:
            refused = isinstance(error.os_error, ConnectionRefusedError)
            cause = "connection refused" if refused else str(error.os_error)
            if not cause and isinstance(error.os_error, ConnectionResetError):
                cause = "the connection was closed during the TLS handshake"
            raise ApiError(0, f"cannot connect to {self.host}: {cause}") from error
        except (aiohttp.ClientError, OSError) as error:
            raise ApiError(0, f"the connection to {self.host} failed: {type(error).__name__}") from error

    async def _whole(self, method: str, path: str, **options: Any) -> bytes:
        async with self.open(method, path, encoding="gzip", **options) as response:
            return _unpacked(response, await response.read())


def _is_packed(response: aiohttp.ClientResponse) -> bool:
    return response.headers.get("Content-Encoding", "").lower() == "gzip"


def _unpacked(response: aiohttp.ClientResponse, data: bytes) -> bytes:
    if not _is_packed(response):
        return data
    try:
        return isal_zlib.decompress(data, _GZIP, bufsize=len(data) * _USUAL_RATIO)
    except isal_zlib.error as error:  # type: ignore[misc]
        raise ApiError(0, "the answer's gzip is damaged or cut short") from error


def _document(data: bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(data, type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise ApiError(502, "the answer is not the API server's JSON; is a proxy in the way?") from error


async def _error(response: aiohttp.ClientResponse) -> ApiError:
    data = await response.content.read(_LONGEST_ERROR)
    while _is_packed(response) and (more := await response.content.read(_LONGEST_ERROR - len(data))):
        data += more  # a part of it cannot be unpacked
    try:
        data = _unpacked(response, data)
    except ApiError:
        data = b""  # the status still tells
    try:
        message = str(_document(data)["message"])
    except (ApiError, KeyError):
        message = data.decode(errors="replace").strip() or str(response.reason)
    wait = response.headers.get("Retry-After", "")
    return ApiError(response.status, message, min(float(wait), 30) if wait.isdecimal() else 1)


def advice_for(error: ApiError) -> str:
    if error.status == 401:
        return "Renew the credentials in the kubeconfig, or check its exec plugin."
    if error.status == 403 and "cannot impersonate" in error.message:
        return "Remove `as` from the kubeconfig's user, or grant the right to impersonate."
    if error.status == 403:
        return "Grant the bot's identity read access; `svcat-bot doctor` lists what is missing."
    if "certificate" in error.message:
        return "Put the cluster's current CA into the kubeconfig."
    if "cannot connect to https" in error.message and (os.getenv("HTTPS_PROXY") or os.getenv("https_proxy")):
        return (
            "Check the server address and that the API server is up. HTTPS_PROXY is not used for clusters: "
            "if this one is behind it, set proxy-url in the kubeconfig."
        )
    return "Check the server address in the kubeconfig, the network path, and that the API server is up."
