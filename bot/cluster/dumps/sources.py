"""The files behind one argument: a folder, an archive, a single file or a pipe."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

from bot.cluster.dumps import archives, files
from bot.cluster.dumps.files import File, LimitExceeded, Unreadable
from bot.errors import UserError


class CutShort(Exception):
    """The files so far are good, and nobody knows what else there was."""


def files_in(source: str, gaps: list[str]) -> Iterator[File]:
    name, path = "standard input" if source == "-" else source, Path(source)
    try:
        if source == "-":
            yield from _stream(name, ("-",), io.BytesIO(files.bounded(sys.stdin.buffer)))
        elif path.is_dir():
            yield from _folder(path, gaps)
        else:
            files.check_format(path.name)
            with path.open("rb") as stream:
                seekable = stream if stream.seekable() else io.BytesIO(files.bounded(stream))
                yield from _stream(name, path.absolute().parts, seekable)
    except OSError as error:
        raise UserError(f"Cannot read {name}: {error.strerror}.") from error
    except Unreadable as error:
        raise UserError(f"Cannot read {name}: {error}.") from error
    except LimitExceeded as error:
        advice = (
            ". Collect it into a folder, or by namespace" if isinstance(error, files.FileTooLarge) else ""
        )
        raise LimitExceeded(f"Cannot read {name}: {error}{advice}.") from error


def _folder(root: Path, gaps: list[str]) -> Iterator[File]:
    def unreadable(error: OSError) -> None:
        gaps.append(f"Cannot read {error.filename}: {error.strerror}")

    for folder, subfolders, names in os.walk(root, onerror=unreadable):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        parents = Path(folder).absolute().parts
        for name in sorted(names):
            path, parts = Path(folder, name), (*parents, name)
            if files.is_wanted(parts):
                yield files.stored_file(str(path), parts, partial(_read_file, path))


def _read_file(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # a pipe or a device could block for ever
            raise Unreadable("it is not a regular file")
        with path.open("rb") as stream:
            return files.stored_bytes(path.name, stream, status.st_size)
    except OSError as error:
        raise Unreadable(error.strerror) from error


def _stream(name: str, parts: tuple[str, ...], stream: IO[bytes]) -> Iterator[File]:
    found = False
    try:
        for file in _unpacked(name, parts, files.decompressed(stream)):
            found = True
            yield file
    except archives.DAMAGE as error:
        if not found:
            raise UserError(f"Cannot read the archive {name}: {error}. Copy or collect it again.") from error
        raise CutShort(f"Cannot read the rest of {name}, which is damaged or cut short: {error}") from error


def _unpacked(name: str, parts: tuple[str, ...], stream: IO[bytes]) -> Iterator[File]:
    head = files.peek(stream)
    if head[257:262] == b"ustar":
        yield from archives.files_of(name, archives.tar_members(stream))
    elif head.startswith(b"PK"):
        yield from archives.files_of(name, archives.zip_members(stream))
    else:
        yield File(name, parts, partial(bytes, files.bounded(stream)), named=True)
