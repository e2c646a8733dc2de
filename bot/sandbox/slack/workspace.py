"""The stand-in's workspace, and the Web API methods that the bot calls."""

import json
import time
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

from bot.sandbox.slack.files import Files
from bot.sandbox.slack.limits import Json, Refused, check_message, check_view

TEAM = "T0SANDBOX"
CHANNEL = "C0INCIDENTS"
BOT_TOKEN = "xoxb-sandbox"
APP_TOKEN = "xapp-sandbox"
BOT_ID = "B0SVCAT"
APPROVER, SECOND_APPROVER, VIEWER, OUTSIDER = "U0ONCALL", "U0BACKUP", "U0VIEWER", "U0OUTSIDER"
USERS = {
    APPROVER: {"name": "on-call", "role": "approver", "team": TEAM},
    SECOND_APPROVER: {"name": "backup", "role": "approver", "team": TEAM},
    VIEWER: {"name": "colleague", "role": "no approver", "team": TEAM},
    OUTSIDER: {"name": "guest", "role": "other workspace", "team": "T0ELSEWHERE"},
}
# Calls allowed in a window of seconds: about one post a second per channel with short bursts, and 50 edits a minute.
_RATES = {"chat.postMessage": (8, 4), "chat.update": (51, 60)}
_SCOPES = {
    "conversations.history": "channels:history",
    "files.getUploadURLExternal": "files:write",
    "files.completeUploadExternal": "files:write",
    "users.info": "users:read",
}


class RateLimited(Exception):
    pass


