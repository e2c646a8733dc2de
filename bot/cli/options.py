"""Options that several commands share."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from bot.errors import UserError

Config = Annotated[Path, typer.Option("--config", "-c", envvar="SVCAT_CONFIG", help="The settings file.")]
Playbooks = Annotated[
    list[Path] | None, typer.Option("--playbooks", help="A folder of your own playbooks. May be repeated.")
]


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
