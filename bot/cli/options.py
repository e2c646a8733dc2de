"""Options that several commands share."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.errors import UserError

if TYPE_CHECKING:
    from bot.cluster.live.credentials import Source

Config = Annotated[Path, typer.Option("--config", "-c", envvar="SVCAT_CONFIG", help="The settings file.")]
Playbooks = Annotated[
    list[Path] | None, typer.Option("--playbooks", help="A folder of your own playbooks. May be repeated.")
]
Kubeconfig = Annotated[Path | None, typer.Option("--kubeconfig", help="For a live cluster.")]
Context = Annotated[str | None, typer.Option("--context", help="For a live cluster.")]
Namespaces = Annotated[
    list[str] | None,
    typer.Option(
        "--namespace", "-n", metavar="NS", help="Only this namespace, with its causes. May be repeated."
    ),
]
AllNamespaces = Annotated[
    bool,
    typer.Option("--all-namespaces", "-A", help="The whole cluster, never just the context's namespace."),
]


def context_namespace(source: "Source") -> str:
    """The one that kubectl would use."""
    return source.namespace()


def moment(text: str, option: str, *, ago: bool = False) -> datetime:
    """An ISO time, which is UTC unless it says otherwise. With `ago`, also a duration before now."""
    from bot.model.words import parse_duration

    try:
        parsed = datetime.fromisoformat(text.strip())
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        try:
            if ago:
                return datetime.now(UTC) - parse_duration(text)
        except ValueError:
            pass
    also = ", or a duration such as 7d" if ago else ""
    raise UserError(f"{option}: {text!r} is not a time. Write it like 2026-03-10T12:00:00Z{also}.")
