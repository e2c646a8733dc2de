"""The `svcat-bot` program."""

import sys

import typer

from bot.cli import diagnose
from bot.errors import UserError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(diagnose.diagnose)


@app.callback()
def about() -> None:
    """Finds the root cause of Kubernetes and OpenShift failures, and fixes them on approval in Slack."""


def main() -> None:
    try:
        app(prog_name="svcat-bot")
    except UserError as error:
        print(f"svcat-bot: {error}", file=sys.stderr)
        sys.exit(2)
