"""How much a card may say: what fits a phone's screen, and Slack's limits. Details has the rest."""

from itertools import takewhile

from msgspec import Struct

from bot.slack.blocks import Block

# Measured in the stand-in's page, 390 pixels wide.
_SCREEN_LINES = 27
_COLUMNS = {"header": 32, "context": 50, "rich_text_list": 39, "rich_text_preformatted": 40}
_TEXT_COLUMNS = 42


class Room(Struct, frozen=True):
    effects: int
    evidence: int  # lines, and as many log lines
    characters: int  # of each part but the cause
    offers: int
    cause: int = 600


# Ever tighter. No fix gives way to the screen, only to Slack's limits.
PHONE_ROOMS = (
    Room(3, 3, 600, 3),
    Room(3, 2, 400, 3),
    Room(2, 1, 300, 3),
    Room(2, 0, 200, 3),
    Room(0, 0, 120, 3),
)
LAST_ROOMS = (
    Room(2, 0, 200, 2, 240),
    Room(2, 0, 160, 1, 160),
    Room(1, 0, 100, 1, 100),
    Room(2, 2, 160, 0, 160),
    Room(0, 0, 60, 0, 60),
)


def fits_phone(blocks: list[Block]) -> bool:
    """Whether the first button is on the screen together with the headline."""
    above = takewhile(lambda block: block["type"] != "actions", blocks)
    return sum(_lines(block, _TEXT_COLUMNS) + 0.3 for block in above) <= _SCREEN_LINES


def _lines(node: Block, columns: int) -> int:
    columns = _COLUMNS.get(node["type"], columns)
    if node["type"] in ("rich_text", "rich_text_list"):
        return sum(_lines(child, columns) for child in node["elements"])
    spans = node.get("elements") or [node["text"]]
    text = "".join(span.get("text") or span.get("fallback") or span.get("user_id", "") for span in spans)
    return sum(len(line) // columns + 1 for line in text.split("\n"))
