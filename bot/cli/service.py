"""`svcat-bot run` and `svcat-bot demo`"""

import gc
import os
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import Config
from bot.errors import UserError
from bot.light_imports import as_if_missing


def run(config: Config) -> None:
    """Watch the clusters, post diagnoses to Slack, and run approved fixes."""
    _fill_closed_streams()
    gc.disable()  # until the clusters are listed: starting makes many objects and little garbage
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # or it reads every package's entry points
    with as_if_missing("rich"):  # structlog would load it for coloured tracebacks, and the logs are JSON
        from bot.logs import configure_logs
    from bot.settings.loading import load_settings, load_tokens

    settings = load_settings(config)
    tokens = load_tokens(settings.slack)
    configure_logs(settings.log_level)

    import uvloop

    from bot.service.service import serve

    uvloop.run(serve(settings, tokens))


def _fill_closed_streams() -> None:
    """Or uvloop's own files get their numbers, and it aborts the process when it closes one of those."""
    while (number := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(number)


def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="For the page. Default: a free one.")] = 0,
    storm: Annotated[bool, typer.Option("--storm", help="Also break 60 workloads at once.")] = False,
    config: Annotated[
        Path | None, typer.Option("--config", "-c", help="Settings to try, over the demo's own.")
    ] = None,
) -> None:
    """Run the service against a local control plane with staged faults, and a stand-in for Slack."""
    import asyncio

    from bot.yaml_files import read_documents

    try:
        from bot.sandbox.demo import run_demo, with_absolute_paths
    except ModuleNotFoundError as error:
        raise UserError(
            "The demo needs the sandbox extra, which the image leaves out. "
            "In a checkout, run `make demo`, or pip install '.[sandbox]'."
        ) from error
    overrides = (
        {key: value for each in read_documents(config) for key, value in each.data.items()} if config else {}
    )
    if config:
        overrides = with_absolute_paths(overrides, config.absolute().parent)
    asyncio.run(run_demo(port, storm, overrides))
