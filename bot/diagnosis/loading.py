"""Loads the built-in playbooks and the user's."""

import dataclasses
import importlib
import importlib.util
import os
import pkgutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from bot.diagnosis.custom.collecting import Collector, Problem
from bot.diagnosis.custom.importing import run_module
from bot.diagnosis.declarative.compiler import compile_file
from bot.diagnosis.interface import Playbook
from bot.diagnosis.library import Library
from bot.errors import UserError

# Found beside `bot`, since the families import `bot`, and a user's folder of this name may be on the path.
_FAMILIES = "playbooks"
BUILT_IN = Path(__file__).resolve().parents[2] / _FAMILIES


class _Loaded(Library):
    problems: Sequence[Problem] = ()


def load_library(folders: Iterable[Path] = ()) -> Library:
    """A mistake in YAML is an error. Python that cannot be loaded is left out: see `problems_of`."""
    chosen = list(dict.fromkeys(folders))
    own = [playbook for folder in chosen for playbook in users_playbooks(folder)]
    coded = _python_playbooks()
    declared = [each for path in playbook_files(BUILT_IN) for each in compile_file(path, built_in=True)]
    library, collector = _combined(coded, declared, own), _users_python(chosen)
    for playbook in collector.playbooks:
        try:
            library = _combined(coded, declared, [*own, playbook])
        except UserError as error:
            collector.problems.append(
                Problem(playbook.source, str(error).removeprefix(f"{playbook.source}: "))
            )
        else:
            own.append(playbook)
    library.problems = collector.problems
    return library


def problems_of(library: Library) -> Sequence[Problem]:
    """The Python files and packages that were not loaded."""
    return library.problems if isinstance(library, _Loaded) else ()


def users_playbooks(folder: Path) -> list[Playbook]:
    if not folder.exists():
        raise UserError(f"There is no playbook folder at {folder}. `svcat-bot playbook new` starts one.")
    return [playbook for path in playbook_files(folder) for playbook in compile_file(path)]


def playbook_files(folder: Path, suffixes: tuple[str, ...] = (".yaml", ".yml")) -> list[Path]:
    """Hidden folders are skipped, since a mounted ConfigMap holds each file a second time in one."""
    if folder.is_file():
        return [folder] if (folder.suffix == ".py") == (".py" in suffixes) else []
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != "cases" and name[0] != "."]
        found += [Path(parent, name) for name in names if name[0] != "." and name.lower().endswith(suffixes)]
    return sorted(path for path in found if path.is_file())


def _combined(coded: list[Playbook], declared: list[Playbook], own: list[Playbook]) -> _Loaded:
    taken = {playbook.name for playbook in own}
    # A release that adds a playbook must not break a user's of the same code, so the user's has the last word.
    built_in = [
        dataclasses.replace(each, name=f"{each.name} (built in)") if each.name in taken else each
        for each in (*coded, *(each for each in declared if each.name not in taken))
    ]
    return _Loaded([*built_in, *own])


def _users_python(folders: Iterable[Path]) -> Collector:
    collector = Collector()
    for folder in folders:
        files = [p for p in playbook_files(folder, (".py",)) if not p.resolve().is_relative_to(BUILT_IN)]
        collector.add_files(folder.parent if folder.is_file() else folder, files)
    collector.add_installed()
    return collector


def _python_playbooks() -> list[Playbook]:
    """Every family names its own in `PLAYBOOKS`."""
    spec = importlib.util.spec_from_file_location(_FAMILIES, BUILT_IN / "__init__.py")
    if spec and _FAMILIES not in sys.modules:
        run_module(spec)
    families = sorted(module.name for module in pkgutil.iter_modules([str(BUILT_IN)]))
    modules = (importlib.import_module(f"{_FAMILIES}.{family}") for family in families)
    return [playbook for module in modules for playbook in getattr(module, "PLAYBOOKS", ())]
