"""Stand-ins for PagerDuty's Events API v2 and for a webhook's receiver. Each enforces the documented rules."""

import base64
import hashlib
import hmac
import json
import secrets
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from aiohttp import web

from bot.sandbox.processes import LOOPBACK, listen

Json = dict[str, Any]
Fault = int | Literal["accept-and-drop"]  # a status, or taking the request and never answering

ROUTING_KEY = "5a9d0b0c5a9d0b0c5a9d0b0c5a9d0b0c"
SECRET = "whsec_" + base64.b64encode(b"the sandbox's own signing secret").decode()


class _Receiver:
    """An async context manager."""

    path = ""

    def __init__(self) -> None:
        self.url = ""
        self.down = False  # answers 503
        self.faults: deque[Fault] = deque()  # for the next requests
        self.fails: Callable[[Json], int | None] = lambda body: None  # a status, by the request's body
        self.on_accept: Callable[[Json], None] = lambda body: None  # called before the answer
        self.events: list[Json] = []  # the bodies that it accepted, repeats too
        self.refusals: list[str] = []  # the rules that were broken
        self.requests = 0
        self._port = 0

    async def __aenter__(self) -> Self:
        """Entered again, it listens where it did before."""
        app = web.Application(client_max_size=512_000)
        app.router.add_post(self.path, self._receive)
        self._runner, self._port = await listen(app, port=self._port)
        self.url = f"http://{LOOPBACK}:{self._port}{self.path}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    async def _receive(self, request: web.Request) -> web.Response:
        self.requests += 1
        raw = await request.read()
        body = json.loads(raw)
        fault = 503 if self.down else self.faults.popleft() if self.faults else self.fails(body)
        if isinstance(fault, int):
            return web.Response(status=fault)
        if broken := self._broken_rule(request, raw, body):
            self.refusals.append(broken)
            return web.json_response({"status": "invalid event", "errors": [broken]}, status=400)
        self.events.append(body)
        answer = self._accept(body)
        self.on_accept(body)
        if fault and request.transport:
            request.transport.abort()
        return answer

    def _broken_rule(self, request: web.Request, raw: bytes, body: Json) -> str:
        raise NotImplementedError

    def _accept(self, body: Json) -> web.Response:
        raise NotImplementedError


@dataclass
class Alert:
    """Each one wakes somebody."""

    routing_key: str
    dedup_key: str
    triggers: list[Json] = field(default_factory=list)  # the first opened it, and gives its title
    state: Literal["triggered", "acknowledged", "resolved"] = "triggered"

    @property
    def summary(self) -> str:
        return str(self.triggers[0]["payload"]["summary"])


class PagerDutyServer(_Receiver):
    path = "/v2/enqueue"

    def __init__(self) -> None:
        super().__init__()
        self.alerts: list[Alert] = []
        self.dropped: list[Json] = []  # acknowledges and resolves that met no open alert
        self.now: Callable[[], float] = time.monotonic  # for the rate limit
        self._times: dict[str, list[float]] = {}

    @property
    def open(self) -> list[Alert]:
        return [alert for alert in self.alerts if alert.state != "resolved"]

    def setting(self, folder: Path, **more: Any) -> Json:
        """An entry of `notifiers`."""
        (file := folder / "routing-key").write_text(ROUTING_KEY)
        return {"type": "pagerduty", "url": self.url, "routing_key_file": str(file), **more}

    async def _receive(self, request: web.Request) -> web.Response:
        key, now = str(json.loads(await request.read()).get("routing_key")), self.now()
        self._times[key] = [each for each in self._times.get(key, ()) if each > now - 60] + [now]
        if len(self._times[key]) > 120:
            self.refusals.append("more than 120 events in a minute")
            return web.Response(status=429)
        return await super()._receive(request)

    def _broken_rule(self, request: web.Request, raw: bytes, body: Json) -> str:
        action, key, payload = body.get("event_action"), body.get("dedup_key", ""), body.get("payload", {})
        rules = {
            "routing_key has 32 characters": len(body.get("routing_key", "")) == 32,
            "event_action is known": action in ("trigger", "acknowledge", "resolve"),
            "dedup_key has 255 characters at most": len(key) <= 255,
            "only a trigger may lack dedup_key": key or action == "trigger",
        }
        if action == "trigger":
            rules |= {
                "summary has 1 to 1,024 characters": 0 < len(payload.get("summary", "")) <= 1024,
                "source is given": payload.get("source"),
                "severity is known": payload.get("severity") in ("critical", "error", "warning", "info"),
                "a link has href": all(link.get("href") for link in body.get("links", ())),
            }
        return next((rule for rule, holds in rules.items() if not holds), "")

    def _accept(self, body: Json) -> web.Response:
        keys = body["routing_key"], body.get("dedup_key") or secrets.token_hex(16)
        alert = next((each for each in self.open if (each.routing_key, each.dedup_key) == keys), None)
        if body["event_action"] == "trigger":
            if alert is None:
                self.alerts.append(alert := Alert(*keys))
            alert.triggers.append(body)
        elif alert is None:
            self.dropped.append(body)
        else:
            alert.state = "resolved" if body["event_action"] == "resolve" else "acknowledged"
        return web.json_response({"status": "success", "dedup_key": keys[1]}, status=202)


class WebhookServer(_Receiver):
    path = "/hook"

    def __init__(self) -> None:
        super().__init__()
        self.messages: dict[str, Json] = {}  # by `webhook-id`, so each once

    @property
    def types(self) -> list[str]:
        return [message["type"] for message in self.messages.values()]

    def setting(self, folder: Path, **more: Any) -> Json:
        """An entry of `notifiers`."""
        (file := folder / "webhook-secret").write_text(SECRET)
        return {"type": "webhook", "url": self.url, "secret_file": str(file), **more}

    def _broken_rule(self, request: web.Request, raw: bytes, body: Json) -> str:
        id, sent_at = request.headers.get("webhook-id", ""), request.headers.get("webhook-timestamp", "0")
        key = base64.b64decode(SECRET.removeprefix("whsec_"))
        expected = base64.b64encode(hmac.new(key, f"{id}.{sent_at}.".encode() + raw, hashlib.sha256).digest())
        rules = {
            "a signature matches": f"v1,{expected.decode()}"
            in request.headers.get("webhook-signature", "").split(),
            "the timestamp is within five minutes": abs(time.time() - int(sent_at)) <= 300,
            "the body has the header's id": body.get("id") == id,
            "a retry has the same body": self.messages.get(id, body) == body,
        }
        return next((rule for rule, holds in rules.items() if not holds), "")

    def _accept(self, body: Json) -> web.Response:
        self.messages[body["id"]] = body
        return web.Response(status=204)
