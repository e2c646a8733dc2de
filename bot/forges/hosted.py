"""What a `Forge` does alike on every host, and the few requests that each has to spell."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from typing import ClassVar

from msgspec import Struct

from bot.forges.api import Api, Refusal
from bot.forges.forge import ForgeError, PullRequest
from bot.outbound import MIB
from bot.settings.repositories import Repository

LARGEST_FILE = 5 * MIB
_LONGEST_TITLE, _LONGEST_BODY = 250, 60_000
_NO_BRANCH = re.compile(r"^$|^(refs/|-)|^HEAD$|(^|/)(\.|/|$)|\.\.|@\{|[\x00-\x20\x7f~^:?*\[\\]")


class Entry(Struct, frozen=True):
    path: str
    mode: str
    sha: str


class Commit(Struct):
    id: str


class Branch(Struct):
    commit: Commit


class Project(Struct, frozen=True):
    name: str
    default_branch: str
    obstacle: str  # why it can get no pull request, as far as a read can tell


def blob_id(content: bytes, like: str) -> str:
    """Git's name for the content, in the repository that the id `like` is from."""
    algorithm = "sha256" if len(like) == 64 else "sha1"
    return hashlib.new(algorithm, b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


def obstacle(*, archived: bool, takes_pulls: bool, may_push: bool) -> str:
    if archived:
        return "it is archived"
    if not takes_pulls:
        return "it has pull requests turned off"
    return "" if may_push else "the token's user may not push to it"


class HostedForge(ABC):
    headers: ClassVar[Mapping[str, str]] = {}
    least_token: ClassVar[str]

    def __init__(self, entry: Repository, name: str) -> None:
        self.name = name
        self._api = Api(entry, self.headers)

    async def default_branch(self) -> str:
        return (await self.project()).default_branch

    async def head(self, branch: str) -> str | None:
        if _NO_BRANCH.search(branch):
            return None
        try:
            return await self._head(branch)
        except Refusal as refusal:
            if refusal.status != 404:
                raise
        await self.project()  # a repository that the token cannot see is a 404 too
        return None

    async def files(self, commit: str) -> dict[str, str]:
        return {each.path: each.sha for each in await self._tree(_checked(commit)) if each.mode[:3] == "100"}

    async def read(self, commit: str, path: str) -> bytes:
        if {"", ".", ".."} & set(path.split("/")):
            raise ForgeError(f"{path!r} is not a path within a repository.")
        return await self._read(_checked(commit), path)

    async def commit(
        self, branch: str, base: str, parent: str, path: str, blob: str, content: bytes, message: str
    ) -> None:
        if _NO_BRANCH.search(branch) or branch in (base, await self.default_branch()):
            raise ForgeError(f"The bot writes only to a new branch of its own, and {branch!r} is none.")
        if blob_id(await self.read(parent, path), blob) != blob:
            raise ForgeError(f"{path} has changed since the fix was planned.")
        head = await self.head(branch)
        if head is None:
            await self._make_branch(branch, parent)
        elif head != parent:
            if await self._only_change(head, parent) != (path, blob_id(content, blob)):
                raise ForgeError(f"The branch {branch} exists already, with other content.")
            return
        # A forge can convert line endings, and then the change is not the one that was approved.
        if await self._replace(branch, path, blob, content, message) != blob_id(content, blob):
            raise ForgeError(f"{self._api.host} altered {path} when storing it on {branch}.")

    async def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        try:
            return await self._open(
                branch, base, " ".join(title.split())[:_LONGEST_TITLE], body[:_LONGEST_BODY]
            )
        except Refusal as refusal:
            earlier = await self.find(branch, base) if refusal.status in (409, 422) else None
            if earlier and earlier.state == "open":
                return earlier
            raise

    async def close(self, number: int) -> None:
        pull = await self._pull(number)
        if pull.state == "open":
            pull = await self._close(number)
        if pull.state != "closed":
            raise ForgeError(f"Cannot close pull request {number}: it is {pull.state}.")

    async def _only_change(self, commit: str, parent: str) -> tuple[str, str] | None:
        """The path and its new blob, if the commit follows `parent` and replaces one file's content."""
        if await self._parents(commit) != [parent]:
            return None
        before, after = [
            {each for each in await self._tree(id) if int(each.mode, 8) != 0o40000} for id in (parent, commit)
        ]
        match list(before - after), list(after - before):
            case [old], [new] if old.path == new.path:
                return new.path, new.sha
        return None

    @abstractmethod
    async def find(self, branch: str, base: str) -> PullRequest | None: ...

    @abstractmethod
    async def project(self) -> Project: ...

    @abstractmethod
    def projects(self) -> AsyncIterator[Project]:
        """Those that the token's user works in, for when `name` is a pattern."""

    async def lacking_scope(self) -> str:
        """A scope that the token is known to lack."""
        return ""

    @abstractmethod
    async def _head(self, branch: str) -> str: ...

    @abstractmethod
    async def _parents(self, commit: str) -> list[str]: ...

    @abstractmethod
    async def _tree(self, commit: str) -> list[Entry]: ...

    @abstractmethod
    async def _read(self, commit: str, path: str) -> bytes: ...

    @abstractmethod
    async def _make_branch(self, branch: str, commit: str) -> None: ...

    @abstractmethod
    async def _replace(self, branch: str, path: str, blob: str, content: bytes, message: str) -> str:
        """Returns the id of the blob that was stored."""

    @abstractmethod
    async def _open(self, branch: str, base: str, title: str, body: str) -> PullRequest: ...

    @abstractmethod
    async def _pull(self, number: int) -> PullRequest: ...

    @abstractmethod
    async def _close(self, number: int) -> PullRequest: ...


def _checked(commit: str) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]{7,64}", commit):
        raise ForgeError(f"{commit!r} is not a commit's id.")
    return commit
