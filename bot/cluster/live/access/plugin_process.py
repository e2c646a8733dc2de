"""Runs a credential plugin: shows its prompts, and waits for it only so long."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from bot.cluster.live.access.plugin_ending import ended_afterwards
from bot.cluster.live.access.terminal import is_controlling, is_terminal
from bot.errors import UserError
from bot.model.masking import mask

_SECONDS = 30
_SECONDS_AT_A_TERMINAL = 300  # someone may be logging in
_MOST_BYTES = 2**20
_QUOTED_CHARACTERS = 300


async def run(who: str, command: list[str], environment: dict[str, str], interactive: bool) -> bytes:
    """Its standard output."""
    attended = is_terminal(sys.stdin) or is_terminal(sys.stderr)
    seconds = _SECONDS_AT_A_TERMINAL if attended else _SECONDS
    own_group = not (attended or is_controlling())  # a session of its own has no /dev/tty
    printed, words = bytearray(), _Words(at_once=interactive or is_terminal(sys.stderr))
    with (
        _pipe(lambda data: printed.extend(data[: _MOST_BYTES - len(printed)])) as out,
        _pipe(words.add) as err,
    ):
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                env=environment,
                stdin=sys.stdin if interactive else subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=own_group,
            )
        except (OSError, ValueError) as error:
            raise UserError(f"cannot start {who}: {error}") from None
        try:
            async with ended_afterwards(process, own_group), asyncio.timeout(seconds):
                status = await process.wait()
            failure = f"ended with status {status}" if status else ""
        except TimeoutError:
            failure = f"did not finish in {seconds:g} s"
    words.finish()
    if failure:
        raise UserError(f"{who} {failure}: {words.last() or 'it said nothing'}")
    return bytes(printed)


class _Words:
    """The plugin's standard error. A person sees it as it comes; a log gets whole lines, masked."""

    def __init__(self, at_once: bool) -> None:
        self._at_once = at_once
        self._said = bytearray()
        self._shown = 0

    def add(self, data: bytes) -> None:
        self._said += data[: _MOST_BYTES - len(self._said)]
        self._show(len(self._said) if self._at_once else self._said.rfind(b"\n") + 1)

    def finish(self) -> None:
        if self._said and not self._said.endswith(b"\n"):
            self.add(b"\n")

    def last(self) -> str:
        return " ".join(mask(self._said.decode(errors="replace")).split())[-_QUOTED_CHARACTERS:]

    def _show(self, end: int) -> None:
        text, self._shown = self._said[self._shown : end].decode(errors="replace"), end
        print(text if self._at_once else mask(text), end="", file=sys.stderr, flush=True)


@contextmanager
def _pipe(receive: Callable[[bytes], None]) -> Iterator[int]:
    """Not read to its end, as asyncio's would be: a browser that the plugin opened can hold it for hours."""
    loop, (reading, writing) = asyncio.get_running_loop(), os.pipe()
    os.set_blocking(reading, False)

    def read() -> None:
        with suppress(BlockingIOError):
            receive(os.read(reading, _MOST_BYTES))

    loop.add_reader(reading, read)
    try:
        yield writing
        read()
    finally:
        loop.remove_reader(reading)
        os.close(reading)
        os.close(writing)
