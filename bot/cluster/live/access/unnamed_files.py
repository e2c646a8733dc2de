"""OpenSSL reads keys only from paths. These paths are in no folder, so not even a crash leaves a key behind."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def unnamed_file(data: bytes) -> Iterator[Path | None]:
    """None for no data."""
    if not data:
        yield None
        return
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield Path(f"/dev/fd/{file.fileno()}")
