"""The real service, as a child process aimed at the sandbox and nothing else."""

import asyncio
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bot.sandbox.processes import LOOPBACK, free_port, kill, spawn
from bot.sandbox.slack.workspace import APP_TOKEN, APPROVER, BOT_TOKEN, CHANNEL, SECOND_APPROVER


class BotProcess:
    def __init__(self, folder: Path, kubeconfig: Path, slack_url: str, **settings: Any) -> None:
        self.config = folder / "settings.json"
        self.log = folder / "bot.log"
        self.port = free_port()
        self.command: Sequence[str] = (sys.executable, "-m", "bot")
        self.process: asyncio.subprocess.Process | None = None
        inherited = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith(("SVCAT_", "SLACK_", "KUBE"))
        }
        self.environment = {
            **inherited,
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN,
            "KUBECONFIG": str(kubeconfig),
            "TMPDIR": str(folder),
        }
        self.settings = {
            "clusters": [{"name": "sandbox", "kubeconfig": str(kubeconfig)}],
            "approvers": [APPROVER, SECOND_APPROVER],
            "fixes": "all",
            "http": {"host": LOOPBACK, "port": self.port},
            **settings,
            "slack": {"channel": CHANNEL, **settings.get("slack", {}), "api_url": slack_url},
        }
        self.save()

    def save(self) -> None:
        self.config.write_text(json.dumps(self.settings, indent=2))

    async def start(self) -> asyncio.subprocess.Process:
        self.save()
        command = (*self.command, "run", "--config", self.config)
        self.process = await spawn(*command, log=self.log, env=self.environment, cwd=self.config.parent)
        return self.process

    async def kill(self) -> None:
        if self.process:
            await kill(self.process)
