"""Slack's external upload: ask for an address, send the bytes there, and complete the upload once."""

import secrets

from aiohttp import web

from bot.sandbox.slack.limits import Json, Refused


class Files:
    def __init__(self) -> None:
        self._tickets: dict[str, Json] = {}

    def begin(self, call: Json, url: str) -> Json:
        if not call.get("filename") or not str(call.get("length", "")).isdecimal():
            raise Refused("invalid_arguments")
        if not int(call["length"]):
            raise Refused("missing_argument")
        id = f"F{secrets.token_hex(5).upper()}"
        self._tickets[id] = {"id": id, "name": call["filename"], "size": int(call["length"])}
        return {"file_id": id, "upload_url": f"{url}/upload/{id}"}

    async def receive(self, request: web.Request) -> web.Response:
        ticket, content = self._tickets.get(request.match_info["id"]), await request.content.read()
        if ticket is None or len(content) != ticket["size"]:
            return web.Response(status=400, text="unknown upload, or not the length that was announced")
        ticket["content"] = content.decode(errors="replace")
        return web.Response(text=f"OK - {len(content)}")

    def complete(self, call: Json) -> list[Json]:
        named = call.get("files")
        if not named:
            raise Refused("invalid_arguments")
        if any("content" not in self._tickets.get(each["id"], {}) for each in named):
            raise Refused("file_not_found")
        tickets = [(self._tickets.pop(each["id"]), each.get("title")) for each in named]
        return [{**ticket, "title": title or ticket["name"]} for ticket, title in tickets]
