"""`svcat-bot audit`, `svcat-bot digest` and `svcat-bot database`"""

from collections.abc import Awaitable, Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from bot.cli.options import Config, moment
from bot.errors import UserError

if TYPE_CHECKING:
    from bot.settings.schema import Settings
    from bot.store.database import Database

R = TypeVar("R")

audit = typer.Typer(no_args_is_help=True, help="Export or verify the audit log.")
database = typer.Typer(no_args_is_help=True, help="Back up the database, or move it to PostgreSQL.")


class Format(StrEnum):
    jsonl = "jsonl"
    csv = "csv"
    markdown = "markdown"


def with_database(config: Config, work: "Callable[[Database, Settings], Awaitable[R]]") -> R:
    import asyncio
    from contextlib import aclosing

    from bot.clock import Clock
    from bot.logs import configure_logs
    from bot.settings.loading import load_settings
    from bot.store.database import Database, Unavailable

    settings = load_settings(config)
    configure_logs("warning")

    async def opened() -> R:
        async with aclosing(Database(settings.database, Clock())) as store:
            await store.open(create=False)
            try:
                return await work(store, settings)
            except Unavailable as error:
                raise UserError(f"The database is unavailable: {error}.") from error

    return asyncio.run(opened())


@audit.command()
def export(
    config: Config,
    since: Annotated[str | None, typer.Option(help="A time, or a duration before now such as 7d.")] = None,
    until: Annotated[str | None, typer.Option(help="Likewise; entries at this moment are left out.")] = None,
    actor: Annotated[
        str | None, typer.Option("--actor", "--person", help="A Slack user id or Kubernetes user.")
    ] = None,
    incident: Annotated[
        str | None, typer.Option(help="An incident's id; those merged into it are included.")
    ] = None,
    format: Annotated[
        Format, typer.Option("--format", "--output", "-o", case_sensitive=False)
    ] = Format.jsonl,
) -> None:
    """Write the audit log to standard output, or with -o markdown an incident's post-mortem."""
    from functools import partial

    from msgspec.structs import replace

    from bot.cli import exporting
    from bot.incidents import post_mortem
    from bot.incidents.post_mortem_text import as_markdown
    from bot.store import audit as log
    from bot.store import incidents

    if format is Format.markdown and not incident:
        raise UserError("A post-mortem in Markdown is of one incident; name it with --incident.")
    start, end = (
        moment(text, name, ago=True) if text else None
        for text, name in ((since, "--since"), (until, "--until"))
    )

    async def write(store: "Database", _: "Settings") -> None:
        async with store.read() as tx:
            family = await incidents.family(tx, incident.lower()) if incident else None
            if family and not await log.latest(tx, family[0], 1):
                raise UserError(
                    f"The audit log has no incident {incident}. Its id is at the foot of its card."
                )
        entries = partial(log.entries, store, since=start, until=end, actor=actor)
        if format is not Format.markdown:
            await exporting.WRITERS[format](entries(incidents=family))
        elif incident:
            async with store.read() as tx:
                gathered = await post_mortem.gather(tx, incident.lower())
            asked_for = [entry async for entry in entries(incidents=gathered.ids)]
            print(as_markdown(replace(gathered, timeline=asked_for)))

    with_database(config, write)


@audit.command()
def verify(
    config: Config,
    head: Annotated[
        str | None,
        typer.Option(help="A hash from a Slack thread or the bot's log, which must be in the chain."),
    ] = None,
) -> None:
    """Check every entry's hash. Exits 1 and names the first bad entry."""
    from bot.store import audit as log

    if head is not None and len(head.strip()) < 8:
        raise UserError("--head needs at least the first 8 characters of a hash.")
    verdict = with_database(config, lambda store, _: log.verify(store, head and head.strip().lower()))
    if verdict.problem:
        print(f"The audit log is broken: {verdict.problem}.")
        raise typer.Exit(1)
    print(f"The audit log is intact: {verdict.entries} entries, head {verdict.head}")


def digest(
    config: Config, send: Annotated[bool, typer.Option("--send", help="Post it to Slack now.")] = False
) -> None:
    """Print the digest of the latest period, or send it now."""
    from bot.cli.plain_text import printable
    from bot.digest.outline import as_text
    from bot.digest.schedule import current_digests

    async def report(store: "Database", settings: "Settings") -> None:
        async with store.read() as tx:
            digests = await current_digests(tx, settings)
        if send:
            from bot.slack.digest_message import post_digests

            await post_digests(settings, digests)
        for channel, each in digests:
            print(f"Sent to {channel}." if send else printable(as_text(each)))

    with_database(config, report)


@database.command()
def copy(
    config: Config,
    to: Annotated[
        str, typer.Option(envvar="SVCAT_COPY_TO", help="An empty database: postgresql://… or sqlite:///FILE.")
    ],
) -> None:
    """Copy everything, with the audit chain intact. To a file it is a backup; to PostgreSQL, a move."""
    from contextlib import aclosing

    from bot.store.database import Database
    from bot.store.transfer import transfer

    async def run(source: Database, _: "Settings") -> None:
        async with aclosing(Database(to, source.clock)) as target:
            if target.name == source.name:
                raise UserError("--to names the database that the settings already use.")
            await target.open()
            verdict = await transfer(source, target)
        if verdict.problem:
            print(f"The copy is broken: {verdict.problem}.")
            raise typer.Exit(1)
        print(f"Copied to {target.name}: {verdict.entries} audit entries, head {verdict.head}")

    with_database(config, run)
