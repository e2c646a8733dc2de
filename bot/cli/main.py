"""The `svcat-bot` program."""

import gc
import io
import sys
from typing import Annotated

import typer

from bot.cli import capture, diagnose, fix, playbook, records, service
from bot.cli.plain_text import printable
from bot.errors import UserError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    service.run,
    service.demo,
    diagnose.diagnose,
    capture.capture,
    fix.fix,
    records.digest,
    fix.doctor,
):
    app.command()(command)
app.add_typer(records.audit, name="audit")
app.add_typer(playbook.playbook, name="playbook")
app.add_typer(records.database, name="database")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"svcat-bot {version('svcat-bot')}")
        raise typer.Exit


@app.callback()
def about(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Finds the root cause of Kubernetes and OpenShift failures, and fixes them on approval in Slack."""


def main(arguments: list[str] | None = None, program: str = "svcat-bot") -> None:
    gc.set_threshold(20_000)  # imports and dumps make many objects and little garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal that lacks a character must not end the command
    try:
        app(arguments, prog_name=program)
    except UserError as error:
        print(f"{program}: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
