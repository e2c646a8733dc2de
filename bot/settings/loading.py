"""Reads the settings file and the tokens."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_settings import SettingsError

from bot.errors import UserError
from bot.settings.schema import Settings, Slack
from bot.settings.sections import Section
from bot.yaml_files import Document, read_documents

_SQLITE = "sqlite:///"


@dataclass(frozen=True)
class Tokens:
    bot: str = field(repr=False)
    app: str = field(repr=False)


def load_settings(path: Path) -> Settings:
    """Relative paths in the file are taken from the file's own folder."""
    documents = read_documents(path) or [Document(path, None, {})]
    if len(documents) > 1:
        raise documents[1].error((), "settings are one YAML document, and a second begins here")
    data = _without_blanks(documents[0].data)
    data.setdefault("slack", {})
    if private := [key for key in data if key.startswith("_")]:
        raise documents[0].error(private[:1], "no such key")
    try:
        settings = Settings(**data)
    except ValidationError as error:
        raise documents[0].invalid(error, _known_keys()) from error
    except SettingsError as error:
        raise UserError(f"An SVCAT_ environment variable is not valid JSON: {error}") from error

    folder = path.absolute().parent
    _anchor_paths(settings, folder)
    if settings.database.startswith(_SQLITE):
        settings.database = f"{_SQLITE}{folder / Path(settings.database.removeprefix(_SQLITE)).expanduser()}"
    return settings


def _anchor_paths(value: Any, folder: Path) -> Any:
    if isinstance(value, Path):
        return folder / value.expanduser()
    if isinstance(value, list):
        return [_anchor_paths(item, folder) for item in value]
    if isinstance(value, BaseModel):
        for key, item in value:
            vars(value)[key] = _anchor_paths(item, folder)
    return value


def read_credential(file: Path) -> str:
    """Read at each use, so that a rotated Secret needs no restart. No error quotes the content."""
    try:
        credential = file.read_text("utf-8-sig").strip()
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{file} does not hold text.") from None
    if not credential:
        raise UserError(f"{file} is empty.")
    return credential


def load_tokens(slack: Slack) -> Tokens:
    bot = _token("SLACK_BOT_TOKEN", slack.bot_token_file, "xoxb-", "OAuth & Permissions")
    return Tokens(bot, _token("SLACK_APP_TOKEN", slack.app_token_file, "xapp-", "Basic Information"))


def _token(variable: str, file: Path | None, prefix: str, page: str) -> str:
    file = file or (Path(named) if (named := os.environ.get(f"{variable}_FILE")) else None)
    try:
        token = (file.read_text("utf-8-sig") if file else os.environ.get(variable, "")).strip()
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(f"Cannot read the token file {file}: {error}") from error
    cure = f"Set it to the token that begins with {prefix}, from the Slack app's {page} page."
    if not token:
        raise UserError(f"{file or variable} is {'empty' if file else 'not set'}. {cure}")
    if not token.startswith(prefix) or not token.isascii() or len(token.split()) > 1:
        raise UserError(f"{file or variable} holds something else than the expected token. {cure}")
    return token


def _without_blanks(value: Any) -> Any:
    """A key with nothing after it is as good as absent."""
    if isinstance(value, dict):
        return {key: _without_blanks(item) for key, item in value.items() if item is not None}
    return [_without_blanks(item) for item in value] if isinstance(value, list) else value


def _known_keys() -> list[str]:
    sections = Section.__subclasses__()
    sections += [child for section in sections for child in section.__subclasses__()]
    return [*Settings.model_fields, *(key for section in sections for key in section.model_fields)]
