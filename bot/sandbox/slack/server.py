"""Speaks Slack's Web API and Socket Mode to an unmodified slack-bolt, and acts as its users."""

import asyncio
import random
import secrets
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from typing import Literal

from aiohttp import WSMsgType, web

from bot.sandbox.processes import LOOPBACK, listen
from bot.sandbox.slack.limits import Json, Refused
from bot.sandbox.slack.workspace import APP_TOKEN, BOT_TOKEN, CHANNEL, TEAM, RateLimited, Workspace

Fault = Literal["rate-limit", "server-error", "accept-and-drop", "not_in_channel", "invalid_blocks"]
ACK_SECONDS = 3
_RESPONSES = 5


@dataclass
class _Responder:
    user: str
    channel: str
    ts: str | None
    used: int = 0


class SlackServer:
    def __init__(self) -> None:
        self.workspace = Workspace()
        self.app = web.Application()
        self.down = False
        self.faults: dict[str, deque[Fault]] = defaultdict(deque)  # by method, for its next calls
        self.calls: list[tuple[float, str]] = []
        self.ack_times: list[float] = []
        self.sockets: list[web.WebSocketResponse] = []
        self.url = ""
        self.socket_url = ""  # Slack's is on another host than its Web API
        self.handshakes: list[str] = []  # the ticket of each
        self._tickets: set[str] = set()
        self._acks: dict[str, asyncio.Future[Json]] = {}
        self._responders: dict[str, _Responder] = {}
        self._runner: web.AppRunner | None = None

    @property
    def api_url(self) -> str:
        return f"{self.url}/api/"

    async def start(self, port: int = 0) -> None:
        app = self.app
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_get("/socket", self._socket)
        app.router.add_post("/respond/{id}", self._respond)
        app.router.add_post("/upload/{id}", self.workspace.files.receive)
        self._runner, port = await listen(app, port=port)
        self.url = self.workspace.url = f"http://{LOOPBACK}:{port}"
        self.socket_url = f"ws://{LOOPBACK}:{port}/socket"

    async def stop(self) -> None:
        if self._runner:
            await self._runner.cleanup()

    async def click(
        self,
        message: Json | None,
        element: Json,
        user: str,
        option: str | None = None,
        view: Json | None = None,
    ) -> None:
        """`element` is a button or menu as Slack stored it, perhaps long ago. Without a message, it is in a view."""
        trigger = secrets.token_hex(8)
        self.workspace.triggers[trigger] = user, time.monotonic()
        chosen: Json = {"selected_option": {"value": option}} if option else {"value": element.get("value")}
        payload: Json = {
            "type": "block_actions",
            **self._sender(user),
            "trigger_id": trigger,
            "actions": [
                {"type": element["type"], "action_id": element["action_id"], "block_id": "b", **chosen}
            ],
        }
        if view:
            payload["view"] = view
        if message:
            channel, ts = message["channel"], message["ts"]
            payload |= {
                "channel": {"id": channel},
                "response_url": self._response_url(_Responder(user, channel, ts)),
            }
            payload |= {"container": {"type": "message", "message_ts": ts, "channel_id": channel}}
        await self._deliver("interactive", payload)

    async def submit(self, view: Json, values: Json, user: str) -> None:
        """`values` is by the action ids of the view's inputs."""
        state = {}
        for block in (each for each in view["blocks"] if each["type"] == "input"):
            kind, action = block["element"]["type"], block["element"]["action_id"]
            key = "selected_user" if kind == "users_select" else "value"
            state[block.get("block_id", action)] = {action: {"type": kind, key: values.get(action) or None}}
        payload = {
            "type": "view_submission",
            **self._sender(user),
            "view": {**view, "state": {"values": state}},
        }
        await self._deliver("interactive", payload)

    async def command(self, text: str, user: str, channel: str = CHANNEL) -> None:
        payload = {
            "command": "/svcat",
            "text": text,
            "team_id": self.workspace.users[user]["team"],
            "user_id": user,
            "channel_id": channel,
        }
        ack = await self._deliver(
            "slash_commands", {**payload, "response_url": self._response_url(_Responder(user, channel, None))}
        )
        if ack.get("payload"):
            self.workspace.add(channel, ack["payload"], visible_to=user)

    async def open_home(self, user: str) -> None:
        event = {"type": "app_home_opened", "user": user, "tab": "home", "channel": "D0HOME"}
        await self._deliver(
            "events_api",
            {"type": "event_callback", "team_id": self.workspace.users[user]["team"], "event": event},
        )

    async def refresh_sockets(self) -> None:
        for socket in list(self.sockets):
            await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})

    async def _deliver(self, kind: str, payload: Json) -> Json:
        """Raises `TimeoutError` where Slack would show the user an error. Like Slack, it picks any one socket."""
        if not self.sockets:
            raise TimeoutError("the app is not connected")
        id, sent = secrets.token_hex(8), time.monotonic()
        self._acks[id] = asyncio.get_running_loop().create_future()
        envelope = {
            "envelope_id": id,
            "type": kind,
            "accepts_response_payload": kind == "slash_commands",
            "payload": payload,
        }
        try:
            await random.choice(self.sockets).send_json(envelope)
            ack = await asyncio.wait_for(self._acks[id], ACK_SECONDS)
        except ConnectionError as error:
            raise TimeoutError("the connection closed") from error
        finally:
            del self._acks[id]
        self.ack_times.append(time.monotonic() - sent)
        return ack

    def _sender(self, user: str) -> Json:
        """`team` and `enterprise` are the app's, whoever the user is."""
        organisation = self.workspace.organisations.get(TEAM)
        return {
            "team": {"id": TEAM},
            "enterprise": {"id": organisation} if organisation else None,
            "user": {"id": user, "team_id": self.workspace.users[user]["team"]},
        }

    def new_socket_address(self) -> str:
        self._tickets.add(ticket := secrets.token_hex(8))
        return f"{self.socket_url}?ticket={ticket}"

    def _response_url(self, responder: _Responder) -> str:
        id = secrets.token_hex(8)
        self._responders[id] = responder
        return f"{self.url}/respond/{id}"

    async def _api(self, request: web.Request) -> web.Response:
        method = request.match_info["method"]
        body = await request.json() if request.content_type == "application/json" else await request.post()
        self.calls.append((time.monotonic(), method))
        fault = (
            "server-error" if self.down else self.faults[method].popleft() if self.faults[method] else None
        )
        if fault == "server-error":
            return web.Response(status=503, text="<html>Service Unavailable</html>", content_type="text/html")
        try:
            if fault == "rate-limit":
                raise RateLimited
            if fault and fault != "accept-and-drop":
                raise Refused(fault)
            opening = method == "apps.connections.open"
            if request.headers.get("Authorization") != f"Bearer {APP_TOKEN if opening else BOT_TOKEN}":
                raise Refused("invalid_auth")
            answer = (
                {"url": self.new_socket_address()}
                if opening
                else self.workspace.call(method, {**request.query, **body})
            )
        except RateLimited:
            return web.json_response(
                {"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": "2"}
            )
        except Refused as refusal:
            return web.json_response({"ok": False, "error": refusal.code})
        if fault and request.transport:
            request.transport.abort()
        return web.json_response(
            {"ok": True, **answer}, headers={"x-oauth-scopes": ",".join(self.workspace.scopes)}
        )

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        self.handshakes.append(ticket := request.query.get("ticket", ""))
        if ticket not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(ticket)
        if self.faults["socket"] and self.faults["socket"].popleft():
            raise web.HTTPServiceUnavailable
        socket = web.WebSocketResponse(heartbeat=4)  # so that a frozen client stops being sent clicks
        await socket.prepare(request)
        self.sockets.append(socket)
        try:
            await socket.send_json({"type": "hello", "num_connections": len(self.sockets)})
            async for frame in socket:
                ack = frame.json() if frame.type == WSMsgType.TEXT else {}
                if (waiting := self._acks.get(ack.get("envelope_id", ""))) and not waiting.done():
                    waiting.set_result(ack)
        finally:
            self.sockets.remove(socket)
        return socket

    async def _respond(self, request: web.Request) -> web.Response:
        responder, body = self._responders.get(request.match_info["id"]), await request.json()
        if responder is None or responder.used >= _RESPONSES:
            return web.Response(status=404, text="used_url")
        responder.used += 1
        original = self.workspace.find(responder.ts or "")
        try:
            if original and body.get("replace_original", True):
                original.update(text=body.get("text", ""), blocks=body.get("blocks", []))
            else:
                self.workspace.add(responder.channel, body, visible_to=responder.user)
        except Refused as refusal:
            self.workspace.refusals.append(str(refusal))
            return web.Response(status=400, text=refusal.code)
        return web.Response(text="ok")
