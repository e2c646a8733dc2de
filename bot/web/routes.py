"""`/healthz`, `/readyz` and `/metrics`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from bot.errors import UserError
from bot.settings.schema import Http
from bot.web.metrics import Metrics


@asynccontextmanager
async def serving(http: Http, metrics: Metrics) -> AsyncIterator[None]:
    async def alive(_: web.Request) -> web.Response:
        # Depends on nothing outside: a restart cures neither a cluster, nor Slack, nor the database.
        return web.Response(text="ok\n")

    async def ready(_: web.Request) -> web.Response:
        vitals = await metrics.vitals()
        clusters = {
            name: "syncing" if not monitor.diagnosed else "unreachable" if monitor.outage() else "ok"
            for name, monitor in metrics.monitors.items()
        }
        is_ready = "syncing" not in clusters.values()
        body = {
            "ready": is_ready,
            "leader": vitals.leader,
            "slack_connected": vitals.slack_connected,
            "clusters": clusters,
        }
        confined = {
            name: {"namespaces": monitor.reach.namespaces, "unseen": monitor.unseen_namespaces()}
            for name, monitor in metrics.monitors.items()
            if monitor.reach.namespaces
        }
        if confined:
            body["confined"] = confined
        return web.json_response(body, status=200 if is_ready else 503)

    async def exposition(_: web.Request) -> web.Response:
        return web.Response(body=await metrics.exposition(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.add_routes([web.get("/healthz", alive), web.get("/readyz", ready), web.get("/metrics", exposition)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, http.host or None, http.port).start()
        except OSError as error:
            raise UserError(
                f"Cannot listen on {http.host}:{http.port}: {error.strerror}. Change http.port."
            ) from error
        yield
    finally:
        await runner.cleanup()
