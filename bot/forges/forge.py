"""What a pull request needs of one repository, whoever hosts it."""

from typing import Literal, Protocol

from msgspec import Struct


class ForgeError(Exception):
    """The message names the cause and holds no token."""

    def __init__(self, message: str, *, outcome_unknown: bool = False) -> None:
        super().__init__(message)
        self.outcome_unknown = outcome_unknown  # a write may have landed


class PullRequest(Struct, frozen=True):
    number: int
    url: str
    state: Literal["open", "merged", "closed"]
    head: str  # its branch's commit
    merge_commit: str = ""


class Forge(Protocol):
    async def default_branch(self) -> str: ...

    async def head(self, branch: str) -> str | None:
        """The branch's commit, or None if there is no such branch."""

    async def files(self, commit: str) -> dict[str, str]:
        """Every regular file's blob id, by path. A tree that cannot be listed whole is an error."""

    async def read(self, commit: str, path: str) -> bytes: ...

    async def commit(
        self, branch: str, base: str, parent: str, path: str, blob: str, content: bytes, message: str
    ) -> None:
        """Makes `branch` from the branch `base` at the commit `parent`, with the file that was `blob` replaced.

        It writes to no other branch. Where that takes two requests, it finishes what an earlier call began.
        """

    async def open(self, branch: str, base: str, title: str, body: str) -> PullRequest: ...

    async def find(self, branch: str, base: str) -> PullRequest | None:
        """In any state."""

    async def close(self, number: int) -> None: ...
