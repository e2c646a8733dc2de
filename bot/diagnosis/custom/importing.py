"""Imports a user's files under a package name of their own, so that the folder's name shadows nothing."""

import importlib.util
import itertools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

_numbers = itertools.count()
_siblings: dict[str, Path] = {}  # modules that a plain `import name` found beside a playbook, and where


class FolderImporter:
    def __init__(self, root: Path) -> None:
        self.imported: set[Path] = set()  # every file that has been run, helpers among them
        self._root = root.absolute()
        self._name = f"_svcat_playbooks_{next(_numbers)}"

    def module(self, path: Path) -> ModuleType:
        path = path.absolute()
        with _beside(path.parent):
            module = self._import(path.parent if path.name == "__init__.py" else path)
        self.imported |= _imported_files()
        return module

    def _import(self, path: Path) -> ModuleType:
        name = self._name
        if path != self._root:
            own = path.name if path.is_dir() else path.stem
            name = f"{self._import(path.parent).__name__}.{own.replace('.', '_')}"
        if name in sys.modules:
            return sys.modules[name]
        file = path / "__init__.py" if path.is_dir() else path
        spec = importlib.util.spec_from_file_location(name, file) if file.is_file() else None
        if spec is None:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(path)]
        return run_module(spec)


def run_module(spec: ModuleSpec) -> ModuleType:
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        if spec.loader:
            spec.loader.exec_module(module)
    except BaseException:
        sys.modules.pop(spec.name, None)
        raise
    return module


def _imported_files() -> set[Path]:
    files = (
        vars(each).get("__file__") for each in list(sys.modules.values()) if isinstance(each, ModuleType)
    )
    return {Path(file) for file in files if isinstance(file, str)}


@contextmanager
def _beside(folder: Path) -> Iterator[None]:
    """The folder comes last on the path, so that a file in it cannot replace a module of the bot's."""
    for name, home in list(_siblings.items()):
        top = name.partition(".")[0]
        if home != folder and ((folder / f"{top}.py").exists() or (folder / top).is_dir()):
            del _siblings[name]
            sys.modules.pop(name, None)
    before, path, wrote_none = set(sys.modules), list(sys.path), sys.dont_write_bytecode
    sys.path.append(str(folder))
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_none
        sys.path[:] = path
        for name in sys.modules.keys() - before:
            top = name.partition(".")[0]
            origin = getattr(sys.modules.get(top), "__file__", None)
            if origin in (str(folder / f"{top}.py"), str(folder / top / "__init__.py")):
                _siblings[name] = folder
