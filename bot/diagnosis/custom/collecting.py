"""Collects Python playbooks from folders and installed packages. One that fails is noted, and stops no other."""

import re
import traceback
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec import Struct

from bot.diagnosis.custom.checking import Unfit, checked, contained
from bot.diagnosis.custom.importing import FolderImporter
from bot.diagnosis.interface import Playbook

ENTRY_POINTS = "svcat_bot.playbooks"

_TEST_FILES = ("test_*.py", "*_test.py", "conftest.py", "setup.py")
_OTHER_FOLDERS = {"tests", "test", "__pycache__", "site-packages", "node_modules"}
_SETS_PLAYBOOKS = re.compile(r"^\s*PLAYBOOKS\s*[:=]", re.MULTILINE)
_USES_THE_BOT = re.compile(r"^\s*(from|import)\s+(bot|playbooks)\b", re.MULTILINE)
_USES_ITS_PACKAGE = re.compile(r"^from\s+\.", re.MULTILINE)
_NO_PLAYBOOK = "it defines no playbook: import bot.playbook, and set PLAYBOOKS = (Playbook(…),)"


class Problem(Struct, frozen=True):
    where: str
    reason: str
    stray: bool = False  # the file shows no sign of being meant as a playbook

    def __str__(self) -> str:
        return f"{self.where} is not loaded: {self.reason}"


class Collector:
    def __init__(self) -> None:
        self.playbooks: list[Playbook] = []
        self.problems: list[Problem] = []
        self._seen: set[Playbook] = set()

    def add_files(self, root: Path, files: Sequence[Path]) -> None:
        """Only a file that sets `PLAYBOOKS` is run, since a script that lies there may do anything."""
        importer, failures = FolderImporter(root), len(self.problems)
        others = {}
        for path in (each for each in files if not _is_for_development(each.relative_to(root))):
            try:
                text = path.read_text("utf-8-sig", errors="replace")
            except OSError as error:
                self.problems.append(Problem(str(path), str(error.strerror), stray=True))
                continue
            if _SETS_PLAYBOOKS.search(text) and (
                _USES_THE_BOT.search(text) or _USES_ITS_PACKAGE.search(text)
            ):
                self._add(str(path), partial(importer.module, path), root)
            elif path.name != "__init__.py":
                others[path] = text
        # After a failure, nothing tells which helpers would have been imported.
        if others and all(each.stray for each in self.problems[failures:]):
            self.problems += [
                Problem(str(path), _NO_PLAYBOOK, stray="bot.playbook" not in text)
                for path, text in others.items()
                if path.absolute() not in importer.imported
            ]

    def add_installed(self) -> None:
        for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda each: (each.name, each.value)):
            self._add(f"package {entry.value}", entry.load, None)

    def _add(self, source: str, load: Callable[[], object], root: Path | None) -> None:
        try:
            with contained():
                loaded = load()
            given = getattr(loaded, "PLAYBOOKS", ()) if isinstance(loaded, ModuleType) else loaded
            playbooks: Sequence[Any] = given if isinstance(given, tuple | list) else [given]
            if not playbooks or not all(isinstance(each, Playbook) for each in playbooks):
                raise Unfit(_NO_PLAYBOOK)
            # A package may list again what its modules define.
            self.playbooks += [checked(each, source) for each in playbooks if each not in self._seen]
            self._seen.update(playbooks)
        except Unfit as error:
            self.problems.append(Problem(source, str(error)))
        except Exception as error:
            self.problems.append(Problem(source, _explained(error, root)))


def _is_for_development(path: Path) -> bool:
    return bool(_OTHER_FOLDERS.intersection(path.parts)) or any(fnmatch(path.name, p) for p in _TEST_FILES)


def _explained(error: Exception, root: Path | None) -> str:
    """With the last line of the user's own that led to it."""
    if isinstance(error, SyntaxError):
        return f"{Path(error.filename or '').name}:{error.lineno}: SyntaxError: {error.msg}"
    frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
    if root:
        own = [each for each in frames if Path(each.filename).is_relative_to(root.absolute())]
    else:
        own = [each for each in frames if each.name == "<module>"]
    line = f"{Path(own[-1].filename).name}:{own[-1].lineno}: " if own else ""
    shadowed = isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "playbooks"
    hint = ". `playbooks` is the bot's own package; import your files with `from . import name`" * shadowed
    return f"{line}{type(error).__name__}: {error}{hint}"
