"""One file of a dump: what its name says, and its bytes, decompressed and within limits."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from bot.cluster.dumps.cluster_info import NEXT_LOG, POD_LOGS
from bot.errors import UserError

MIB = 2**20
LARGEST_FILE = 256 * MIB
LARGEST_ARCHIVE = 4096 * MIB  # unpacked
LOG_TAIL = 256 * 1024

_OBJECT_SUFFIXES = {".yaml", ".yml", ".json", ".jsonl", ".txt", ".out", ".dump", ""}
_ARCHIVE_SUFFIXES = (".tar", ".tgz", ".txz", ".tbz2", ".zip")
_UNSUPPORTED_SUFFIXES = (".zst", ".tzst", ".lz4", ".7z", ".rar")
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
    suffix = PurePosixPath(name).suffix.lower()
    return _is_log(name) or suffix in (*_OBJECT_SUFFIXES, *_ARCHIVE_SUFFIXES, *_UNSUPPORTED_SUFFIXES)


def check_format(name: str) -> None:
    if name.lower().endswith(_UNSUPPORTED_SUFFIXES):
        raise Unreadable("only tar, zip, gzip, xz and bzip2 are supported. Unpack it first")


def stored_file(name: str, parts: tuple[str, ...], stored: Callable[[], bytes]) -> File:
    """A file of a folder or an archive. `stored` gives what `stored_bytes` took from it."""
    plain = _plain_name(parts[-1])
    read = stored if plain == parts[-1] else partial(_decompressed_bytes, plain, stored)
    return File(name, (*parts[:-1], plain), read)


def stored_bytes(name: str, stream: IO[bytes], size: int) -> bytes:
    """As much as is needed of a file, still compressed if it is."""
    check_format(name)
    if _plain_name(name).lower().endswith(_ARCHIVE_SUFFIXES):
        raise Unreadable("it is an archive inside the dump. Give it by its own path")
    if name == POD_LOGS:
        return _end_of_each(stream)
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
        if name == POD_LOGS:
            return _end_of_each(stream)
        return _end_of(stream) if _is_log(name) else bounded(stream)
    except BAD_COMPRESSION as error:
        raise Unreadable(f"it is damaged or cut short ({error})") from error


def _end_of(log: IO[bytes]) -> bytes:
    tail = b""
    for chunk in _chunks(log):
        tail = (tail + chunk)[-LOG_TAIL:]
    return tail.partition(b"\n")[2] if log.tell() > LOG_TAIL else tail


def _end_of_each(logs: IO[bytes]) -> bytes:
    """A pod's containers share one file, and only the heading above a log says whose it is."""
    kept, last = bytearray(), b""
    for chunk in _chunks(logs):
        *finished, last = map(_heading_and_end, (last + chunk).split(NEXT_LOG))
        kept += b"".join(each + NEXT_LOG for each in finished)
        _check_size(len(kept))
    return bytes(kept) + last


def _heading_and_end(section: bytes) -> bytes:
    if len(section) <= 2 * LOG_TAIL:
        return section
    heading = section[:LOG_TAIL].partition(b"\n")[0]
    return heading + b"\n" + section[-LOG_TAIL:].partition(b"\n")[2]


def _chunks(log: IO[bytes]) -> Iterator[bytes]:
    while chunk := log.read(MIB):
        if log.tell() > LARGEST_ARCHIVE:
            raise LimitExceeded(f"it is past the limit of {LARGEST_ARCHIVE // MIB} MiB unpacked")
        yield chunk


def _check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise FileTooLarge(f"it is past the limit of {LARGEST_FILE // MIB} MiB for one file")


def _plain_name(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(_COMPRESSED_SUFFIXES) else name


def _is_log(name: str) -> bool:
    return name.endswith(".log") or name == POD_LOGS
