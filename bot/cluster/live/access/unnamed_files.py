"""OpenSSL reads keys only from paths. These paths are in no folder, so not even a crash leaves a key behind."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def unnamed_file(data: bytes) -> Iterator[Path | None]:
    """None for no data."""
    if not data:
        yield None
        return
    with _empty_file() as file:
        file.write(data)
        file.seek(0)
        yield Path(f"/dev/fd/{file.fileno()}")


def _empty_file() -> BinaryIO:
    if sys.platform == "linux":  # a pod may have no folder that it can write to
        return os.fdopen(os.memfd_create("credentials"), "w+b")
    return tempfile.TemporaryFile()
