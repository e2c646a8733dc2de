"""A pause, wherever someone might expect a fix to run."""

from bot.incidents.pausing import Pause
from bot.model.words import shorten
from bot.slack import blocks as b
from bot.slack.blocks import Block


def pause_blocks(pause: Pause | None, characters: int = 200) -> list[Block]:
    if pause is None:
        return []
    why = f": {shorten(pause.reason, characters)}" if pause.reason else "."
    return [b.rich(b.line("⏸ Fixes are paused, by ", b.person(pause.by or "the settings"), why))]
