"""GitHub and GitHub Enterprise."""

from collections.abc import AsyncIterator, Mapping
from typing import ClassVar
from urllib.parse import quote

from msgspec import Struct

from bot.forges.api import Refusal
from bot.forges.forge import ForgeError, PullRequest
from bot.forges.github_style import GitHubStyle, Object, Pull, Repo, Tree
from bot.forges.hosted import LARGEST_FILE, Entry, Project


class _Ref(Struct):
    object: Object


class _Installation(Struct):
    repositories: list[Repo]


class GitHub(GitHubStyle):
    headers: ClassVar[Mapping[str, str]] = {
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    least_token = "write access to Contents and Pull requests"

    async def find(self, branch: str, base: str) -> PullRequest | None:
        wanted = {"head": f"{self.name.partition('/')[0]}:{branch}", "base": base, "state": "all"}
        what = f"look for the pull request of {branch}"
        async for page in self._api.pages(list[Pull], what, f"{self._repo}/pulls", **wanted):
            for pull in page:  # the newest first
                if (pull.head.ref, pull.base.ref) == (branch, base) and not pull.is_from_fork:
                    return pull.as_pull_request()
        return None

    async def projects(self) -> AsyncIterator[Project]:
        what = "list repositories"
        try:
            pages = [it async for it in self._api.pages(list[Repo], what, "user/repos", per_page="100")]
        except Refusal as refusal:
            if refusal.status != 403:  # as it is for an App's token
                raise
            installed = self._api.pages(_Installation, what, "installation/repositories", per_page="100")
            pages = [it.repositories async for it in installed]
        for page in pages:
            for repo in page:
                yield repo.as_project()

    async def lacking_scope(self) -> str:
        """Only a classic token names its scopes."""
        named = (await self._api.send("check the token", "GET", "")).headers.get("X-OAuth-Scopes")
        return "" if named is None or {"repo", "public_repo"} & set(named.split(", ")) else "repo"

    async def _head(self, branch: str) -> str:
        address = f"{self._repo}/git/ref/heads/{quote(branch)}"
        return (await self._api.call(_Ref, f"read the branch {branch}", "GET", address)).object.sha

    async def _tree(self, commit: str) -> list[Entry]:
        what, address = f"list the files of {self.name}", f"{self._repo}/git/trees/{commit}"
        found = await self._api.call(Tree, what, "GET", address, params={"recursive": "1"})
        if found.truncated:
            raise ForgeError(f"Cannot {what}: it has more than GitHub lists at once.")
        return found.tree or []

    async def _read(self, commit: str, path: str) -> bytes:
        answer = await self._api.send(
            f"read {path}",
            "GET",
            f"{self._repo}/contents/{quote(path)}",
            params={"ref": commit},
            headers={"Accept": "application/vnd.github.raw+json"},  # as JSON, a file over 1 MB comes empty
            limit=LARGEST_FILE,
        )
        return answer.body

    async def _make_branch(self, branch: str, commit: str) -> None:
        ref = {"ref": f"refs/heads/{branch}", "sha": commit}
        await self._api.send(f"make the branch {branch}", "POST", f"{self._repo}/git/refs", json=ref)
