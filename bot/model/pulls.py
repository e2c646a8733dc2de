"""A fix that is made in Git: the edit that is approved, and the pull request that carries it."""

from datetime import datetime
from typing import Literal

from msgspec import Struct


class GitEdit(Struct, frozen=True, omit_defaults=True):
    """Without a file, it is advice: where the change belongs, and the change in words."""

    repository: str
    source: str  # the repository, path and revision, in words
    diff: tuple[str, ...]  # safe to show
    branch: str = ""  # the tracked one, which is never written to
    file: str = ""
    digest: str = ""  # of the lines that change, wherever in the file they are
    shared_with: tuple[str, ...] = ()

    @property
    def approved(self) -> tuple[object, ...]:
        return self.repository, self.branch, self.file, self.digest, sorted(self.shared_with)


class Pull(Struct, frozen=True, omit_defaults=True):
    """A pull request as the bot last saw it."""

    number: int
    url: str
    branch: str
    head: str  # the bot's own commit
    state: Literal["open", "merged", "closed"]
    since: datetime  # when the bot first saw it in this state
    edited: bool = False  # it was merged with other commits than the bot's

    def __str__(self) -> str:
        return f"pull request #{self.number}"

    @property
    def how_to_revert(self) -> str:
        return f"To take it back, revert {self} in Git: the bot does not patch the cluster against Git."
