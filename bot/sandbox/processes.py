"""Child processes on loopback that never outlive their parent."""

import asyncio
import ctypes
import os
import random
import signal
import socket
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Any

from aiohttp import web

from bot.errors import UserError

LOOPBACK = "127.0.0.1"
_PR_SET_PDEATHSIG = 1
_PORTS = range(12_000, 30_000)
_ports = cycle(random.SystemRandom().sample(_PORTS, len(_PORTS)))


def free_port() -> int:
    """It is bound only later, so it lies below the range from which Linux numbers outgoing connections."""
    while True:
        port = next(_ports)
        with socket.socket() as probe, suppress(OSError):
            probe.bind((LOOPBACK, port))
            return port


async def spawn(*command: object, log: Path, **options: Any) -> asyncio.subprocess.Process:
    prctl = ctypes.CDLL(None).prctl
    with log.open("ab") as output:
        return await asyncio.create_subprocess_exec(
            *map(str, command),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,  # Ctrl-C reaches only the parent, which stops things in order
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
            **options,
        )


async def kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    await process.wait()


class Daemons:
    """Programs that are meant to keep running, by name, each with its log in the folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._running: dict[str, asyncio.subprocess.Process] = {}

    async def start(self, program: Path, *flags: object, **variables: str) -> None:
        # Without the user's environment: no proxy, no KUBECONFIG, no ETCD_ setting.
        environment = {"PATH": os.defpath, "HOME": str(self._folder), **variables}
        self._running[program.name] = await spawn(
            program, *flags, log=self._log(program.name), cwd=self._folder, env=environment
        )

    async def stop(self, name: str) -> None:
        await kill(self._running.pop(name))

    async def stop_all(self) -> None:
        while self._running:
            await kill(self._running.popitem()[1])

    def check_running(self) -> None:
        for name, process in self._running.items():
            if process.returncode is not None:
                last_words = self._log(name).read_text(errors="replace")[-600:]
                raise UserError(f"{name} stopped with status {process.returncode}:\n{last_words}")

    def _log(self, name: str) -> Path:
        return self._folder / f"{name}.log"


async def listen(
    app: web.Application, host: str = LOOPBACK, port: int = 0, tls: ssl.SSLContext | None = None
) -> tuple[web.AppRunner, int]:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
    await runner.setup()
    await web.TCPSite(runner, host, port, ssl_context=tls).start()
    return runner, runner.addresses[0][1]


async def until(look: Callable[[], Any], what: str, seconds: float = 60, *, every: float = 0.1) -> Any:
    """Poll until `look`, which may be async, gives something true."""
    deadline = asyncio.get_running_loop().time() + seconds
    while True:
        found: Any = look()
        found = await found if isinstance(found, Awaitable) else found
        if found:
            return found
        if asyncio.get_running_loop().time() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        await asyncio.sleep(every)
