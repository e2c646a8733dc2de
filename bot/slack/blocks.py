"""Block Kit, with one rule: text from a cluster or a user goes into literal elements, never into mrkdwn."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from bot.model.words import shorten
from bot.settings.values import is_slack_user

Block = dict[str, Any]
Span = str | Block

MOST_BLOCKS = 50
MOST_CHARACTERS = 9500  # Slack's limit on all blocks together is undocumented, and was seen near 11,000
_LONGEST_TEXT = 2900
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CONTROL_OPENING = re.compile(r"<(?=[!@#]|[a-z]+:)|@(?=here|channel|everyone)", re.IGNORECASE)
_SLACK_ID = re.compile(r"[UWS][A-Z0-9_]+")


@dataclass(frozen=True)
class Message:
    text: str  # mrkdwn, for notifications
    blocks: list[Block] = field(default_factory=list)


class Date(Block):
    """A span that Slack words for each reader. In plain text, where it cannot, it reads as its UTC fallback."""

    def __str__(self) -> str:
        return str(self["fallback"])

    @property
    def markup(self) -> str:
        """In mrkdwn."""
        return f"<!date^{self['timestamp']}^{self['format']}|{self['fallback']}>"


def literal(text: str, most: int = _LONGEST_TEXT) -> str:
    """Literal elements need no escaping. The zero-width space keeps the text inert even when it is quoted."""
    defused = _CONTROL_OPENING.sub("\\g<0>\u200b", _UNPRINTABLE.sub("", text[: most * 2]))
    return shorten(defused, most) or " "


def escaped(text: str, most: int = 300) -> str:
    """For a notification's text, which is mrkdwn."""
    inert = literal(" ".join(text.split()), most).replace("://", ":\u200b//").replace("```", "'''")
    return inert.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def mention(who: str) -> str:
    """In mrkdwn. A Kubernetes identity, which approves from a terminal, is no Slack user and stays text."""
    if who in ("here", "channel"):
        return f"<!{who}>"
    if not _SLACK_ID.fullmatch(who):
        return escaped(who)
    return f"<!subteam^{who}>" if who.startswith("S") else f"<@{who}>"


def person(who: str) -> Span:
    return {"type": "user", "user_id": who} if is_slack_user(who) else who


def bold(text: str) -> Span:
    return {"type": "text", "text": literal(text), "style": {"bold": True}}


def code(text: str) -> Span:
    return {"type": "text", "text": literal(text), "style": {"code": True}}


def link(url: str | None, label: str) -> Span:
    return {"type": "link", "url": url, "text": literal(label, 200)} if url else label


def line(*spans: Span) -> Block:
    elements = [{"type": "text", "text": literal(s)} if isinstance(s, str) else s for s in spans if s]
    return {"type": "rich_text_section", "elements": elements or [{"type": "text", "text": " "}]}


def bullets(items: Iterable[Span | Sequence[Span]], indent: int = 0) -> list[Block]:
    lines = [line(item) if isinstance(item, str | dict) else line(*item) for item in items]
    listed: Block = {"type": "rich_text_list", "style": "bullet", "elements": lines}
    return [{**listed, "indent": min(indent, 6)} if indent else listed] if lines else []


def preformatted(lines: Iterable[str]) -> Block:
    text = literal("\n".join(lines), MOST_CHARACTERS)
    pieces = [text[start : start + _LONGEST_TEXT] for start in range(0, len(text), _LONGEST_TEXT)]
    return {
        "type": "rich_text_preformatted",
        "elements": [{"type": "text", "text": piece} for piece in pieces],
    }


def rich(*elements: Block) -> Block:
    return {"type": "rich_text", "elements": list(elements)}


def labelled(label: str, items: Iterable[Span | Sequence[Span]]) -> list[Block]:
    listed = bullets(items)
    return [rich(line(bold(label)), *listed)] if listed else []


def plain(text: str, most: int) -> Block:
    return {"type": "plain_text", "text": literal(text, most), "emoji": False}


def header(text: str) -> Block:
    return {"type": "header", "text": plain(" ".join(text.split()), 140)}


def mrkdwn(trusted: str) -> Block:
    return {"type": "mrkdwn", "text": trusted, "verbatim": True}


def section(text: Block, accessory: Block | None = None) -> Block:
    return {"type": "section", "text": text, **({"accessory": accessory} if accessory else {})}


def context(*parts: str | Block) -> Block:
    elements = [
        plain(part, 1000)
        if isinstance(part, str)
        else mrkdwn(part.markup)
        if isinstance(part, Date)
        else part
        for part in parts
        if part
    ]
    return {"type": "context", "elements": elements[:10] or [plain("", 1)]}


def button(label: str, action: str, value: str, **more: Any) -> Block:
    return {"type": "button", "text": plain(label, 75), "action_id": action, "value": value, **more}


def option(label: str, value: str) -> Block:
    return {"text": plain(label, 75), "value": value}


def confirmation(title: str, text: str, confirm: str) -> Block:
    words = {"title": plain(title, 100), "text": plain(text, 290), "confirm": plain(confirm, 30)}
    return {**words, "deny": plain("Cancel", 30), "style": "danger"}


def actions(*elements: Block) -> Block:
    return {"type": "actions", "elements": list(elements)}


def divider() -> Block:
    return {"type": "divider"}


def when(moment: datetime, lead: str = "") -> Date:
    """`today at 14:05`, in the reader's time zone. `lead` is the bot's own words, such as "since "."""
    return _date(moment, lead, "{date_short_pretty} at {time}")


def ago(moment: datetime, lead: str = "") -> Date:
    """`3 minutes ago`, which goes on ageing without an edit."""
    return _date(moment, lead, "{ago}")


def _date(moment: datetime, lead: str, tokens: str) -> Date:
    utc = moment.astimezone(UTC)
    fallback = f"{lead}{utc.day} {utc:%b %H:%M} UTC"
    # Slack capitalises a date that begins its format.
    template = (lead or "\u200b") + tokens
    return Date(type="date", timestamp=int(utc.timestamp()), format=template, fallback=fallback)


def fits(blocks: list[Block], most_blocks: int = MOST_BLOCKS, most_characters: int = MOST_CHARACTERS) -> bool:
    return len(blocks) <= most_blocks and len(json.dumps(blocks)) <= most_characters


def cut_to_fit(
    blocks: list[Block], most_blocks: int = MOST_BLOCKS, most_characters: int = MOST_CHARACTERS
) -> list[Block]:
    if fits(blocks, most_blocks, most_characters):
        return blocks
    notice = context("Cut to fit Slack's limits. `svcat-bot diagnose` shows everything.")
    kept: list[Block] = []
    size = len(json.dumps([notice]))
    for block in blocks:
        length = len(json.dumps(block)) + 2
        if size + length <= most_characters and len(kept) < most_blocks - 1:
            kept.append(block)
            size += length
    return [*kept, notice]


def reply(*spans: Span) -> Message:
    text = "".join(map(_as_text, spans))
    shown = (shorten(span, 700) if isinstance(span, str) else span for span in spans)
    return Message(escaped(text, 1000), [rich(line(*shown))])


def _as_text(span: Span) -> str:
    return str(span if isinstance(span, str | Date) else span.get("text") or span.get("user_id", ""))
