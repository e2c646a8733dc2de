"""A change to one file of a repository, or the reason why there is none."""

from msgspec import Struct


class NoEdit(Exception):
    """Says why, as a clause without a full stop. It quotes no value from a file."""


class Edit(Struct, frozen=True):
    path: str
    blob: str  # of the file as it is
    content: bytes  # may hold credentials: never stored or shown
    diff: tuple[str, ...]  # safe to show: "@@ line 12", "-old", "+new"
    shared_with: tuple[str, ...] = ()  # the other overlays, Applications and Kustomizations that use the file
