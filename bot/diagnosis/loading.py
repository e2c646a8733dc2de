"""Loads the built-in playbooks and the user's."""

from collections.abc import Iterable
from pathlib import Path

from bot.diagnosis.library import Library, python_playbooks


def load_library(folders: Iterable[Path] = ()) -> Library:
    return Library(python_playbooks())
