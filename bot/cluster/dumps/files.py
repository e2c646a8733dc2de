"""One file of a dump: what its name says, and its bytes, decompressed and within limits."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from bot.errors import UserError

MIB = 2**20
LARGEST_FILE = 256 * MIB
LARGEST_ARCHIVE = 4096 * MIB  # unpacked
LOG_TAIL = 256 * 1024

_OBJECT_SUFFIXES = {".yaml", ".yml", ".json", ".jsonl", ".txt", ".out", ".dump", ""}
_ARCHIVE_SUFFIXES = (".tar", ".tgz", ".txz", ".zip")
_COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2")
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"BZh": bz2.open,
}
BAD_COMPRESSION = (lzma.LZMAError, zlib.error, EOFError, OSError)


class LimitExceeded(UserError):
    pass


class FileTooLarge(LimitExceeded):
    pass


class Unreadable(Exception):
    pass


@dataclass(frozen=True)
class File:
    name: str  # as shown to the user
    parts: tuple[str, ...]  # without a compression's suffix
    read: Callable[[], bytes]  # may raise `Unreadable` or `LimitExceeded`
    named: bool = False  # given on the command line, so it is expected to hold objects

    @property
    def is_log(self) -> bool:
        return not self.named and _is_log(self.parts[-1])


def is_wanted(parts: tuple[str, ...]) -> bool:
    # A must-gather's audit logs are the largest thing in it, and belong to no container.
    if not parts or parts[-1].startswith(".") or "__MACOSX" in parts or "audit_logs" in parts[-3:]:
        return False
    name = _plain_name(parts[-1])
    return _is_log(name) or PurePosixPath(name).suffix.lower() in _OBJECT_SUFFIXES or _is_archive(name)


def stored_file(name: str, parts: tuple[str, ...], stored: Callable[[], bytes]) -> File:
    """A file of a folder or an archive. `stored` gives what `stored_bytes` took from it."""
    plain = _plain_name(parts[-1])
    read = stored if plain == parts[-1] else partial(_decompressed_bytes, plain, stored)
    return File(name, (*parts[:-1], plain), read)


def stored_bytes(name: str, stream: IO[bytes], size: int) -> bytes:
    """As much as is needed of a file, still compressed if it is."""
    if _is_archive(_plain_name(name)):
        raise Unreadable("it is an archive inside the dump. Give it by its own path")
    if _is_log(name) and size > LOG_TAIL:
        stream.seek(size - LOG_TAIL)
        return stream.read(LOG_TAIL).partition(b"\n")[2]
    _check_size(size)
    return stream.read()


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    head = peek(stream)
    return next((opener(stream) for magic, opener in _OPENERS.items() if head.startswith(magic)), stream)


def peek(stream: IO[bytes]) -> bytes:
    head = stream.read(512)
    stream.seek(0)
    return head


def bounded(stream: IO[bytes]) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(MIB):
        size += len(chunk)
        _check_size(size)
        chunks.append(chunk)
    return b"".join(chunks)


def _decompressed_bytes(name: str, stored: Callable[[], bytes]) -> bytes:
    stream = decompressed(io.BytesIO(stored()))
    try:
        return _end_of(stream) if _is_log(name) else bounded(stream)
    except BAD_COMPRESSION as error:
        raise Unreadable(f"it is damaged or cut short ({error})") from error


def _end_of(log: IO[bytes]) -> bytes:
    tail = b""
    while chunk := log.read(MIB):
        if log.tell() > LARGEST_ARCHIVE:
            raise LimitExceeded(f"it is past the limit of {LARGEST_ARCHIVE // MIB} MiB unpacked")
        tail = (tail + chunk)[-LOG_TAIL:]
    return tail.partition(b"\n")[2] if log.tell() > LOG_TAIL else tail


def _check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise FileTooLarge(f"it is past the limit of {LARGEST_FILE // MIB} MiB for one file")


def _plain_name(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(_COMPRESSED_SUFFIXES) else name


def _is_archive(name: str) -> bool:
    return name.lower().endswith(_ARCHIVE_SUFFIXES)


def _is_log(name: str) -> bool:
    return name.endswith(".log") or name == "logs.txt"
