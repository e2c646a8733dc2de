"""Loopback servers that note where each request arrived, and as whom. One is a proxy, and they issue OIDC tokens too."""

import asyncio
import base64
import json
import ssl
import time
from contextlib import aclosing, asynccontextmanager

from aiohttp import web

from bot.cluster.live.client import Client
from bot.sandbox.certificates import make_certificate
from bot.sandbox.programs import installed
from tests.support.bot import run

KUBECTL = ("kubernetes-client=1.34.3",)


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def id_token(name, seconds):
    claims = json.dumps({"sub": name, "exp": int(time.time() + seconds)}).encode()
    return f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.c2ln"


def write_kubeconfig(path, cluster=None, user=None, name="it", context=None, **more):
    content = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, **(context or {})}}],
        "clusters": [{"name": name, "cluster": cluster}] if cluster else None,
        "users": [{"name": name, "user": user}] if user is not None else None,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content | more))
    return path


async def ask_as_bot(source):
    source.context_name()
    async with aclosing(Client(source)) as client:
        return await client.get("/api")


async def kubectl(folder, environment, *words):
    """Its fallback address, for a kubeconfig that names none, is a closed port."""
    program = await installed(KUBECTL) / "kubectl"
    fixed = {"HOME": str(folder), "PATH": "/usr/bin:/bin", "KUBERNETES_MASTER": "http://127.0.0.1:1"}
    return await run(program, *words, stdin=b"", env=fixed | environment, cwd=folder)


class Witnesses:
    def __init__(self, folder):
        self.seen, self.urls, self.refused = [], {}, set()
        self.refresh_token, self.tunnels, self.events = "", 0, asyncio.Queue()
        for name in ("server", "ann", "bob"):
            (folder / name).mkdir()
            setattr(self, name, make_certificate(folder / name, holder=name))

    def cluster(self, name="staging", **more):
        return {"server": self.urls[name], "certificate-authority-data": encoded(self.server.cert), **more}

    async def answer(self, request):
        if request.path == "/.well-known/openid-configuration":
            return web.json_response({"token_endpoint": f"{self.urls['staging']}/token"})
        if request.path == "/token":
            if (await request.post())["refresh_token"] != self.refresh_token:
                return web.json_response({"error": "invalid_grant"}, status=400)
            self.refresh_token += "+"
            issued = {"id_token": id_token("renewed", 600), "refresh_token": self.refresh_token}
            return web.json_response({"access_token": "unused", "token_type": "Bearer", **issued})
        tls, port = (request.get_extra_info(key) for key in ("ssl_object", "sockname"))
        shown = tls and tls.getpeercert(binary_form=True)
        holders = {ssl.PEM_cert_to_DER_cert(getattr(self, n).cert.read_text()): n for n in ("ann", "bob")}
        headers = [(name.lower(), value) for name, value in request.headers.items()]
        seen = {
            "server": next(name for name, url in self.urls.items() if url.endswith(f":{port[1]}")),
            "path": request.path,
            "authorization": request.headers.get("Authorization"),
            "certificate": holders.get(shown),
            "as": sorted([name, value] for name, value in headers if name.startswith("impersonate-")),
        }
        self.seen.append(seen)
        if request.path == "/watch":
            stream = web.StreamResponse()
            await stream.prepare(request)
            await stream.write(await self.events.get())
            return stream
        return web.json_response(seen, status=401 if seen["authorization"] in self.refused else 200)

    async def tunnel(self, reader, writer):
        port = (await reader.readuntil(b"\r\n\r\n")).split()[1].rpartition(b":")[2]
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", int(port))
        self.tunnels += 1
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")

        async def copy(source, sink):
            while data := await source.read(65536):
                sink.write(data)
            sink.close()

        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer), return_exceptions=True)


@asynccontextmanager
async def witnesses(folder):
    these = Witnesses(folder)
    tls = these.server.server_context()
    tls.verify_mode = ssl.CERT_OPTIONAL
    tls.load_verify_locations(cadata=these.ann.cert.read_text() + these.bob.cert.read_text())
    runner = web.ServerRunner(web.Server(these.answer, access_log=None), shutdown_timeout=0.1)
    await runner.setup()
    for name, context in (("staging", tls), ("prod", tls), ("plain", None)):
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
        these.urls[name] = f"{'https' if context else 'http'}://127.0.0.1:{runner.addresses[-1][1]}"
    proxy = await asyncio.start_server(these.tunnel, "127.0.0.1", 0)
    these.proxy = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
    try:
        yield these
    finally:
        proxy.close()
        await runner.cleanup()
