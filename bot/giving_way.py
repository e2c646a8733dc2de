"""Long work lets a person's click go first. Acknowledging one takes about ten turns of the event loop."""

import asyncio
import time

_PAUSE = 0.02  # seconds
_clicked_at = float("-inf")


def note_click() -> None:
    global _clicked_at
    _clicked_at = time.monotonic()


async def give_way() -> None:
    """Between two pieces of work: for one turn, or for longer just after a click."""
    await asyncio.sleep(_PAUSE if 0 <= time.monotonic() - _clicked_at < _PAUSE else 0)
