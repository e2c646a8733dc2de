"""Slack's published limits on Block Kit, and what a message would notify."""

import json
import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

_ALL_BLOCKS = 11_000  # undocumented; the least at which Slack has been seen to refuse
_CONTROL = re.compile(
    r"<(?!!date\^\d+\^[^<>|^]+\|)([@!#][^<>|]*|[a-z]+:[^<>|]*)"
)  # a date without a link is inert
_DATE = re.compile(r"<!date\^([^<>|^]*)\^?([^<>|^]*)[^<>|]*\|?([^<>]*)>")
_DATE_TOKEN = re.compile(r"\{(?:date_num|date(?:_short|_long)?(?:_pretty)?|time(?:_secs)?|ago)\}")
_BARE = re.compile(r"(?<!\w)@(?:here|channel|everyone)\b|https?://\S+")


class Refused(Exception):
    def __init__(self, code: str, why: str = "") -> None:
        super().__init__(f"{code}: {why}")
        self.code = code


def check_message(text: str, blocks: list[Json]) -> None:
    if not text and not blocks:
        raise Refused("no_text")
    if len(text) > 4000:
        raise Refused("msg_too_long")
    _check_blocks(blocks, 50)
    if len(json.dumps(blocks, ensure_ascii=False)) > _ALL_BLOCKS:
        raise Refused("msg_blocks_too_long")


def check_view(view: Json) -> None:
    _check_blocks(view["blocks"], 100)
    if view["type"] == "modal":
        for part in ("title", *view.keys() & {"submit", "close"}):
            _text(view[part], 24, plain=True)
        has_input = any(block["type"] == "input" for block in view["blocks"])
        _require("submit" in view or not has_input, "a modal with an input needs a submit button")
    _require(len(view.get("private_metadata", "")) <= 3000, "private_metadata")
    if len(json.dumps(view).encode()) > 250_000:
        raise Refused("view_too_large")


def live_markup(message: Json) -> set[str]:
    """Every mention and link that Slack would make of the message."""
    found = {*_CONTROL.findall(message.get("text", "")), *_BARE.findall(message.get("text", ""))}
    for node in walk(message.get("blocks", [])):
        if node.get("type") == "mrkdwn":
            found.update(
                _CONTROL.findall(node["text"]), () if node.get("verbatim") else _BARE.findall(node["text"])
            )
        elif node.get("type") in ("user", "usergroup", "broadcast", "link"):
            found.add(f"@{node['user_id']}" if node["type"] == "user" else node.get("url") or node["type"])
    return found


def walk(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from walk(child)


def _require(holds: object, why: str) -> None:
    if not holds:
        raise Refused("invalid_blocks", why)


def _check_blocks(blocks: list[Json], most: int) -> None:
    _require(len(blocks) <= most, "too many blocks")
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    _require(len(set(ids)) == len(ids) and all(len(each) <= 255 for each in ids), "block_id")
    try:
        for block in blocks:
            _block(block)
    except (KeyError, TypeError) as error:
        raise Refused("invalid_blocks", f"missing {error}") from error


def _block(block: Json) -> None:
    match block["type"]:
        case "header":
            _text(block["text"], 150, plain=True)
        case "section":
            _text(block["text"], 3000)
            if "accessory" in block:
                _element(block["accessory"])
        case "context":
            _require(1 <= len(block["elements"]) <= 10, "a context holds 1 to 10 elements")
            for element in block["elements"]:
                _text(element, 3000)
        case "actions":
            ids = [element["action_id"] for element in block["elements"]]
            _require(
                1 <= len(ids) <= 25 and len(set(ids)) == len(ids),
                "1 to 25 elements, each with its own action_id",
            )
            for element in block["elements"]:
                _element(element)
        case "input":
            _text(block["label"], 2000, plain=True)
            _require(block["element"]["type"] in ("plain_text_input", "users_select"), "an input's element")
            _require(block["element"].get("max_length", 1) <= 3000, "an input's max_length")
        case "rich_text":
            _rich(block, {"rich_text_section", "rich_text_list", "rich_text_preformatted", "rich_text_quote"})
        case other:
            _require(other == "divider", f"unknown block {other}")


def _rich(node: Json, allowed: set[str]) -> None:
    _require(node["elements"], "an empty rich text element")
    for child in node["elements"]:
        _require(child["type"] in allowed, f"{child['type']} inside {node['type']}")
        if child["type"] == "rich_text_list":
            _rich(child, {"rich_text_section"})
        elif child["type"].startswith("rich_text"):
            _rich(child, {"text", "link", "user", "usergroup", "broadcast", "date"})
        elif child["type"] == "date":
            _require(isinstance(child["timestamp"], int), "a date's timestamp")
            _date(child["format"], child["fallback"])
        else:
            _require(
                child[{"text": "text", "link": "url", "user": "user_id"}.get(child["type"], "type")],
                "an empty span",
            )


def _date(template: str, fallback: str) -> None:
    rest, tokens = _DATE_TOKEN.subn("", template)
    _require(tokens and "{" not in rest and fallback, "a date needs known tokens, and a fallback")


def _text(text: Json, most: int, *, plain: bool = False) -> None:
    _require(
        text["type"] in (("plain_text",) if plain else ("plain_text", "mrkdwn")),
        f"text of type {text['type']}",
    )
    _require(1 <= len(text["text"]) <= most, f"text must have 1 to {most} characters")
    for timestamp, template, fallback in _DATE.findall(text["text"]) if text["type"] == "mrkdwn" else ():
        _require(timestamp.isdecimal(), "a date's timestamp")
        _date(template, fallback)


def _element(element: Json) -> None:
    _require(len(element["action_id"]) <= 255, "action_id")
    if element["type"] == "button":
        _text(element["text"], 75, plain=True)
        _require(
            len(element.get("value", "")) <= 2000 and len(element.get("url", "")) <= 3000,
            "a button's value or url",
        )
        _require(element.get("style") in (None, "primary", "danger"), "a button's style")
    else:
        most = {"static_select": 100, "overflow": 5}[element["type"]]
        _require(1 <= len(element["options"]) <= most, f"a menu holds 1 to {most} options")
        for option in element["options"]:
            _text(option["text"], 75, plain=True)
            _require(len(option["value"]) <= 150, "an option's value")
    for part, most in (
        {"title": 100, "text": 300, "confirm": 30, "deny": 30}.items() if "confirm" in element else ()
    ):
        _text(element["confirm"][part], most)
