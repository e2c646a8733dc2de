"""A proxy in front of the real API server, through which a test breaks the bot's connection to it."""

import asyncio
import json
import ssl
from contextlib import asynccontextmanager, suppress

import aiohttp
from aiohttp import web

from bot.sandbox.control_plane import BOT_USER
from bot.sandbox.processes import listen

_EXPIRED = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "message": "too old resource version"}}


class FaultyProxy:
    def __init__(self, plane, session):
        self.kubeconfig = self.port = None
        self.requests = []
        self.forbidden = []  # those of them that the server refused
        self.before = None  # async (request) -> a response to give in the server's place, or None
        self.after = None  # async (request), once the server has answered and before the bot hears of it
        self._server = f"https://127.0.0.1:{plane.port}"
        self._session = session
        self._watches = {}

    def stall_watches(self):
        """The open watches stay open and say nothing, ever again."""
        for watch in self._watches.values():
            watch["stalled"] = True

    async def expire_watches(self):
        for response in list(self._watches):
            with suppress(ConnectionError):
                await response.write(json.dumps(_EXPIRED).encode() + b"\n")

    def cut_watches(self):
        for watch in self._watches.values():
            if watch["transport"]:
                watch["transport"].abort()

    def refuse(self, status, matching=lambda request: True, times=10**9):
        async def answer(request):
            nonlocal times
            if times and matching(request):
                times -= 1
                body = {"kind": "Status", "code": status, "message": "refused by the test's proxy"}
                return web.json_response(body, status=status, headers={"Retry-After": "1"})
            return None

        self.before = answer

    async def handle(self, request):
        body = await request.read()
        self.requests.append(request.path_qs)
        if self.before and (answer := await self.before(request)) is not None:
            return answer
        headers = {
            key: request.headers[key]
            for key in ("Accept", "Authorization", "Content-Type")
            if key in request.headers
        }
        try:
            async with self._session.request(
                request.method, self._server + request.raw_path, data=body or None, headers=headers
            ) as real:
                if real.status == 403:
                    self.forbidden.append(request.path_qs)
                if "watch" in request.query and real.status == 200:
                    return await self._relay(request, real)
                content = await real.read()
        except (aiohttp.ClientError, ConnectionError):
            if request.transport:
                request.transport.abort()
            return web.Response(status=502)
        if self.after:
            await self.after(request)
        return web.Response(status=real.status, body=content, content_type=real.content_type)

    async def _relay(self, request, real):
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        await response.prepare(request)
        watch = self._watches[response] = {"stalled": False, "transport": request.transport}
        try:
            async for line in real.content:
                if not watch["stalled"]:
                    await response.write(line)
            if watch["stalled"]:
                await asyncio.Event().wait()
        finally:
            del self._watches[response]
        return response


@asynccontextmanager
async def faulty_proxy(plane):
    connector = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=plane.certificate.cert), limit=0)
    async with aiohttp.ClientSession(
        connector=connector, timeout=aiohttp.ClientTimeout(), read_bufsize=2**23
    ) as session:
        proxy, app = FaultyProxy(plane, session), web.Application()
        app.router.add_route("*", "/{path:.*}", proxy.handle)
        server, port = await listen(app, tls=plane.certificate.server_context())
        proxy.port = port
        proxy.kubeconfig = plane.kubeconfig(BOT_USER, port=port)
        try:
            yield proxy
        finally:
            await server.cleanup()
