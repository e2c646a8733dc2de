"""`svcat-bot fix` and `svcat-bot doctor`"""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import Config
from bot.cli.plain_text import printable
from bot.cli.records import with_database
from bot.errors import UserError


def fix(
    incident: Annotated[
        str, typer.Argument(help="The id at the foot of its card, or in `svcat-bot digest`.")
    ],
    config: Config,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    which: Annotated[str | None, typer.Option("--fix", help="The fix's id, where there are several.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Undo the incident's last fix.")] = False,
    kubeconfig: Annotated[
        Path | None, typer.Option(help="Your own credentials, if the settings hold the bot's.")
    ] = None,
    context: Annotated[str | None, typer.Option(help="The context in that kubeconfig.")] = None,
) -> None:
    """Approve and run an incident's fix from a terminal, as your Kubernetes identity. For when Slack is down."""
    from bot.cluster.live.credentials import Source
    from bot.service.terminal_fix import Request, fix_from_terminal

    def confirm(question: str) -> bool:
        if not yes and not sys.stdin.isatty():
            raise UserError("There is no terminal to ask in. Read the plan above, then add --yes.")
        return yes or ask_at_terminal(question)

    caller = Source(kubeconfig, context) if kubeconfig or context else None
    request = Request(
        incident.lower(), which, undo, caller, lambda text: print(printable(text), flush=True), confirm
    )
    raise typer.Exit(
        0 if with_database(config, lambda store, settings: fix_from_terminal(store, settings, request)) else 1
    )


def ask_at_terminal(question: str) -> bool:
    """asyncio's own handler would put Ctrl-C off until the question has been answered."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return typer.confirm(question, err=True)
    finally:
        signal.signal(signal.SIGINT, before)


def doctor(config: Config) -> None:
    """Check the tokens, scopes, channels, RBAC and database, and say how to mend each. Exits 1 on a failure."""
    import asyncio

    from bot.logs import configure_logs
    from bot.service.doctor import examine
    from bot.settings.loading import load_settings

    settings = load_settings(config)
    configure_logs("error")

    async def report() -> bool:
        healthy = True
        async for result in examine(settings):
            healthy &= result.state != "FAIL"
            print(printable(f"{result.state:5} {result.topic}: {result.text}"), flush=True)
        return healthy

    raise typer.Exit(0 if asyncio.run(report()) else 1)
