"""`svcat-bot diagnose`"""

import sys
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import (
    AllNamespaces,
    Context,
    Kubeconfig,
    Namespaces,
    Playbooks,
    context_namespace,
    moment,
)
from bot.cli.plain_text import printable
from bot.errors import UserError

if TYPE_CHECKING:
    from bot.diagnosis.library import Library
    from bot.diagnosis.report import Report
    from bot.diagnosis.selection import Selection


class Output(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


class FailOn(StrEnum):
    critical = "critical"
    warning = "warning"
    info = "info"


def diagnose(
    paths: Annotated[
        list[str] | None, typer.Argument(help="Dumps: folders, archives, files, or - for standard input.")
    ] = None,
    namespaces: Namespaces = None,
    all_namespaces: AllNamespaces = False,
    objects: Annotated[
        list[str] | None,
        typer.Option(
            "--for", metavar="KIND/NAME", help="Only this object, with its causes. May be repeated."
        ),
    ] = None,
    wait: Annotated[
        str | None,
        typer.Option(
            metavar="DURATION", help="Return once all is well, or fail on what is wrong after this long."
        ),
    ] = None,
    fail_on: Annotated[
        FailOn,
        typer.Option(
            case_sensitive=False, metavar="SEVERITY", help="Exit 1 from critical, warning or info up."
        ),
    ] = FailOn.warning,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    playbooks: Playbooks = None,
    now: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="The moment to judge from. Default: when the dump was taken."),
    ] = None,
    output: Annotated[
        Output,
        typer.Option(
            "--output", "-o", case_sensitive=False, metavar="FORMAT", help="text, json or markdown."
        ),
    ] = Output.text,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="List every gap.")] = False,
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
    if wait is not None and (paths or now):
        raise UserError("--wait follows a live cluster, so it goes with neither a dump nor --now.")
    if namespaces and all_namespaces:
        raise UserError("Give either -n or -A, not both.")
    selection, patience = _selection(namespaces or [], objects or []), _patience(wait)
    if patience is None:
        gc.disable()  # one pass, which keeps nearly all that it builds
    configure_logs("warning")
    when, library = moment(now, "--now") if now else None, load_library(playbooks or ())
    if paths:
        report = diagnose_files(paths, library, Tuning(), when, selection)
    else:
        report = _live(kubeconfig, context, library, selection, all_namespaces, when, patience, fail_on)
    report.gaps[:0] = report.main_gaps[:0] = [str(problem) for problem in problems_of(library)]
    if output is Output.json:
        print(json.dumps(report.as_json(), indent=2))
    elif output is Output.markdown:
        print(rendering.markdown(report, verbose))
    else:
        rendering.print_tree(report, verbose)
    if report.reaches(fail_on):
        raise typer.Exit(1)
    if report.unseen:
        raise UserError(f"Cannot tell whether all is well: namespace {', '.join(report.unseen)} is not seen.")


def _selection(namespaces: list[str], objects: list[str]) -> "Selection":
    from bot.diagnosis.naming import parse
    from bot.diagnosis.selection import Selection

    selection = Selection(tuple(namespaces), tuple(map(parse, objects)))
    if any(written.cluster for written in selection.objects):
        raise UserError("--for names an object. Choose its cluster with --context.")
    return selection


def _patience(wait: str | None) -> timedelta | None:
    from bot.model.words import parse_duration

    try:
        return None if wait is None else parse_duration(wait)
    except ValueError as error:
        raise UserError(f"--wait: {error}.") from error


def _live(
    kubeconfig: Path | None,
    context: str | None,
    library: "Library",
    selection: "Selection",
    all_namespaces: bool,
    when: datetime | None,
    patience: timedelta | None,
    fail_on: FailOn,
) -> "Report":
    import asyncio
    from contextlib import aclosing
    from dataclasses import replace

    from bot.clock import Clock
    from bot.cluster.live.client import Client
    from bot.cluster.live.credentials import Source
    from bot.diagnosis.fresh import check_reachable
    from bot.diagnosis.live import diagnose_live, wait_live
    from bot.model.tuning import Tuning

    source, clock = Source(kubeconfig, context), Clock()
    name = source.context_name()
    selection = selection if all_namespaces else replace(selection, home=context_namespace(source))

    async def run() -> "Report":
        async with aclosing(Client(source)) as client:
            await check_reachable(client, name)
            if patience is None:
                return await diagnose_live(client, library, Tuning(), when or clock.now(), selection)
            return await wait_live(client, library, selection, clock, patience, fail_on.value, _tell_waiting)

    report = replace(asyncio.run(run()), cluster=name, context="" if source.in_cluster else name)
    if report.scope.fell_back:
        _tell(f"You may not list pods in the whole cluster, so this is the context's {report.scope} only.")
    return report


def _tell_waiting(text: str) -> None:
    _tell(f"Waiting: {text}")


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
