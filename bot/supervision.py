"""Keeps an unexpected error in one long-lived task from ending the others, and makes it visible."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable

import structlog

from bot.backoff import backoff
from bot.clock import Clock
from bot.errors import UserError

log = structlog.get_logger()

_RECOVERED_AFTER = 90.0  # seconds without a failure; a retry comes within 30
_PERSISTENT = 3

failures: Counter[str] = Counter()  # by task, since the start
streaks: dict[str, tuple[int, float]] = {}  # by task: failures in a row, and when the last was


async def keep_running(
    task: str, work: Callable[[], Awaitable[None]], clock: Clock, *ending: type[Exception]
) -> None:
    """Starts the work again after any error but a `UserError` and those in `ending`."""
    final: tuple[type[Exception], ...] = (UserError, *ending)
    while True:
        try:
            return await work()
        except Exception as error:
            if ExceptionGroup("", [error]).subgroup(final):
                raise
            note_failure(task)
        streaks[task] = _streak(task) + 1, time.monotonic()
        await clock.sleep(backoff(_streak(task)))


def note_failure(task: str, **about: str) -> None:
    """While an exception is being handled. By itself, for one item that the task then goes on without."""
    failures[task] += 1
    log.exception("a task failed", task=task, **about)


def failing() -> list[str]:
    """The tasks that end again each time they are started."""
    return sorted(task for task in streaks if _streak(task) >= _PERSISTENT)


def _streak(task: str) -> int:
    length, last = streaks.get(task, (0, 0.0))
    return length if time.monotonic() - last < _RECOVERED_AFTER else 0
