"""The terminal at which a credential plugin may ask for a login."""

import asyncio
import os
import sys
import termios
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TextIO

_keyboard = asyncio.Lock()


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and not stream.closed and stream.isatty()


def is_controlling() -> bool:
    """A plugin can ask through /dev/tty even when all the bot's streams are redirected."""
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK))
    except OSError:
        return False
    return True


@asynccontextmanager
async def lent() -> AsyncIterator[None]:
    """To one plugin at a time, or one cluster's password could go to another's."""
    async with _keyboard:
        modes = termios.tcgetattr(sys.stdin)
        try:
            yield
        except BaseException:
            # A plugin that is ended at its password prompt leaves the echo off.
            with suppress(OSError, termios.error):
                if os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp():  # a background job would be stopped
                    termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, modes)
            raise
