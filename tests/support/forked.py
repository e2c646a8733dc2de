"""`python -m bot` as a real process, without the seconds that its imports take.

Such processes share their imports and their hash seed, and get new variables only once they have been forked.
A test about any of these, or about time or memory, starts the program afresh with `tests.support.bot`.
"""

import asyncio
import atexit
import json
import os
import signal
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

from tests.support.bot import Ran, RunningBot, run

_ROOT = Path(__file__).parents[2]
_PROGRAM = (sys.executable, "-m", "bot")
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "SSL_")


def _read_at_start(environment):
    return {name: value for name, value in environment.items() if name.startswith(_READ_AT_START)}


_AT_START = _read_at_start(os.environ)


def _can_fork(command, environment):
    return tuple(command[: len(_PROGRAM)]) == _PROGRAM and _read_at_start(environment) == _AT_START


@cache
def _server():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    # Libraries note the default kubeconfig when they are imported.
    with theirs:
        server = subprocess.Popen(
            (sys.executable, "-m", "tests.support.fork_server"),
            stdin=theirs,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=_ROOT,
            env={**_AT_START, "KUBECONFIG": os.devnull},
            start_new_session=True,
        )
    atexit.register(server.communicate)
    atexit.register(ours.close)
    return ours


class _Process:
    """The part of `asyncio.subprocess.Process` that tests use."""

    def __init__(self, pid, answers, connection):
        self.pid = pid
        self.returncode = None
        self._ended = asyncio.create_task(self._note_end(answers, connection))

    async def _note_end(self, answers, connection):
        self.returncode = int(await answers.readline())
        connection.close()

    async def wait(self):
        await asyncio.shield(self._ended)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is not None:
            raise ProcessLookupError
        os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


async def _fork(command, streams, env, cwd=None):
    """`streams` are its standard input, output and error."""
    request = {
        "arguments": [str(each) for each in command[len(_PROGRAM) :]],
        "env": {name: str(value) for name, value in env.items()},
        "cwd": str(Path(cwd or ".").resolve()),
    }
    ours, theirs = socket.socketpair()
    with theirs:
        socket.send_fds(
            _server(), [json.dumps(request).encode()], [each.fileno() for each in (theirs, *streams)]
        )
    answers, connection = await asyncio.open_connection(sock=ours)
    pid = await answers.readline()
    assert pid, "the fork server has ended: `python -m tests.support.fork_server` shows why"
    return _Process(int(pid), answers, connection)


async def _run(command, env, cwd):
    if not _can_fork(command, env):
        return await run(*command, env=env, cwd=cwd)
    with TemporaryFile() as nothing, TemporaryFile() as out, TemporaryFile() as err:
        status = await (await _fork(command, (nothing, out, err), env, cwd)).wait()
        out.seek(0)
        err.seek(0)
        return Ran(status, out.read().decode(), err.read().decode())


async def forked(*arguments, cwd=None):
    return await _run((*_PROGRAM, *arguments), os.environ, cwd)


class ForkedBot(RunningBot):
    async def start(self, *, afresh=False):
        if afresh or not _can_fork(self.command, self.environment):
            return await super().start()
        self.save()
        command = (*self.command, "run", "--config", self.config)
        with TemporaryFile() as nothing, self.log.open("ab") as log:
            self.process = await _fork(command, (nothing, log, log), self.environment, self.config.parent)
        return self.process

    async def cli(self, *arguments):
        command = (*self.command, *arguments, "--config", self.config)
        return await _run(command, self.environment, self.config.parent)
