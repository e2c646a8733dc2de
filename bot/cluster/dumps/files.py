"""The files of a dump, from folders, archives, single files or a pipe. Nothing is unpacked to disk."""

import gzip
import io
import lzma
import os
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from bot.errors import UserError

MIB = 2**20
LARGEST_FILE = 256 * MIB
LARGEST_ARCHIVE = 4096 * MIB  # unpacked
MOST_KEPT = 1024 * MIB
MOST_MEMBERS = 500_000
LOG_TAIL = 256 * 1024

_OBJECT_SUFFIXES = {".yaml", ".yml", ".json", ".jsonl", ".txt", ".out", ""}
_COMPRESSED = (b"\x1f\x8b", b"\xfd7zXZ", b"BZh")
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, OSError, RuntimeError)


class LimitExceeded(UserError):
    pass


@dataclass(frozen=True)
class File:
    name: str  # as shown to the user
    parts: tuple[str, ...]
    read: Callable[[], bytes]
    named: bool = False  # given on the command line, so it is expected to hold objects

    @property
    def is_log(self) -> bool:
        return not self.named and _is_log(self.parts[-1])


def files_in(source: str, gaps: list[str]) -> Iterator[File]:
    if source == "-":
        yield from _stream(
            "standard input", ("-",), io.BytesIO(_bounded(sys.stdin.buffer, "standard input")), gaps
        )
        return
    path = Path(source)
    if path.is_dir():
        yield from _folder(path, gaps)
        return
    try:
        with path.open("rb") as stream:
            seekable = stream if stream.seekable() else io.BytesIO(_bounded(stream, source))
            yield from _stream(source, path.absolute().parts, seekable, gaps)
    except OSError as error:
        raise UserError(f"Cannot read {source}: {error.strerror}.") from error


def _folder(root: Path, gaps: list[str]) -> Iterator[File]:
    def unreadable(error: OSError) -> None:
        gaps.append(f"Cannot read {error.filename}: {error.strerror}")

    for folder, subfolders, names in os.walk(root, onerror=unreadable):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        parents = Path(folder).absolute().parts
        for name in sorted(filter(_is_wanted, names)):
            path = Path(folder, name)
            if path.is_file() or not path.exists():  # not a pipe or a device, which could block for ever
                yield File(str(path), (*parents, name), partial(_read_file, path))


def _read_file(path: Path) -> bytes:
    size = path.stat().st_size
    with path.open("rb") as stream:
        if _is_log(path.name):
            return _tail(stream, size)
        _check_size(str(path), size)
        return stream.read()


def _stream(name: str, parts: tuple[str, ...], stream: IO[bytes], gaps: list[str]) -> Iterator[File]:
    head = stream.read(512)
    stream.seek(0)
    if not head.startswith((b"PK", *_COMPRESSED)) and head[257:262] != b"ustar":
        yield File(name, parts, partial(bytes, _bounded(stream, name)), named=True)
        return
    found = False
    try:
        if head.startswith(b"\x1f\x8b") and not tarfile.is_tarfile(stream):
            stream.seek(0)
            yield File(name, parts, partial(bytes, _bounded(gzip.GzipFile(fileobj=stream), name)), named=True)
            return
        stream.seek(0)
        for file in _members(name, _zip(stream) if head.startswith(b"PK") else _tar(stream)):
            found = True
            yield file
    except _DAMAGE as error:
        if not found:
            raise UserError(f"Cannot read the archive {name}: {error}. Copy or collect it again.") from error
        gaps.append(f"Cannot read the rest of {name}, which is damaged or cut short: {error}")


Member = tuple[str, int, Callable[[], IO[bytes] | None]]


def _tar(stream: IO[bytes]) -> Iterator[Member]:
    with tarfile.open(fileobj=stream, mode="r:*") as archive:
        for member in archive:
            yield member.name if member.isfile() else "", member.size, partial(archive.extractfile, member)


def _zip(stream: IO[bytes]) -> Iterator[Member]:
    with zipfile.ZipFile(stream) as archive:
        for info in archive.infolist():
            yield "" if info.is_dir() else info.filename, info.file_size, partial(archive.open, info)


def _members(archive: str, members: Iterator[Member]) -> Iterator[File]:
    unpacked = kept = 0
    for number, (name, size, open_member) in enumerate(members):
        unpacked += size
        if unpacked > LARGEST_ARCHIVE or kept > MOST_KEPT or number > MOST_MEMBERS:
            raise LimitExceeded(
                f"{archive} is past the limit of {LARGEST_ARCHIVE // MIB} MiB unpacked, {MOST_KEPT // MIB} MiB "
                f"of objects and log tails, or {MOST_MEMBERS:,} files. Unpack it and give the folder."
            )
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if not parts or not _is_wanted(parts[-1]) or "__MACOSX" in parts:
            continue
        if not _is_log(parts[-1]):
            _check_size(f"{archive}:{name}", size)
        if content := open_member():
            data = _tail(content, size) if _is_log(parts[-1]) else content.read(size)
            kept += len(data)
            yield File(f"{archive}:{name}", parts, partial(bytes, data))


def _tail(stream: IO[bytes], size: int) -> bytes:
    if size <= LOG_TAIL:
        return stream.read(size)
    stream.seek(size - LOG_TAIL)
    return stream.read(LOG_TAIL).partition(b"\n")[2]


def _bounded(stream: IO[bytes] | gzip.GzipFile, name: str) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(MIB):
        size += len(chunk)
        _check_size(name, size)
        chunks.append(chunk)
    return b"".join(chunks)


def _check_size(name: str, size: int) -> None:
    if size > LARGEST_FILE:
        raise LimitExceeded(
            f"{name} is past the limit of {LARGEST_FILE // MIB} MiB for one file. Collect it by namespace."
        )


def _is_log(name: str) -> bool:
    return name.endswith(".log") or name == "logs.txt"


def _is_wanted(name: str) -> bool:
    return not name.startswith(".") and (
        _is_log(name) or PurePosixPath(name).suffix.lower() in _OBJECT_SUFFIXES
    )
