"""What the clients do when a forge misbehaves, or holds something unusual."""

import time

import pytest
from aiohttp import web

from bot.forges.choosing import forge_for
from bot.forges.forge import ForgeError
from bot.settings.schema import Settings
from tests.support.forge_server import TOKEN
from tests.support.github import GitHubServer
from tests.support.memory_forge import blob_id

OLD, NEW = b"replicas: 1\n", b"replicas: 2\n"


def client(server, folder, url=None):
    settings = Settings(slack={"channel": "C1"}, repositories=[server.entry(folder)])
    return forge_for(settings, url or server.url)


@pytest.fixture
def forge(server, tmp_path):
    return client(server, tmp_path)


async def commit(forge, server, branch="fix"):
    await forge.commit(
        branch, "main", server.repository.branches["main"], "app.yaml", blob_id(OLD), NEW, "Fix"
    )


def answering(*answers):
    queue = list(answers)

    async def hook(request):
        return queue.pop(0) if queue else None

    return hook


@pytest.mark.parametrize("hook", ["before", "after"])
@pytest.mark.parametrize("lost", range(4), ids=["branch", "commit", "open", "close"])
async def test_a_write_of_unknown_outcome_can_be_repeated(server, forge, hook, lost):
    main, unknown = server.repository.branches["main"], []

    async def cut(request):
        if request.method != "GET" and sum(each.method != "GET" for each in server.requests) == lost + 1:
            request.transport.abort()
            return web.Response()
        return None

    setattr(server, hook, cut)
    for step in (
        lambda: commit(forge, server),
        lambda: forge.open("fix", "main", "Fix", ""),
        lambda: forge.close(1),
    ):
        try:
            await step()
        except ForgeError as error:
            unknown.append(error.outcome_unknown)
            await step()

    repository = server.repository
    assert unknown == [True]
    assert [pull.state for pull in repository.pulls] == ["closed"]
    assert repository.history(repository.branches["fix"])[1:] == [main] == [repository.branches["main"]]


async def test_only_a_write_that_may_have_arrived_is_of_unknown_outcome(server, forge):
    for status, call, unknown in (
        (502, lambda: forge.open("fix", "main", "Fix", ""), True),
        (403, lambda: forge.open("fix", "main", "Fix", ""), False),
        (502, forge.default_branch, False),
    ):
        server.before = answering(web.Response(status=status, text="<html>"))
        with pytest.raises(ForgeError, match=str(status)) as failed:
            await call()
        assert failed.value.outcome_unknown is unknown


async def test_a_branch_that_holds_more_than_the_fix_is_not_taken_for_it(server, forge):
    server.repository.seed({"app.yaml": NEW, "extra.yaml": "a: 1"}, "wider")
    server.repository.seed({"extra.yaml": "a: 1"}, "longer")
    server.repository.seed({"app.yaml": NEW, "extra.yaml": None}, "longer")
    for branch in ("wider", "longer"):
        with pytest.raises(ForgeError, match="exists already"):
            await commit(forge, server, branch)
    with pytest.raises(ForgeError, match="new branch"):
        await commit(forge, server, "refs/heads/main")
    assert {request.method for request in server.requests} == {"GET"}


async def test_content_that_the_forge_altered_is_an_error(server, forge, monkeypatch):
    for module in ("github", "gitlab"):
        monkeypatch.setattr(f"tests.support.{module}.b64decode", lambda *_, **__: NEW + b"\r")
    with pytest.raises(ForgeError, match=r"altered app\.yaml"):
        await commit(forge, server)


async def test_symlinks_and_submodules_are_no_files(server, forge):
    server.modes = {"link.yaml": "120000", "vendor": "160000", "run.sh": "100755"}
    head = server.repository.seed(dict.fromkeys(server.modes, "app.yaml"))
    assert sorted(await forge.files(head)) == ["app.yaml", "run.sh"]


async def test_a_huge_file_and_a_path_that_climbs_are_refused(server, forge):
    head = server.repository.seed({"huge.yaml": b"#" * 6 * 2**20})
    for path, cause in (("huge.yaml", "over 5 MiB"), ("../../other/contents/app.yaml", "not a path within")):
        with pytest.raises(ForgeError, match=cause):
            await forge.read(head, path)


async def test_a_truncated_tree_is_an_error(tmp_path):
    async with GitHubServer({"a": "1", "b": "2"}).running() as server:
        server.most_entries = 1
        with pytest.raises(ForgeError, match="more than GitHub lists"):
            await client(server, tmp_path).files(server.repository.branches["main"])


async def test_a_fork_s_pull_request_from_a_branch_of_the_same_name_is_not_ours(server, forge):
    await commit(forge, server)
    ours = await forge.open("fix", "main", "Fix", "")
    server.forked = {server.repository.add_pull("fix", "main", "Mine", "").number for _ in range(35)}
    assert await forge.find("fix", "main") == ours


async def test_an_unseen_repository_is_not_a_missing_branch(server, tmp_path):
    forge = client(server, tmp_path, f"{server.origin}/platform/other")
    with pytest.raises(ForgeError, match=r"platform/other.*404"):
        await forge.head("main")


async def test_a_short_rate_limit_is_waited_out(server, forge):
    await commit(forge, server)
    server.before = answering(*(web.Response(status=it, headers={"Retry-After": "0"}) for it in (429, 403)))
    assert (await forge.open("fix", "main", "Fix", "")).number == 1


async def test_nothing_is_sent_during_a_long_rate_limit(server, forge, tmp_path):
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 900)}
    server.before = answering(web.Response(status=403, headers=spent))
    for each in (forge, client(server, tmp_path)):
        with pytest.raises(ForgeError, match=r"rate limit .* another \d{3} s") as refused:
            await each.open("fix", "main", "Fix", "")
        assert not refused.value.outcome_unknown
    assert len(server.requests) == 1


async def test_the_token_goes_to_no_other_address_and_into_no_error(server, forge):
    async with GitHubServer().running() as other:
        link = {"Link": f'<{other.origin}/api/v3/?page=2>; rel="next"'}
        server.before = answering(
            web.json_response([], headers=link),
            web.json_response([]),
            web.Response(status=301, headers={"Location": f"{other.origin}/api/v3/"}),
            web.json_response({"message": f"{TOKEN} has expired"}, status=401),
        )
        assert await forge.find("fix", "main") is None
        for cause in ("redirect", r"401 \(… has expired\)"):
            with pytest.raises(ForgeError, match=cause):
                await forge.default_branch()
        assert not other.requests


async def test_a_rotated_token_is_used_at_once(server, forge, tmp_path):
    for content, cause in (("old", "401"), ("", "is empty"), ("two\nlines", "malformed")):
        (tmp_path / "forge-token").write_text(content)
        with pytest.raises(ForgeError, match=cause):
            await forge.default_branch()
    (tmp_path / "forge-token").write_text(f"{TOKEN}\n")
    assert await forge.default_branch() == "main"


async def test_an_address_that_is_no_api_says_so(server, forge):
    server.before = answering(web.Response(text="<html>Sign in"))
    with pytest.raises(ForgeError, match="api_url"):
        await forge.default_branch()
