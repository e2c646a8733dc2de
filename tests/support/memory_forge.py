"""One repository in memory, as a `Forge`."""

import functools
import hashlib
from dataclasses import dataclass

from bot.forges.forge import ForgeError, PullRequest


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


@dataclass
class Commit:
    files: dict  # bytes by path
    parent: str
    message: str


@dataclass
class Pull:
    number: int
    branch: str
    base: str
    title: str
    body: str
    state: str = "open"
    merge_commit: str = ""
    last_head: str = ""


class MemoryRepository:
    """What people do in a repository. `commits`, `branches` and `pulls` are there to be looked at."""

    def __init__(self, files=None, default="main"):
        self.default, self.commits, self.branches, self.pulls = default, {}, {}, []
        self.seed(files or {})

    def seed(self, files, branch=None, message="Seed", parent=None):
        """Commits text or bytes by path; None deletes. A new branch starts from the default one."""
        branch = branch or self.default
        parent = parent or self.branches.get(branch) or self.branches.get(self.default, "")
        tree = {**(self.commits[parent].files if parent else {}), **files}
        tree = {
            path: it.encode() if isinstance(it, str) else it for path, it in tree.items() if it is not None
        }
        id = hashlib.sha1(f"commit {len(self.commits)}".encode()).hexdigest()
        self.commits[id], self.branches[branch] = Commit(tree, parent, message), id
        return id

    def content(self, path, branch=None):
        return self.commits[self.branches[branch or self.default]].files[path]

    def add_pull(self, branch, base, title, body):
        self.pulls.append(
            Pull(len(self.pulls) + 1, branch, base, title, body, last_head=self.branches[branch])
        )
        return self.pulls[-1]

    def head_of(self, pull):
        return self.branches.get(pull.branch, pull.last_head) if pull.state == "open" else pull.last_head

    def merge(self, number=1):
        """Returns the merge commit."""
        pull = self.pulls[number - 1]
        assert pull.state == "open", pull
        pull.last_head = start = self.branches[pull.branch]
        shared = self.history(self.branches[pull.base])
        while start not in shared:
            start = self.commits[start].parent
        before, after = self.commits[start].files, self.commits[pull.last_head].files
        changed = {path: after.get(path) for path in {*before, *after} if before.get(path) != after.get(path)}
        pull.state, pull.merge_commit = "merged", self.seed(changed, pull.base, f"Merge {pull.title}")
        return pull.merge_commit

    def decline(self, number=1):
        """Closes it unmerged, as a person would."""
        pull = self.pulls[number - 1]
        pull.last_head, pull.state = self.head_of(pull), "closed"

    def history(self, commit):
        return [commit, *self.history(self.commits[commit].parent)] if commit else []


def _call(method):
    @functools.wraps(method)
    async def called(self, *arguments, **named):
        name = method.__name__
        self.calls.append(name)
        fault = self._faults[name].pop(0) if self._faults.get(name) else None
        if isinstance(fault, BaseException):
            raise fault
        result = await method(self, *arguments, **named)
        if fault:
            raise ForgeError("the connection broke", outcome_unknown=name in ("commit", "open", "close"))
        return result

    return called


class MemoryForge(MemoryRepository):
    def __init__(self, files=None, default="main"):
        super().__init__(files, default)
        self.calls, self._faults = [], {}

    def fail(self, call, error=None, times=1):
        """The next call of that name does nothing, and raises."""
        self._faults.setdefault(call, []).extend([error or ForgeError(f"the forge refuses {call}")] * times)

    def lose_answer(self, call):
        """The next call of that name does its work, and then raises."""
        self._faults.setdefault(call, []).append("lost")

    @_call
    async def default_branch(self):
        return self.default

    @_call
    async def head(self, branch):
        return self.branches.get(branch)

    @_call
    async def files(self, commit):
        return {path: blob_id(content) for path, content in self._tree(commit).items()}

    @_call
    async def read(self, commit, path):
        if path not in self._tree(commit):
            raise ForgeError(f"there is no file {path}")
        return self._tree(commit)[path]

    @_call
    async def commit(self, branch, base, parent, path, blob, content, message):
        before = self._tree(parent)
        if branch in (base, self.default):
            raise ForgeError(f"the bot never writes to {branch}")
        if path not in before or blob_id(before[path]) != blob:
            raise ForgeError(f"{path} has changed")
        if branch not in self.branches:
            self.seed({path: content}, branch, message, parent)
        elif self._tree(self.branches[branch]) != {**before, path: content}:
            raise ForgeError(f"the branch {branch} exists already, with other content")

    @_call
    async def open(self, branch, base, title, body):
        if branch not in self.branches or base not in self.branches:
            raise ForgeError("there is no such branch")
        pull = self._latest(branch, base)
        return self._shown(
            pull if pull and pull.state == "open" else self.add_pull(branch, base, title, body)
        )

    @_call
    async def find(self, branch, base):
        pull = self._latest(branch, base)
        return pull and self._shown(pull)

    @_call
    async def close(self, number):
        if self.pulls[number - 1].state == "merged":
            raise ForgeError(f"pull request {number} is merged already")
        self.decline(number)

    def _tree(self, commit):
        if commit not in self.commits:
            raise ForgeError(f"there is no commit {commit}")
        return self.commits[commit].files

    def _latest(self, branch, base):
        return next((it for it in reversed(self.pulls) if (it.branch, it.base) == (branch, base)), None)

    def _shown(self, pull):
        url = f"https://git.example.com/pulls/{pull.number}"
        return PullRequest(pull.number, url, pull.state, self.head_of(pull), pull.merge_commit)
