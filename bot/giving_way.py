"""Long work lets a click or a new card go first. Each takes many turns of the event loop, and little CPU."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

_FOR_A_CLICK = 0.02  # seconds
_FOR_A_CARD = 0.006  # a watch still takes in over a thousand pods a second, however long the card takes
_LONGEST_BEHIND_CARDS = 0.2
_clicked_at = float("-inf")
_cards_under_way = 0


def note_click() -> None:
    global _clicked_at
    _clicked_at = time.monotonic()


@contextmanager
def card_under_way() -> Iterator[None]:
    global _cards_under_way
    _cards_under_way += 1
    try:
        yield
    finally:
        _cards_under_way -= 1


async def give_way() -> None:
    """Between two pieces of long work."""
    if 0 <= time.monotonic() - _clicked_at < _FOR_A_CLICK:
        await asyncio.sleep(_FOR_A_CLICK)
    else:
        await asyncio.sleep(_FOR_A_CARD if _cards_under_way else 0)


async def after_cards() -> None:
    """Before a long transaction that falls due together with a card. A slow Slack delays it only so much."""
    until = time.monotonic() + _LONGEST_BEHIND_CARDS
    while _cards_under_way and time.monotonic() < until:
        await asyncio.sleep(0.02)
