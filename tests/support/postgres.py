"""A real PostgreSQL on loopback."""

import itertools
import os
import signal
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import asyncpg

from bot.sandbox.processes import free_port, spawn, until
from bot.sandbox.programs import POSTGRESQL, install_into, installed

NOBODY = 65534
ADMIN, ORDINARY = "admin", "bot"
_AS_NOBODY = (
    "/usr/bin/setpriv",
    f"--reuid={NOBODY}",
    f"--regid={NOBODY}",
    "--clear-groups",
    "--pdeathsig=KILL",
)
AS_USER = _AS_NOBODY if os.geteuid() == 0 else ()  # PostgreSQL refuses to run as root


class Postgres:
    def __init__(self, folder, programs):
        self.folder, self.programs, self.port = folder, programs, free_port()
        self.process = None
        self._names = (f"test_{number}" for number in itertools.count())

    async def run(self, program, *flags):
        return await spawn(
            *AS_USER, self.programs / program, *flags, log=self.folder / "log", cwd=self.folder
        )

    async def create(self):
        initdb = await self.run(
            "initdb", "-D", "data", "-U", ADMIN, "-A", "trust", "-E", "UTF8", "--no-locale", "-N"
        )
        assert await initdb.wait() == 0, (self.folder / "log").read_text()

    async def start(self, *settings):
        flags = ("-p", self.port, "-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=", "-F")
        self.process = await self.run("postgres", "-D", "data", *flags, *(f"--{each}" for each in settings))
        await until(lambda: self.execute("SELECT 1"), "PostgreSQL")

    async def stop(self):
        self.process.send_signal(signal.SIGQUIT)
        await self.process.wait()

    def url(self, name="postgres", user=ADMIN):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{name}"

    async def execute(self, statement, url=None):
        try:
            connection = await asyncpg.connect(url or self.url())
        except (OSError, asyncpg.PostgresError):
            return None
        try:
            return await connection.execute(statement)
        finally:
            await connection.close()

    async def new_database(self):
        """Its owner has no special rights, as on a managed server."""
        name = next(self._names)
        assert await self.execute(f"CREATE DATABASE {name} OWNER {ORDINARY}")
        return self.url(name, ORDINARY)


@asynccontextmanager
async def postgres_server():
    with tempfile.TemporaryDirectory(prefix="svcat-postgres-") as name:
        folder = Path(name)
        if os.geteuid() == 0:
            # Another user cannot read root's cache, and the programs know where they were installed.
            await install_into(POSTGRESQL, folder / "programs")
            programs = folder / "programs" / "bin"
            os.chown(folder, NOBODY, NOBODY)
        else:
            programs = await installed(POSTGRESQL)
        server = Postgres(folder, programs)
        await server.create()
        await server.start()
        try:
            assert await server.execute(f"CREATE ROLE {ORDINARY} LOGIN")
            yield server
        finally:
            await server.stop()
