"""`/svcat incidents`, its pages, and a storm's "List them"."""

from collections.abc import Sequence

from bot.incidents import pausing
from bot.model.words import count, shorten
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.blocks import Message
from bot.slack.incident_rows import IncidentRows
from bot.slack.interactions import Click, Typed
from bot.slack.parsing import first_word
from bot.slack.pause_blocks import pause_blocks
from bot.slack.searching import is_found, with_namespace_patterns
from bot.store import incidents, storms
from bot.store.database import Database, Tx
from bot.store.incidents import Headline

PAGE = 10
HELD = "held:"  # in a button's value, before the channel whose summary stands in for them


class IncidentList:
    def __init__(self, database: Database, settings: Settings, rows: IncidentRows) -> None:
        self._database = database
        self._settings = settings
        self._rows = rows

    async def typed(self, typed: Typed) -> Message:
        words = with_namespace_patterns([first_word(word)[0] for word in typed.text.split()])
        place = next((n for n, word in enumerate(words) if word.isdecimal() and len(word) < 6), None)
        async with self._database.read() as tx:
            if place is not None:
                page, is_said = int(words[place]), words[place - 1 : place] == ["page"]
                others = words[: place - is_said] + words[place + 1 :]
                found = await _search(tx, others)
                # A bare number is a page only if the list has that page.
                if is_said or 1 <= page <= _pages(found):
                    return await self._page(tx, found, others, page)
            return await self._page(tx, await _search(tx, words), words, 1)

    async def clicked(self, click: Click) -> Message:
        """The value is the page, and then the words."""
        page, *words = click.value.split()
        async with self._database.read() as tx:
            return await self._page(tx, await _search(tx, words), words, int(page))

    async def _page(self, tx: Tx, found: Sequence[Headline], words: list[str], page: int) -> Message:
        paused = pause_blocks(await pausing.current(tx, self._settings))
        if not found:
            nothing = b.reply(_nothing(words))
            return Message(nothing.text, [*nothing.blocks, *paused])
        pages = _pages(found)
        page = min(max(page, 1), pages)
        title = count(len(found), "held incident" if _held_in(words) else "open incident")
        title += f", page {page} of {pages}" if pages > 1 else ""
        rows = await self._rows.blocks(tx, found[(page - 1) * PAGE : page * PAGE])
        onward = b.button("Next page", "list", shorten(" ".join([str(page + 1), *words]), 200))
        more = [b.actions(onward)] if page < pages else []
        return Message(title, b.cut_to_fit([b.rich(b.line(b.bold(title))), *paused, *rows, *more]))


async def _search(tx: Tx, words: list[str]) -> Sequence[Headline]:
    if channel := _held_in(words):
        return await storms.held_incidents(tx, channel)
    headlines = await incidents.open_headlines(tx)
    if not words:
        return headlines
    found = {
        each.id for each in await incidents.still_open(tx) if all(is_found(each, word) for word in words)
    }
    return [each for each in headlines if each.id in found]


def _held_in(words: list[str]) -> str:
    return words[0].removeprefix(HELD) if words and words[0].startswith(HELD) else ""


def _pages(found: Sequence[Headline]) -> int:
    return -(-len(found) // PAGE)


def _nothing(words: list[str]) -> str:
    if _held_in(words):
        return "None is held any more. /svcat incidents lists what is open."
    return f"No open incident matches {' '.join(words)}." if words else "🟢 No open incidents."
