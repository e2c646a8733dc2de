"""`svcat-bot diagnose`"""

from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import Playbooks, moment
from bot.errors import UserError

if TYPE_CHECKING:
    from bot.diagnosis.library import Library
    from bot.diagnosis.report import Report


class Output(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


def diagnose(
    paths: Annotated[
        list[str] | None, typer.Argument(help="Dumps: folders, archives, files, or - for standard input.")
    ] = None,
    kubeconfig: Annotated[Path | None, typer.Option(help="For a live cluster.")] = None,
    context: Annotated[str | None, typer.Option(help="For a live cluster.")] = None,
    playbooks: Playbooks = None,
    now: Annotated[
        str | None, typer.Option(help="The moment to judge from. Default: when the dump was taken.")
    ] = None,
    output: Annotated[Output, typer.Option("--output", "-o", case_sensitive=False)] = Output.text,
) -> None:
    """Diagnose dumps or, with no path, a live cluster. Reads only. Exits 1 when it finds an alert."""
    import gc
    import json

    from bot.cli import rendering
    from bot.diagnosis.loading import load_library, problems_of
    from bot.diagnosis.offline import diagnose_files
    from bot.logs import configure_logs
    from bot.model.tuning import Tuning

    if paths and (kubeconfig or context):
        raise UserError("Give either dumps, or --kubeconfig and --context for a live cluster, not both.")
    gc.disable()  # one pass, which keeps nearly all that it builds
    configure_logs("warning")
    when, library = moment(now, "--now") if now else None, load_library(playbooks or ())
    if paths:
        report = diagnose_files(paths, library, Tuning(), when)
    else:
        report = _live(kubeconfig, context, library, when or datetime.now(UTC))
    report.gaps[:0] = map(str, problems_of(library))
    if output is Output.json:
        print(json.dumps(report.as_json(), indent=2))
    elif output is Output.markdown:
        print(rendering.markdown(report))
    else:
        rendering.print_tree(report)
    raise typer.Exit(1 if report.alerts else 0)


def _live(kubeconfig: Path | None, context: str | None, library: "Library", now: datetime) -> "Report":
    import asyncio
    from contextlib import aclosing

    from bot.cluster.live.client import Client
    from bot.cluster.live.credentials import Source
    from bot.diagnosis.fresh import check_reachable, diagnose_live
    from bot.model.tuning import Tuning

    source = Source(kubeconfig, context)
    name = source.context_name()

    async def once() -> "Report":
        async with aclosing(Client(source)) as client:
            await check_reachable(client, name)
            return await diagnose_live(client, library, Tuning(), now)

    return asyncio.run(once())
