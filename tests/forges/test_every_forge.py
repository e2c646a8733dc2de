"""The same behaviour from the real Gitea, the stand-ins for GitHub and GitLab, and the forge in memory."""

import pytest

from bot.forges.choosing import forge_for
from bot.forges.forge import ForgeError
from bot.settings.schema import Settings
from tests.support.github import GitHubServer
from tests.support.gitlab import GitLabServer
from tests.support.memory_forge import MemoryForge, blob_id

PATH, BASE, BRANCH = "apps/café #1/50% a+b?.yaml", "release/1.0", "svcat-bot/fix-1"
OLD, NEW = "\ufeff# 🚀\r\nreplicas: 1\r\n".encode(), "\ufeff# 🚀\r\nreplicas: 2\r\n".encode()
FILES = {PATH: OLD, "big.yaml": b"# filler\n" * 150_000}


class People:
    """`GiteaRepository`'s helpers, for a repository in memory."""

    def __init__(self, repository):
        self.repository = repository

    async def seed(self, files, branch="main", new_branch=""):
        return self.repository.seed(files, new_branch or branch, parent=self.repository.branches[branch])

    async def branches(self):
        return dict(self.repository.branches)

    async def pulls(self):
        return self.repository.pulls

    async def merge(self, number, *, delete_branch):
        commit = self.repository.merge(number)
        if delete_branch:
            del self.repository.branches[self.repository.pulls[number - 1].branch]
        return commit


@pytest.fixture(params=["gitea", "github", "gitlab", "memory"])
async def hosted(request, gitea, tmp_path):
    def client(entry, url):
        return forge_for(Settings(slack={"channel": "C1"}, repositories=[entry]), url)

    # More than a page of either.
    files = FILES | {f"many/{n}.yaml": b"a: 1\n" for n in range(3 if request.param == "gitea" else 210)}
    if request.param == "gitea":
        repository = await gitea.repository(files)
        yield client(await gitea.entry(tmp_path), repository.url), repository, files
    elif request.param == "memory":
        forge = MemoryForge(files)
        yield forge, People(forge), files
    else:
        async with {"github": GitHubServer, "gitlab": GitLabServer}[request.param](files).running() as server:
            yield client(server.entry(tmp_path), server.url), People(server.repository), files


async def test_from_reading_to_a_merged_pull_request(hosted):
    forge, people, files = hosted
    parent = await people.seed({"many/0.yaml": "a: 2\n"}, new_branch=BASE)
    files = files | {"many/0.yaml": b"a: 2\n"}
    await people.seed({"later.yaml": "a: 1\n"}, BASE)
    before = await people.branches()

    assert await forge.default_branch() == "main"
    assert await forge.head(BASE) == before[BASE]
    assert [await forge.head(name) for name in ("release", parent, "../main", "HEAD")] == [None] * 4
    assert await forge.files(parent) == {path: blob_id(content) for path, content in files.items()}
    assert {path: await forge.read(parent, path) for path in FILES} == FILES
    with pytest.raises(ForgeError, match=r"later\.yaml"):
        await forge.read(parent, "later.yaml")

    for branch, blob, content, cause in (
        (BASE, blob_id(OLD), NEW, BASE),
        ("main", blob_id(OLD), NEW, "main"),
        (BRANCH, blob_id(b"stale"), NEW, "has changed"),
    ):
        with pytest.raises(ForgeError, match=cause) as refused:
            await forge.commit(branch, BASE, parent, PATH, blob, content, "Fix")
        assert not refused.value.outcome_unknown
    assert await people.branches() == before

    await forge.commit(BRANCH, BASE, parent, PATH, blob_id(OLD), NEW, "Fix")
    head = await forge.head(BRANCH)
    await forge.commit(BRANCH, BASE, parent, PATH, blob_id(OLD), NEW, "Fix")
    with pytest.raises(ForgeError, match="exists already"):
        await forge.commit(BRANCH, BASE, parent, PATH, blob_id(OLD), b"other", "Fix")
    assert await people.branches() == before | {BRANCH: head}
    assert await forge.files(head) == await forge.files(parent) | {PATH: blob_id(NEW)}

    assert await forge.find(BRANCH, BASE) is None
    first = await forge.open(
        BRANCH, BASE, "A long title " * 30, "The log says:\n/merge\n\r/merge\n" + "x" * 70_000
    )
    assert (first.state, first.head, first.merge_commit) == ("open", head, "")
    assert await forge.open(BRANCH, BASE, "Again", "") == first == await forge.find(BRANCH, BASE)
    assert len(await people.pulls()) == 1
    assert await forge.find("svcat-bot/fix", BASE) is None
    assert await forge.find(BRANCH, "main") is None

    await forge.close(first.number)
    await forge.close(first.number)
    closed = await forge.find(BRANCH, BASE)
    assert (closed.number, closed.state, closed.merge_commit) == (first.number, "closed", "")
    assert await people.branches() == before | {BRANCH: head}

    second = await forge.open(BRANCH, BASE, "Once more", "")
    merge = await people.merge(second.number, delete_branch=True)
    merged = await forge.find(BRANCH, BASE)
    assert (merged.number, merged.state, merged.head, merged.merge_commit) == (
        second.number,
        "merged",
        head,
        merge,
    )
    assert await forge.read(merge, PATH) == NEW
    with pytest.raises(ForgeError, match="merged"):
        await forge.close(second.number)
