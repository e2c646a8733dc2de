"""The repositories that may get pull requests."""

from pathlib import Path
from typing import Literal

from bot.settings.sections import Section
from bot.settings.values import Url


class Repository(Section):
    url: str
    forge: Literal["github", "gitlab", "gitea"]
    api_url: Url | None = None
    token_file: Path
