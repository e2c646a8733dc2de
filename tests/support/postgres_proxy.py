"""A proxy in front of PostgreSQL, which makes its client look frozen from a chosen message on."""

import asyncio
from contextlib import asynccontextmanager, suppress

from sqlalchemy import make_url

from bot.sandbox.processes import LOOPBACK

PARSE, BIND = b"P", b"B"


class FreezingProxy:
    def __init__(self, server_port):
        self.address = ""
        self.frozen = asyncio.Event()
        self.freezes_before = lambda kind, body: False
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._server_port = server_port
        self._connections = []

    def freeze_before_running(self, words):
        """Lets the statement with these words be prepared, and holds back its Bind and Execute."""
        prepared = False

        def is_its_bind(kind, body):
            nonlocal prepared
            prepared = prepared or (kind == PARSE and words.encode() in body)
            return prepared and kind == BIND

        self.freezes_before = is_its_bind

    def freeze(self):
        self._flowing.clear()
        self.frozen.set()

    def thaw(self):
        self.freezes_before = lambda kind, body: False
        self._flowing.set()

    def accept(self, reader, writer):
        self._connections.append(asyncio.create_task(self._relay(reader, writer)))

    async def aclose(self):
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    async def _relay(self, from_client, to_client):
        from_server, to_server = await asyncio.open_connection(LOOPBACK, self._server_port)
        await asyncio.gather(
            self._pass_on(self._messages(from_client), to_server),
            self._pass_on(self._chunks(from_server), to_client),
        )

    async def _pass_on(self, pieces, writer):
        try:
            with suppress(ConnectionError, asyncio.IncompleteReadError):
                async for piece in pieces:
                    await self._flowing.wait()
                    writer.write(piece)
            await self._flowing.wait()  # a frozen client does not hang up either
        finally:
            writer.close()

    async def _messages(self, reader):
        kind = b""  # the start-up message has none
        while True:
            length = await reader.readexactly(4)
            body = await reader.readexactly(int.from_bytes(length) - 4)
            if self.freezes_before(kind, body):
                self.freeze()
            yield kind + length + body
            kind = await reader.readexactly(1)

    async def _chunks(self, reader):
        while chunk := await reader.read(2**16):
            yield chunk


@asynccontextmanager
async def freezing_proxy(address):
    url = make_url(address)
    proxy = FreezingProxy(url.port)
    server = await asyncio.start_server(proxy.accept, LOOPBACK, 0)
    proxy.address = str(url.set(port=server.sockets[0].getsockname()[1], query={"sslmode": "disable"}))
    try:
        yield proxy
    finally:
        server.close()
        await proxy.aclose()
