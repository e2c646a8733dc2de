"""Imports the program once, and forks a process that runs it for each request on standard input."""

import ctypes
import gc
import json
import os
import runpy
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module

from bot.diagnosis.loading import load_library

_PR_SET_PDEATHSIG = 1
_MODULES = (
    "bot.cli.main",
    "bot.logs",
    "bot.service.service",
    "bot.service.doctor",
    "bot.service.terminal_fix",
    "aiosqlite",
    "asyncpg",
    "sqlalchemy.dialects.postgresql",
    "sqlalchemy.dialects.sqlite",
)


def _fork():
    """The child does not outlive this process."""
    pid = os.fork()
    if not pid:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    return pid


def _report(pid, answers):
    with suppress(BrokenPipeError):
        os.write(answers, b"%d\n" % pid)
        os.write(answers, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    os._exit(0)


def _serve():
    """Returns only in a new process, with what it was asked for. That one's parent reports its id and its end."""
    with socket.socket(fileno=os.dup(0)) as requests:
        while True:
            request, files, *_ = socket.recv_fds(requests, 1 << 20, 4)
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
            if not request:
                os._exit(0)
            if not _fork():
                answers, *streams = files
                if pid := _fork():
                    for stream in streams:
                        os.close(stream)
                    _report(pid, answers)
                os.close(answers)
                return json.loads(request), streams
            for file in files:
                os.close(file)


def _run(request, streams):
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    sys.path[0] = request["cwd"]
    sys.argv[1:] = request["arguments"]
    runpy.run_module("bot", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    gc.disable()
    for name in _MODULES:
        import_module(name)
    load_library()
    gc.freeze()  # or each child's collector would copy every page
    gc.enable()
    _run(*_serve())
