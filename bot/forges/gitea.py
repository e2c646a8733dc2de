"""Gitea."""

from collections.abc import AsyncIterator
from urllib.parse import quote

from msgspec import Struct

from bot.forges.api import Refusal
from bot.forges.forge import ForgeError, PullRequest
from bot.forges.github_style import GitHubStyle, Pull, Repo, Tree
from bot.forges.hosted import LARGEST_FILE, Branch, Entry, Project

_MOST_ENTRIES = 100_000


class _Found(Struct):
    data: list[Repo]


class Gitea(GitHubStyle):
    least_token = "the scope write:repository"

    async def find(self, branch: str, base: str) -> PullRequest | None:
        what = f"look for the pull request of {branch}"
        address = f"{self._repo}/pulls/{quote(base, safe='')}/{quote(branch)}"
        try:
            pull = await self._api.call(Pull, what, "GET", address)
        except Refusal as refusal:
            if refusal.status != 404:
                raise
            await self.project()  # a repository that the token cannot see is a 404 too
            return None
        if pull.state == "open" and not pull.is_from_fork:
            return pull.as_pull_request()
        # That is the oldest of the name, and the list, which has the newest first, cannot filter by it.
        wanted = {"base_branch": base, "state": "all", "limit": "50"}
        async for page in self._api.pages(list[Pull], what, f"{self._repo}/pulls", **wanted):
            for each in page:
                if (each.head.label, each.base.ref) == (branch, base) and not each.is_from_fork:
                    return each.as_pull_request()
                if each.number < pull.number:
                    return None
        return None

    async def projects(self) -> AsyncIterator[Project]:
        owner = self.name.partition("/")[0]
        narrowed = "" if {"*", "?"} & set(owner) else f"{owner}/"  # else every public one is listed
        async for page in self._api.pages(
            _Found, "list repositories", "repos/search", q=narrowed, limit="50"
        ):
            for repo in page.data:
                yield repo.as_project()

    async def _head(self, branch: str) -> str:
        address = f"{self._repo}/branches/{quote(branch)}"
        return (await self._api.call(Branch, f"read the branch {branch}", "GET", address)).commit.id

    async def _tree(self, commit: str) -> list[Entry]:
        what, address = f"list the files of {self.name}", f"{self._repo}/git/trees/{commit}"
        entries: list[Entry] = []
        page = 1
        while True:
            asked = {"recursive": "true", "page": str(page)}
            found = await self._api.call(Tree, what, "GET", address, params=asked)
            entries += found.tree or []
            # `truncated` can be true on the last page too.
            if len(entries) >= found.total_count:
                return entries
            if not found.tree or found.total_count > _MOST_ENTRIES:
                raise ForgeError(f"Cannot {what}: {found.total_count} are too many.")
            page += 1

    async def _read(self, commit: str, path: str) -> bytes:
        address = f"{self._repo}/raw/{quote(path)}"
        answer = await self._api.send(
            f"read {path}", "GET", address, params={"ref": commit}, limit=LARGEST_FILE
        )
        return answer.body

    async def _make_branch(self, branch: str, commit: str) -> None:
        asked = {"new_branch_name": branch, "old_ref_name": commit}
        await self._api.send(f"make the branch {branch}", "POST", f"{self._repo}/branches", json=asked)
