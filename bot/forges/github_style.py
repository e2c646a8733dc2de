"""The requests that Gitea spells as GitHub does."""

from base64 import b64encode
from urllib.parse import quote

from msgspec import Struct

from bot.forges.forge import PullRequest
from bot.forges.hosted import Entry, HostedForge, Project, obstacle


class Object(Struct):
    sha: str


class Tree(Struct):
    tree: list[Entry] | None
    truncated: bool
    total_count: int = 0


class _Permissions(Struct):
    pull: bool = False
    push: bool = False


class Repo(Struct):
    full_name: str
    default_branch: str = ""
    archived: bool = False
    has_pull_requests: bool = True
    permissions: _Permissions | None = None

    def as_project(self) -> Project:
        # A GitHub App's token has no user, and is told that it may not even pull.
        may_push = self.permissions is None or self.permissions.push or not self.permissions.pull
        why = obstacle(archived=self.archived, takes_pulls=self.has_pull_requests, may_push=may_push)
        return Project(self.full_name, self.default_branch, why)


class _End(Struct):
    ref: str
    sha: str
    label: str | None = None  # on Gitea, the branch's name even after it is deleted
    repo: Repo | None = None


class Pull(Struct):
    number: int
    html_url: str
    state: str
    head: _End
    base: _End
    merged_at: str | None = None
    merge_commit_sha: str | None = None  # while it is open, GitHub has a trial merge here

    @property
    def is_from_fork(self) -> bool:
        return not (
            self.head.repo and self.base.repo and self.head.repo.full_name == self.base.repo.full_name
        )

    def as_pull_request(self) -> PullRequest:
        if self.merged_at:
            merge = self.merge_commit_sha or self.head.sha
            return PullRequest(self.number, self.html_url, "merged", self.head.sha, merge)
        return PullRequest(
            self.number, self.html_url, "open" if self.state == "open" else "closed", self.head.sha
        )


class _Commit(Struct):
    parents: list[Object]


class _Written(Struct):
    content: Object


class GitHubStyle(HostedForge):
    @property
    def _repo(self) -> str:
        return f"repos/{self.name}"

    async def project(self) -> Project:
        return (await self._api.call(Repo, f"read {self.name}", "GET", self._repo)).as_project()

    async def _parents(self, commit: str) -> list[str]:
        found = await self._api.call(
            _Commit, f"read commit {commit}", "GET", f"{self._repo}/git/commits/{commit}"
        )
        return [parent.sha for parent in found.parents]

    async def _replace(self, branch: str, path: str, blob: str, content: bytes, message: str) -> str:
        change = {"branch": branch, "sha": blob, "content": b64encode(content).decode(), "message": message}
        address = f"{self._repo}/contents/{quote(path)}"
        return (await self._api.call(_Written, f"commit {path}", "PUT", address, json=change)).content.sha

    async def _open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        asked = {"head": branch, "base": base, "title": title, "body": body}
        pull = await self._api.call(Pull, "open the pull request", "POST", f"{self._repo}/pulls", json=asked)
        return pull.as_pull_request()

    async def _pull(self, number: int) -> PullRequest:
        pull = await self._api.call(
            Pull, f"read pull request {number}", "GET", f"{self._repo}/pulls/{number}"
        )
        return pull.as_pull_request()

    async def _close(self, number: int) -> PullRequest:
        what, address = f"close pull request {number}", f"{self._repo}/pulls/{number}"
        return (
            await self._api.call(Pull, what, "PATCH", address, json={"state": "closed"})
        ).as_pull_request()
