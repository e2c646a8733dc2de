"""Process-wide settings that suit a service with many connections and a large cache."""

import asyncio.sslproto

import aiohttp
from isal import isal_zlib


def tune() -> None:
    aiohttp.set_zlib_backend(isal_zlib)  # lists come gzipped, and it unpacks them faster than zlib
    asyncio.sslproto.SSLProtocol.max_size = 64 * 1024  # each watch would hold a buffer of 256 KiB
