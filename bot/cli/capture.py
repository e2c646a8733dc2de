"""`svcat-bot capture`"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import Context, Kubeconfig, Namespaces, Playbooks, context_namespace
from bot.cli.plain_text import printable
from bot.errors import UserError

if TYPE_CHECKING:
    from bot.diagnosis.capturing import Capture
    from bot.diagnosis.library import Library

_MOST_DIFFERENCES = 10


def capture(
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="FILE", help="Where to write it, or - for standard output."),
    ],
    namespaces: Namespaces = None,
    expect: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write its diagnosis, as a case's expect.json.")
    ] = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    playbooks: Playbooks = None,
) -> None:
    """Write a masked dump of a live cluster, which diagnose replays to the same result. Reads only."""
    import json

    from bot.diagnosis.capturing import expectation
    from bot.diagnosis.loading import load_library, problems_of
    from bot.logs import configure_logs

    if expect is not None and os.path.realpath(expect) == os.path.realpath(output):
        raise UserError("--expect and -o name the same file.")
    configure_logs("warning")
    with ExitStack() as stack:
        # Opened first, so that a bad path is found before the cluster is read.
        write = stack.enter_context(_writer(output))
        write_expected = stack.enter_context(_writer(expect)) if expect is not None else None
        library = load_library(playbooks or ())
        for problem in problems_of(library):
            _tell(str(problem))
        result = _take(kubeconfig, context, library, tuple(namespaces or ()))
        write(result.text)
        if write_expected:
            write_expected(json.dumps(expectation(result.replayed), indent=2) + "\n")
    _describe(result, "standard output" if output == "-" else output)


def _take(
    kubeconfig: Path | None, context: str | None, library: "Library", namespaces: tuple[str, ...]
) -> "Capture":
    import asyncio
    from contextlib import aclosing

    from bot.cluster.captures.recording import RecordingClient
    from bot.cluster.live.credentials import Source
    from bot.diagnosis import capturing
    from bot.diagnosis.fresh import check_reachable
    from bot.diagnosis.live import read_live
    from bot.diagnosis.report import report
    from bot.diagnosis.selection import Selection
    from bot.model.tuning import Tuning

    source = Source(kubeconfig, context)
    name, selection = source.context_name(), Selection(namespaces, home=context_namespace(source))

    async def once() -> "Capture":
        async with aclosing(RecordingClient(source)) as client:
            await check_reachable(client, name)
            now = datetime.now(UTC)
            engine, scope = await read_live(client, library, Tuning(), now, selection)
        return capturing.capture(engine, client.recording, report(engine, now, scope=scope), name)

    return asyncio.run(once())


@contextmanager
def _writer(target: str) -> Iterator[Callable[[str], object]]:
    """A file is replaced only by a whole one, which its owner alone may read."""
    if target == "-":
        yield lambda text: sys.stdout.buffer.write(text.encode())
        return
    path = Path(os.path.realpath(target))
    try:
        if path.exists() and not path.is_file():
            raise UserError(
                f"Cannot write {target}: it is not a regular file. Name one, or - for standard output."
            )
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".capture-")
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8") as file:
                yield file.write
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {target}: {error.strerror}.") from error


def _describe(result: "Capture", target: str) -> None:
    from bot.model.words import count, listing

    replayed, whole = result.replayed, result.extent.logs_and_events
    held = f"namespace {listing(sorted(whole), 8)}" if whole else "every readable namespace"
    _tell(f"Captured {held}, with {count(len(replayed.alerts), 'alert')}, to {target}.")
    if replayed.unseen:
        _tell(f"Namespace {listing(replayed.unseen)} may not be read, so it is not in it.")
    if whole and result.extent.objects is None:
        _tell("The diagnosis rests on other namespaces too, so it holds the objects of every readable one.")
    if result.differences:
        _tell("It does not replay quite as the live cluster, since something that it rests on is withheld:")
        for difference in result.differences[:_MOST_DIFFERENCES]:
            _tell(f"  {difference}")
        if more := result.differences[_MOST_DIFFERENCES:]:
            _tell(f"  and {len(more)} more")
    else:
        _tell("It replays to the same diagnosis.")
    _tell("Masking is best effort, and names and addresses stay: read it before you share it.")


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr)