class Workspace:
    def __init__(self) -> None:
        self.url = ""
        self.channels = {CHANNEL: "incidents"}
        self.archived: set[str] = set()
        self.users = {id: dict(user) for id, user in USERS.items()}
        self.organisations: dict[str, str] = {}  # by workspace, for those on Enterprise Grid
        self.groups: dict[str, list[str]] = {}
        self.scopes = ["chat:write", "commands", "usergroups:read", "files:write", "users:read"]
        self.names = {APPROVER: "Olga Oncall", SECOND_APPROVER: "Ben Backup", VIEWER: "Carla Colleague"}
        self.files = Files()
        self.messages: list[Json] = []  # a private one has `visible_to`
        self.modals: dict[str, Json] = {}
        self.homes: dict[str, Json] = {}
        self.triggers: dict[str, tuple[str, float]] = {}
        self.refusals: list[str] = []  # of content that breaks a limit, and of calls that come too fast
        self.enforce_rates = True
        self._calls: dict[tuple[str, str], deque[float]] = defaultdict(deque)
        self._last_ts = 0.0
        self._methods: dict[str, Callable[[Json], Json]] = {
            "auth.test": lambda _: {
                "team_id": TEAM,
                "team": "Sandbox",
                "user_id": "U0SVCAT",
                "bot_id": BOT_ID,
                "url": self.url,
                **({"enterprise_id": self.organisations[TEAM]} if TEAM in self.organisations else {}),
            },
            "chat.postMessage": self._post,
            "chat.postEphemeral": lambda call: self._post(call, visible_to=call["user"]),
            "chat.update": self._update,
            "conversations.history": self._history,
            "files.getUploadURLExternal": lambda call: self.files.begin(call, self.url),
            "files.completeUploadExternal": self._share,
            "usergroups.users.list": self._members,
            "users.info": self._user,
            "views.open": self._open,
            "views.publish": self._publish,
        }

    def call(self, method: str, arguments: Json) -> Json:
        if method not in self._methods:
            raise Refused("unknown_method")
        if method in _SCOPES and _SCOPES[method] not in self.scopes:
            raise Refused("missing_scope")
        for key in ("blocks", "view", "metadata", "files"):
            if isinstance(arguments.get(key), str):
                arguments[key] = json.loads(arguments[key])
        self._pace(method, arguments.get("channel", "") if method == "chat.postMessage" else "")
        try:
            return self._methods[method](arguments)
        except Refused as refusal:
            if "blocks" in refusal.code or "too_l" in refusal.code:
                self.refusals.append(str(refusal))
            raise

    def add(self, channel: str, content: Json, **more: Any) -> Json:
        check_message(content.get("text") or "", content.get("blocks") or [])
        self._last_ts = max(time.time(), self._last_ts + 0.00001)
        kept = {
            key: content[key]
            for key in ("text", "blocks", "thread_ts", "reply_broadcast", "metadata")
            if content.get(key)
        }
        self.messages.append(
            {"channel": channel, "ts": f"{self._last_ts:.6f}", "bot_id": BOT_ID, **kept, **more}
        )
        return self.messages[-1]

    def find(self, ts: str) -> Json | None:
        return next((message for message in self.messages if message["ts"] == ts), None)

    def _pace(self, method: str, channel: str) -> None:
        if method in _RATES and self.enforce_rates:
            (most, seconds), calls = _RATES[method], self._calls[method, channel]
            while calls and calls[0] < time.monotonic() - seconds:
                calls.popleft()
            if len(calls) >= most:
                self.refusals.append(f"ratelimited: {method}")
                raise RateLimited
            calls.append(time.monotonic())

    def _post(self, call: Json, **more: Any) -> Json:
        wanted = call["channel"].lstrip("#")
        channel = next((id for id, name in self.channels.items() if wanted in (id, name)), None)
        if channel is None:
            raise Refused("channel_not_found")
        if channel in self.archived:
            raise Refused("is_archived")
        return {"channel": channel, "ts": self.add(channel, call, **more)["ts"]}

    def _update(self, call: Json) -> Json:
        message = self.find(call["ts"])
        if message is None or message["channel"] != call["channel"] or "visible_to" in message:
            raise Refused("message_not_found")
        if message["channel"] in self.archived:
            raise Refused("is_inactive")
        check_message(call.get("text") or "", call.get("blocks") or [])
        message.update(
            text=call.get("text", ""), blocks=call.get("blocks", []), edits=message.get("edits", 0) + 1
        )
        return {"channel": message["channel"], "ts": message["ts"]}

    def _history(self, call: Json) -> Json:
        public = (each for each in reversed(self.messages) if not {"visible_to", "thread_ts"} & each.keys())
        return {
            "messages": [
                m
                for m in public
                if m["channel"] == call["channel"] and float(m["ts"]) > float(call["oldest"])
            ]
        }

    def _share(self, call: Json) -> Json:
        """Without a channel the files stay private. Unlike a post, it takes no channel's name."""
        channel = call.get("channel_id")
        if channel and channel not in self.channels:
            raise Refused("channel_not_found")
        files = self.files.complete(call)
        if channel:
            text = call.get("initial_comment") or files[0]["title"]
            self.add(channel, {"text": text, "thread_ts": call.get("thread_ts")}, files=files)
        return {"files": [{"id": each["id"], "title": each["title"]} for each in files]}

    def _user(self, call: Json) -> Json:
        id = call.get("user", "")
        if id not in self.users:
            raise Refused("user_not_found")
        name, team = self.users[id]["name"], self.users[id]["team"]
        profile = {"real_name": self.names.get(id, ""), "display_name": name}
        user: Json = {"id": id, "team_id": team, "name": name, "profile": profile}
        if team in self.organisations:
            user["enterprise_user"] = {"id": id, "enterprise_id": self.organisations[team], "teams": [team]}
        return {"user": user}

    def _members(self, call: Json) -> Json:
        if call["usergroup"] not in self.groups:
            raise Refused("no_such_subteam")
        return {"users": self.groups[call["usergroup"]]}

    def _open(self, call: Json) -> Json:
        user, issued = self.triggers.pop(call["trigger_id"], ("", 0))
        if time.monotonic() - issued > 3 or not user:
            raise Refused("expired_trigger_id")
        check_view(call["view"])
        self.modals[user] = call["view"]
        return {}

    def _publish(self, call: Json) -> Json:
        check_view(call["view"])
        self.homes[call["user_id"]] = call["view"]
        return {}
