"""The routes behind the page that shows the channel."""

from pathlib import Path

from aiohttp import web

from bot.sandbox.slack.server import SlackServer
from bot.sandbox.slack.workspace import USERS

_FILES = Path(__file__).with_name("static")


def add_page(slack: SlackServer) -> None:
    """Before the server is started."""
    app, workspace = slack.app, slack.workspace

    async def index(_: web.Request) -> web.FileResponse:
        return web.FileResponse(_FILES / "index.html")

    async def state(request: web.Request) -> web.Response:
        user = request.query.get("user", "")
        visible = [message for message in workspace.messages if message.get("visible_to", user) == user]
        views = {"modal": workspace.modals.pop(user, None), "home": workspace.homes.get(user)}
        directory = {"users": USERS, "channels": workspace.channels, "connected": bool(slack.sockets)}
        return web.json_response({"messages": visible, **views, **directory})

    async def act(request: web.Request) -> web.Response:
        if request.content_type != "application/json":  # which another site's page cannot send unasked
            raise web.HTTPUnsupportedMediaType
        deed = await request.json()
        try:
            if "element" in deed:
                message = workspace.find(deed.get("ts") or "")
                await slack.click(
                    message, deed["element"], deed["user"], deed.get("option"), deed.get("view")
                )
            elif "values" in deed:
                await slack.submit(deed["view"], deed["values"], deed["user"])
            elif "command" in deed:
                await slack.command(deed["command"], deed["user"], deed["channel"])
            else:
                await slack.open_home(deed["user"])
        except TimeoutError:
            return web.json_response({"error": "The app did not respond in time."})
        return web.json_response({})

    app.add_routes([web.get("/", index), web.get("/archives/{channel}/{message}", index)])
    app.add_routes([web.get("/state", state), web.post("/act", act), web.static("/static", _FILES)])
