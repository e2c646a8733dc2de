"""Loads the built-in playbooks and the user's."""

import dataclasses
import importlib
import pkgutil
from collections.abc import Iterable
from pathlib import Path

from bot.diagnosis.declarative.compiler import compile_file
from bot.diagnosis.interface import Playbook
from bot.diagnosis.library import Library
from bot.errors import UserError

# Found by name, since the families import `bot`.
_FAMILIES = "playbooks"
BUILT_IN = Path(importlib.import_module(_FAMILIES).__path__[0])


def load_library(folders: Iterable[Path] = ()) -> Library:
    own = [playbook for folder in dict.fromkeys(folders) for playbook in users_playbooks(folder)]
    taken = {playbook.name for playbook in own}
    # A release that adds a playbook must not break a user's of the same code, so the user's has the last word.
    declared = [each for path in playbook_files(BUILT_IN) for each in compile_file(path, built_in=True)]
    built_in = [
        dataclasses.replace(each, name=f"{each.name} (built in)") if each.name in taken else each
        for each in (*_python_playbooks(), *(each for each in declared if each.name not in taken))
    ]
    return Library([*built_in, *own])


def users_playbooks(folder: Path) -> list[Playbook]:
    if not folder.exists():
        raise UserError(f"There is no playbook folder at {folder}. `svcat-bot playbook new` starts one.")
    return [playbook for path in playbook_files(folder) for playbook in compile_file(path)]


def playbook_files(folder: Path) -> list[Path]:
    """Hidden folders are skipped, since a mounted ConfigMap holds each file a second time in one."""
    if folder.is_file():
        return [folder]
    found = (
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in (".yaml", ".yml") and path.is_file()
    )
    return [
        p for p in found if not any(part == "cases" or part[0] == "." for part in p.relative_to(folder).parts)
    ]


def _python_playbooks() -> list[Playbook]:
    """Every family names its own in `PLAYBOOKS`."""
    families = sorted(module.name for module in pkgutil.iter_modules([str(BUILT_IN)]))
    modules = (importlib.import_module(f"{_FAMILIES}.{family}") for family in families)
    return [playbook for module in modules for playbook in getattr(module, "PLAYBOOKS", ())]
