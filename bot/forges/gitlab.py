"""GitLab, where a pull request is a merge request."""

import re
from base64 import b64encode
from collections.abc import AsyncIterator
from urllib.parse import quote

from msgspec import Struct

from bot.forges.api import Refusal
from bot.forges.forge import ForgeError, PullRequest
from bot.forges.hosted import LARGEST_FILE, Branch, Commit, Entry, HostedForge, Project, blob_id, obstacle

_DEVELOPER = 30
# GitLab runs a description's lines such as `/merge` as commands, and a diagnosis quotes tenants' text.
_QUICK_ACTION = re.compile(r"^([^\S\n]*)/", re.MULTILINE)


class _Access(Struct):
    access_level: int


class _Project(Struct):
    path_with_namespace: str
    default_branch: str | None = None
    archived: bool = False
    merge_requests_access_level: str = "enabled"
    permissions: dict[str, _Access | None] = {}

    def as_project(self) -> Project:
        levels = [access.access_level for access in self.permissions.values() if access]
        why = obstacle(
            archived=self.archived,
            takes_pulls=self.merge_requests_access_level != "disabled",
            may_push=max(levels, default=_DEVELOPER) >= _DEVELOPER,  # an inherited role can be left out
        )
        return Project(self.path_with_namespace, self.default_branch or "", why)


class _Token(Struct):
    scopes: list[str]


class _History(Struct):
    parent_ids: list[str]


class _Entry(Struct):
    path: str
    mode: str
    id: str


class _MergeRequest(Struct):
    iid: int
    web_url: str
    state: str
    source_branch: str
    target_branch: str
    source_project_id: int | None
    target_project_id: int
    sha: str | None = None
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None

    def as_pull_request(self) -> PullRequest:
        head = self.sha or ""
        if self.state == "merged":
            merge = self.merge_commit_sha or self.squash_commit_sha or head  # a fast-forward has neither
            return PullRequest(self.iid, self.web_url, "merged", head, merge)
        return PullRequest(self.iid, self.web_url, "closed" if self.state == "closed" else "open", head)


class GitLab(HostedForge):
    least_token = "the scope api and the role Developer"

    @property
    def _project(self) -> str:
        return f"projects/{quote(self.name, safe='')}"

    async def project(self) -> Project:
        return (await self._api.call(_Project, f"read {self.name}", "GET", self._project)).as_project()

    async def projects(self) -> AsyncIterator[Project]:
        asked = {"membership": "true", "per_page": "100"}
        async for page in self._api.pages(list[_Project], "list projects", "projects", **asked):
            for project in page:
                yield project.as_project()

    async def lacking_scope(self) -> str:
        try:
            token = await self._api.call(_Token, "check the token", "GET", "personal_access_tokens/self")
        except Refusal:
            return ""  # not every kind of token can ask
        return "" if "api" in token.scopes else "api"

    async def find(self, branch: str, base: str) -> PullRequest | None:
        what, address = f"look for the merge request of {branch}", f"{self._project}/merge_requests"
        wanted = {"source_branch": branch, "target_branch": base, "state": "all"}
        async for page in self._api.pages(list[_MergeRequest], what, address, **wanted):
            for each in page:  # the newest first
                ends = (each.source_project_id, each.source_branch, each.target_branch)
                if ends == (each.target_project_id, branch, base):
                    return each.as_pull_request()
        return None

    async def _head(self, branch: str) -> str:
        address = f"{self._project}/repository/branches/{quote(branch, safe='')}"
        return (await self._api.call(Branch, f"read the branch {branch}", "GET", address)).commit.id

    async def _parents(self, commit: str) -> list[str]:
        address = f"{self._project}/repository/commits/{commit}"
        return (await self._api.call(_History, f"read commit {commit}", "GET", address)).parent_ids

    async def _tree(self, commit: str) -> list[Entry]:
        what, address = f"list the files of {self.name}", f"{self._project}/repository/tree"
        asked = {"ref": commit, "recursive": "true", "pagination": "keyset", "per_page": "100"}
        pages = self._api.pages(list[_Entry], what, address, **asked)
        return [Entry(each.path, each.mode, each.id) async for page in pages for each in page]

    async def _read(self, commit: str, path: str) -> bytes:
        address = f"{self._project}/repository/files/{quote(path, safe='')}/raw"
        answer = await self._api.send(
            f"read {path}", "GET", address, params={"ref": commit}, limit=LARGEST_FILE
        )
        return answer.body

    async def _make_branch(self, branch: str, commit: str) -> None:
        address, asked = f"{self._project}/repository/branches", {"branch": branch, "ref": commit}
        await self._api.send(f"make the branch {branch}", "POST", address, json=asked)

    async def _replace(self, branch: str, path: str, blob: str, content: bytes, message: str) -> str:
        action = {
            "action": "update",
            "file_path": path,
            "encoding": "base64",
            "content": b64encode(content).decode(),
        }
        asked = {"branch": branch, "commit_message": message, "actions": [action]}
        address = f"{self._project}/repository/commits"
        commit = await self._api.call(Commit, f"commit {path}", "POST", address, json=asked)
        try:
            return blob_id(await self._read(commit.id, path), blob)
        except ForgeError as error:
            raise ForgeError(str(error), outcome_unknown=True) from None

    async def _open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        description = _QUICK_ACTION.sub(r"\1\\/", body)
        asked = {"source_branch": branch, "target_branch": base, "title": title, "description": description}
        return await self._merge_request("open the merge request", "POST", "", asked)

    async def _pull(self, number: int) -> PullRequest:
        return await self._merge_request(f"read merge request {number}", "GET", f"/{number}")

    async def _close(self, number: int) -> PullRequest:
        return await self._merge_request(
            f"close merge request {number}", "PUT", f"/{number}", {"state_event": "close"}
        )

    async def _merge_request(self, what: str, method: str, suffix: str, json: object = None) -> PullRequest:
        address = f"{self._project}/merge_requests{suffix}"
        return (await self._api.call(_MergeRequest, what, method, address, json=json)).as_pull_request()
