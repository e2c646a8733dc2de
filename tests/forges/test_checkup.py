from bot.forges.checkup import check
from bot.settings.schema import Settings
from tests.support.github import GitHubServer


async def said(entry, **changed):
    [result] = [it async for it in check(Settings(slack={"channel": "C1"}, repositories=[entry | changed]))]
    return f"{result.state}: {result.text}"


async def test_stand_ins(server, tmp_path):
    entry = server.entry(tmp_path)
    for url in (entry["url"], server.url):
        assert (await said(entry, url=url)).startswith(
            f"ok: the token's user may push and open pull requests in {server.name}"
        )
    assert "sees no repository" in await said(entry, url=f"{server.origin}/other/*")
    assert "is no repository's name" in await said(entry, url=f"{server.origin}/platform")
    assert "404" in await said(entry, url=f"{server.origin}/platform/other")
    assert "Cannot read" in await said(entry, token_file=tmp_path / "absent")
    server.may_push = False
    assert (await said(entry)).startswith(
        f"FAIL: no pull request for {server.name} (the token's user may not push"
    )
    server.scopes = ["read_api"]
    assert "lacks the scope" in await said(entry)
    assert {request.method for request in server.requests} == {"GET"}


async def test_a_github_app_s_token(tmp_path):
    async with GitHubServer().running() as server:
        server.is_app = True
        assert (await said(server.entry(tmp_path))).startswith("ok")


async def test_gitea(gitea, tmp_path):
    name = "checked"
    await gitea.call("POST", "user/repos", {"name": name, "private": True})
    entry = await gitea.entry(tmp_path) | {"url": f"{gitea.url}/platform/check*"}
    assert (await said(entry)).startswith("ok")
    assert "403" in await said(await gitea.entry(tmp_path, "read:user"))
    await gitea.call("PATCH", f"repos/platform/{name}", {"has_pull_requests": False})
    assert "FAIL: no pull request for platform/checked (it has pull requests turned off)" in await said(entry)
    (tmp_path / "wrong").write_text("0" * 40)
    assert "401" in await said(entry, token_file=tmp_path / "wrong")
