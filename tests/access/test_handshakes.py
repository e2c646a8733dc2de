import asyncio

import pytest

from bot.cluster.live.client import ApiError
from bot.cluster.live.credentials import Source
from tests.support.witness import ask_as_bot, write_kubeconfig


async def test_a_load_balancer_that_hangs_up_is_named_as_the_cause(servers, tmp_path):
    async def hang_up(reader, writer):
        await reader.read(65536)
        writer.close()

    async with await asyncio.start_server(hang_up, "127.0.0.1", 0) as balancer:
        cluster = servers.cluster(server=f"https://127.0.0.1:{balancer.sockets[0].getsockname()[1]}")
        with pytest.raises(ApiError, match="closed during the TLS handshake"):
            await ask_as_bot(Source(write_kubeconfig(tmp_path / "config", cluster, {"token": "t"})))
