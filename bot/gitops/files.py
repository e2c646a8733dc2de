"""One commit's files, read within bounds."""

import asyncio
import posixpath
from collections import OrderedDict
from typing import Any

from bot.forges.forge import Forge
from bot.gitops.documents import documents_of
from bot.gitops.edits import NoEdit

KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
BOM = "\ufeff"
MOST_FILES = 500
_MOST_BYTES = 4 * 2**20

# A blob's id is the hash of its content, so an entry never goes stale. Forges limit requests.
_blobs: OrderedDict[str, bytes] = OrderedDict()


class Files:
    def __init__(self, forge: Forge, commit: str, blobs: dict[str, str]) -> None:
        self.blobs = blobs
        self._forge = forge
        self._commit = commit
        self._contents: dict[str, bytes] = {}
        self._documents: dict[str, list[Any]] = {}

    @property
    def reads_left(self) -> int:
        return MOST_FILES - len(self._contents)

    def edited(self, path: str, content: bytes) -> "Files":
        files = Files(self._forge, self._commit, self.blobs)
        files._contents = self._contents | {path: content}
        files._documents = {other: parsed for other, parsed in self._documents.items() if other != path}
        return files

    def under(self, folder: str) -> list[str]:
        return sorted(path for path in self.blobs if is_within(path, folder))

    def kustomization_in(self, folder: str) -> str | None:
        paths = (posixpath.normpath(f"{folder}/{name}") for name in KUSTOMIZATION_NAMES)
        return next((path for path in paths if path in self.blobs), None)

    async def text(self, path: str) -> str:
        if path not in self.blobs:
            raise NoEdit(f"{path} is not a file of the repository")
        if path not in self._contents:
            if self.reads_left <= 0:
                raise NoEdit(f"finding the place takes more than {MOST_FILES} files")
            self._contents[path] = await self._read(path)
            if sum(map(len, self._contents.values())) > _MOST_BYTES:
                raise NoEdit(f"finding the place takes more than {_MOST_BYTES // 2**20} MiB of files")
        try:
            return self._contents[path].decode()
        except UnicodeDecodeError as error:
            raise NoEdit(f"{path} is not UTF-8 text") from error

    async def documents(self, path: str) -> list[Any]:
        if path not in self._documents:
            text = (await self.text(path)).removeprefix(BOM)
            self._documents[path] = await asyncio.to_thread(documents_of, text, path)
        return self._documents[path]

    async def _read(self, path: str) -> bytes:
        blob = self.blobs[path]
        content = _blobs.pop(blob) if blob in _blobs else await self._forge.read(self._commit, path)
        _blobs[blob] = content
        while len(_blobs) > 4 * MOST_FILES or sum(map(len, _blobs.values())) > _MOST_BYTES:
            _blobs.popitem(last=False)
        return content


def joined(folder: str, relative: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, relative))
    if path.partition("/")[0] in ("", ".."):
        raise NoEdit(f"a path in {folder} leads out of the repository")
    return path


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def is_within(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")
