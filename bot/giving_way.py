"""Long work lets a click or a new card go first. Each takes many turns of the event loop, and little CPU."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

_FOR_A_CLICK = 0.02  # seconds
_FOR_A_CARD = 0.006
_LONGEST_CARD = 0.2  # after that it is waiting for Slack or the database, and nothing is in its way
_clicked_at = _card_began_at = float("-inf")


def note_click() -> None:
    global _clicked_at
    _clicked_at = time.monotonic()


def click_under_way() -> bool:
    return _is_within(_clicked_at, _FOR_A_CLICK)


@contextmanager
def card_under_way() -> Iterator[None]:
    """Cards go out one at a time."""
    global _card_began_at
    _card_began_at = time.monotonic()
    try:
        yield
    finally:
        _card_began_at = float("-inf")


async def give_way() -> None:
    """Between two pieces of long work."""
    await asyncio.sleep(_FOR_A_CARD if _is_within(_card_began_at, _LONGEST_CARD) else 0)
    if click_under_way():  # it may have come during that turn
        await asyncio.sleep(_FOR_A_CLICK)


async def after_cards() -> None:
    """Before a long transaction that falls due together with a card."""
    asked_at = time.monotonic()
    while _is_within(_card_began_at, _LONGEST_CARD) and _is_within(asked_at, _LONGEST_CARD):
        await asyncio.sleep(0.02)


def _is_within(moment: float, seconds: float) -> bool:
    return 0 <= time.monotonic() - moment < seconds
