"""Ends a credential plugin with its children once nobody waits for it."""

import os
import signal
import subprocess
import threading
from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

_running: dict[int, bool] = {}  # by process id: whether it leads a process group of its own


@asynccontextmanager
async def ended_afterwards(process: Process, own_group: bool) -> AsyncIterator[None]:
    _running[process.pid] = own_group
    if threading.current_thread() is threading.main_thread():
        # By default these end a command without running any `finally`. The service handles SIGTERM itself.
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, _end_all)
    try:
        yield
    finally:
        if process.returncode is None:
            _kill(process.pid, own_group)
        del _running[process.pid]
        await process.wait()


def _end_all(number: int, _frame: object) -> None:
    for plugin, own_group in _running.items():
        _kill(plugin, own_group)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _kill(plugin: int, own_group: bool) -> None:
    for each in [-plugin] if own_group else _family(plugin):
        with suppress(ProcessLookupError, PermissionError):
            os.kill(each, signal.SIGKILL)


def _family(plugin: int) -> list[int]:
    """At a terminal the plugin shares the bot's process group, so its children are found one by one."""
    family = [plugin]
    with suppress(OSError, subprocess.SubprocessError):
        listing = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid="], timeout=5)
        processes = [tuple(map(int, line.split())) for line in listing.splitlines()]
        for member in family:
            family.extend(pid for pid, parent in processes if parent == member)
    return family
