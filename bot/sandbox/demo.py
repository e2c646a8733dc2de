"""`svcat-bot demo`: the real service, a real control plane, and staged faults."""

import asyncio
import shlex
import signal
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from bot.errors import UserError
from bot.sandbox import faults
from bot.sandbox.bot_process import BotProcess
from bot.sandbox.cluster import sandbox_cluster
from bot.sandbox.slack.page import add_page
from bot.sandbox.slack.server import SlackServer
from bot.sandbox.slack.workspace import APP_TOKEN, APPROVER, BOT_TOKEN, SECOND_APPROVER
from bot.sandbox.stage import Stage, container

_TEAM_CHANNEL, _ON_CALL_GROUP = "C0SHOP", "S0ONCALL"
_STORM = 60
_FIXED = ("clusters", "slack", "database", "http", "heartbeat")
_SETTINGS = {
    "hold": "4s",
    "group_wait": "3s",
    "remind_after": "3m",
    "limits": {"cards_per_minute": 12},
    "approvers": [_ON_CALL_GROUP],
    "cli_approvers": ["svcat-bot"],
    "log_namespaces": ["*"],
    "config_map_changes": True,
    "routes": [{"namespaces": ["shop", "tenant-*"], "channel": _TEAM_CHANNEL, "mention": [SECOND_APPROVER]}],
    "links": [
        {"text": "Runbook", "url": "https://wiki.example.com/runbooks/{code}"},
        {
            "text": "Dashboard",
            "url": "https://grafana.example.com/d/pods?var-namespace={namespace}&from={start}&to={end}",
        },
    ],
    "digests": [{"cron": "*/10 * * * *"}],
}


def with_absolute_paths(value: Any, folder: Path, key: str = "") -> Any:
    """The user's settings are copied to the sandbox's folder, where their relative paths would lead nowhere."""
    if isinstance(value, dict):
        return {name: with_absolute_paths(item, folder, str(name)) for name, item in value.items()}
    if isinstance(value, list):
        return [with_absolute_paths(item, folder, key) for item in value]
    if isinstance(value, str) and (key == "playbooks" or key.endswith("_file")):
        return str(folder / Path(value).expanduser())
    return value


async def run_demo(port: int, storm: bool, overrides: dict[str, Any]) -> None:
    task = asyncio.current_task()
    assert task
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with suppress(asyncio.CancelledError):
        await _demo(port, storm, overrides)
    print("\nStopped, and the sandbox is gone.")


async def _demo(port: int, storm: bool, overrides: dict[str, Any]) -> None:
    async with AsyncExitStack() as stack:
        slack = SlackServer()
        add_page(slack)
        slack.workspace.channels[_TEAM_CHANNEL] = "team-shop"
        slack.workspace.groups[_ON_CALL_GROUP] = [APPROVER, SECOND_APPROVER]
        stack.push_async_callback(slack.stop)
        try:
            await slack.start(port)
        except OSError as error:
            raise UserError(f"Cannot listen on port {port}: {error.strerror}. Leave out --port.") from error
        print("Starting etcd, the API server, the controller manager and the scheduler…", flush=True)
        plane = await stack.enter_async_context(sandbox_cluster())
        # Whatever else is overridden, the bot sees only the sandbox. Token files let other commands use its settings.
        settings = {key: value for key, value in (_SETTINGS | overrides).items() if key not in _FIXED}
        (plane.folder / "bot-token").write_text(BOT_TOKEN)
        (plane.folder / "app-token").write_text(APP_TOKEN)
        tokens = {"bot_token_file": "bot-token", "app_token_file": "app-token"}
        bot = BotProcess(plane.folder, plane.bot_kubeconfig, slack.api_url, **settings, slack=tokens)
        stack.push_async_callback(bot.kill)
        process = await bot.start()
        # `make demo` puts no svcat-bot on the PATH.
        audit = shlex.join([*bot.command, "audit", "export", "--config", str(bot.config)])
        print(
            f"\n    Open {slack.url}\n\n"
            f"Look at the cluster:  kubectl --kubeconfig {plane.admin_kubeconfig} get pods -A\n"
            f"Read the audit log:   {audit}\n"
            "Ctrl-C stops everything.\n",
            flush=True,
        )
        stage = Stage(plane)
        stack.push_async_callback(stage.stop)
        await _stage_incidents(stage, storm)
        print("All faults are staged.", flush=True)
        await process.wait()
        raise UserError(f"The bot stopped:\n{bot.log.read_text()[-1500:]}")


async def _stage_incidents(stage: Stage, storm: bool) -> None:
    cart = await faults.first_release(stage)
    # Healthy and with two revisions, to try the commands on.
    await faults.release(stage, await faults.first_release(stage, name="checkout"), "Release 1.1: gift cards")
    await faults.placeholder_version(stage)
    await faults.liveness_restarts(
        stage, "kube-service-catalog", "broker", image="registry.example.com/service-catalog:v3.10"
    )
    hungry = container("search", behaviour={"MEMORY": 300}, resources={"limits": {"memory": "256Mi"}})
    await stage.deployment("shop", hungry)
    await faults.database_down(stage)
    # Another team's victim of it, whose channel gets a pointer.
    refused = "fatal: dial tcp db.billing.svc.cluster.local:5432: connect: connection refused"
    await stage.deployment("shop", container("payments", behaviour={"EXIT": 1, "LOG": refused}))
    await faults.service_misses_its_pods(stage)
    catalog = await faults.catalog(stage)
    await faults.stale_operator(stage)
    await faults.renamed_resources(stage)
    await faults.undeletable_content(stage, catalog, ("team-a", "team-b", "team-c"))
    await faults.bad_deploy(stage, cart)
    for number in range(_STORM if storm else 0):
        crashing = container("worker", behaviour={"EXIT": 1, "LOG": "fatal: cannot reach the queue"})
        await stage.deployment(f"tenant-{number}", crashing)
