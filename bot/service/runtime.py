"""Process-wide settings that suit a service with many connections and a large cache."""

import asyncio.sslproto


def tune() -> None:
    asyncio.sslproto.SSLProtocol.max_size = 64 * 1024  # each watch would hold a buffer of 256 KiB
