"""The service as a process, seen from outside."""

import asyncio
import json
import sys
from contextlib import aclosing
from dataclasses import dataclass

import aiohttp

from bot.clock import Clock
from bot.sandbox.bot_process import BotProcess
from bot.sandbox.processes import until
from bot.settings.loading import load_settings
from bot.store import audit
from bot.store.database import Database


@dataclass
class Ran:
    status: int
    out: str
    err: str


async def run(*command, stdin=None, **options):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *map(str, command), stdin=pipe, stdout=pipe, stderr=pipe, **options
    )
    out, err = await process.communicate(stdin)
    return Ran(process.returncode, out.decode(), err.decode())


async def svcat_bot(*arguments, **options):
    return await run(sys.executable, "-m", "bot", *arguments, **options)


class RunningBot(BotProcess):
    def output(self):
        return self.log.read_text() if self.log.exists() else ""

    def logged(self, event):
        lines = (
            json.loads(line)
            for line in self.output().splitlines()
            if line.startswith("{") and line.endswith("}")
        )
        return [line for line in lines if event in line["event"]]

    async def cli(self, *arguments):
        return await run(
            *self.command, *arguments, "--config", self.config, env=self.environment, cwd=self.config.parent
        )

    async def get(self, path):
        try:
            async with (
                aiohttp.ClientSession() as session,
                session.get(f"http://127.0.0.1:{self.port}{path}") as answer,
            ):
                return answer.status, await answer.text()
        except aiohttp.ClientError:
            return 0, ""

    async def ready(self):
        async def is_ready():
            assert self.process.returncode is None, self.output()
            return (await self.get("/readyz"))[0] == 200

        await until(is_ready, "/readyz")

    async def has_sent_all(self):
        """Killed between a post and its record, the bot would post that card again."""

        async def owes_nothing():
            return "svcat_outbox_depth 0.0" in (await self.get("/metrics"))[1]

        await until(owes_nothing, "the outbox to be empty")

    def _database(self):
        return aclosing(Database(load_settings(self.config).database, Clock()))

    async def audit(self, event=None):
        async with self._database() as database:
            return [
                entry.as_json() async for entry in audit.entries(database) if event in (None, entry.event)
            ]

    async def audited(self, event, seconds=60):
        return (await until(lambda: self.audit(event), f"the audit event {event}", seconds))[-1]

    async def assert_fixed_on_record(self):
        events = [entry["event"] for entry in await self.audit()]
        order = [
            events.index(name)
            for name in ("detected", "approved", "step-started", "step-finished", "verified")
        ]
        assert order == sorted(order)
        async with self._database() as database:
            assert not (await audit.verify(database)).problem
