"""The files of a tar or zip archive. Nothing is unpacked to disk."""

import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Self

from bot.cluster.dumps import files
from bot.cluster.dumps.files import LARGEST_ARCHIVE, MIB, File, LimitExceeded, Unreadable

MOST_KEPT = 1024 * MIB
MOST_MEMBERS = 500_000
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, RuntimeError, *files.BAD_COMPRESSION)

Member = tuple[str, int, Callable[[], IO[bytes] | None]]


class _WholeHeader(tarfile.TarInfo):
    """tarfile takes a missing, cut or garbled header for the archive's end. Only a block of zeros is."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError("a file's header is missing or broken") from error


def tar_members(stream: IO[bytes]) -> Iterator[Member]:
    with tarfile.open(fileobj=stream, mode="r:", tarinfo=_WholeHeader) as archive:
        for member in archive:
            yield member.name if member.isfile() else "", member.size, partial(archive.extractfile, member)
    # A compression's checksum comes after the padding.
    if files.bounded(stream).strip(b"\0"):
        raise tarfile.ReadError("more data follows its end")


def zip_members(stream: IO[bytes]) -> Iterator[Member]:
    with zipfile.ZipFile(stream) as archive:
        for info in archive.infolist():
            yield "" if info.is_dir() else info.filename, info.file_size, partial(archive.open, info)


def files_of(archive: str, members: Iterator[Member]) -> Iterator[File]:
    unpacked = kept = 0
    for number, (name, size, open_member) in enumerate(members):
        unpacked += size
        if unpacked > LARGEST_ARCHIVE or kept > MOST_KEPT or number > MOST_MEMBERS:
            raise LimitExceeded(
                f"it is past the limit of {LARGEST_ARCHIVE // MIB} MiB unpacked, {MOST_KEPT // MIB} MiB "
                f"of objects and log tails, or {MOST_MEMBERS:,} files. Unpack it and give the folder"
            )
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if not files.is_wanted(parts) or not (content := open_member()):
            continue
        try:
            data = files.stored_bytes(parts[-1], content, size)
        except (Unreadable, LimitExceeded) as error:
            yield files.stored_file(f"{archive}:{name}", parts, partial(_refuse, str(error)))
        else:
            kept += len(data)
            yield files.stored_file(f"{archive}:{name}", parts, partial(bytes, data))


def _refuse(why: str) -> bytes:
    raise Unreadable(why)
