"""A real Gitea on loopback."""

import itertools
import os
import signal
import tempfile
from base64 import b64encode
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import aiohttp

from bot.sandbox.processes import free_port, spawn, until
from bot.sandbox.programs import GITEA, install_into, installed
from tests.support.postgres import AS_USER, NOBODY

OWNER, PASSWORD = "platform", "only-for-tests"

SETTINGS = """
RUN_MODE = prod
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = MEMORY
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
DEFAULT_GIT_TREES_PER_PAGE = 5
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[packages]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.api_url = f"{self.url}/api/v1"
        self._numbers = itertools.count()

    async def call(self, method, path, json=None, *, expect=range(200, 300)):
        """As the owner of every repository."""
        login = {"Authorization": "Basic " + b64encode(f"{OWNER}:{PASSWORD}".encode()).decode()}
        async with (
            aiohttp.ClientSession(headers=login) as session,
            session.request(method, f"{self.api_url}/{path}", json=json) as answer,
        ):
            body = await answer.read()
            assert answer.status in expect, (method, path, answer.status, body)
            return await answer.json() if answer.content_type == "application/json" and body else body

    async def token(self, scope="write:repository"):
        asked = {"name": f"token-{next(self._numbers)}", "scopes": [scope]}
        return (await self.call("POST", f"users/{OWNER}/tokens", asked))["sha1"]

    async def entry(self, folder, scope="write:repository"):
        """For the setting `repositories`: it allows all of them, with a new token in that folder."""
        file = folder / f"gitea-token-{next(self._numbers)}"
        file.write_text(await self.token(scope))
        return {"url": f"{self.url}/{OWNER}/*", "forge": "gitea", "token_file": str(file)}

    async def repository(self, files):
        """A private one, with that text or those bytes by path on `main`."""
        name = f"deploy-{next(self._numbers)}"
        await self.call("POST", "user/repos", {"name": name, "private": True, "default_branch": "main"})
        repository = GiteaRepository(self, f"{OWNER}/{name}")
        await repository.seed(files)
        return repository


class GiteaRepository:
    """What people do in a repository."""

    def __init__(self, gitea, name):
        self.gitea, self.name, self.url = gitea, name, f"{gitea.url}/{name}.git"

    async def call(self, method, path, json=None, **options):
        return await self.gitea.call(method, f"repos/{self.name}/{path}".rstrip("/"), json, **options)

    async def seed(self, files, branch="main", new_branch=""):
        """Commits on `branch`, or on a new branch from it. Returns the commit."""
        changes = [
            {
                "operation": "upload",
                "path": path,
                "content": b64encode(it.encode() if isinstance(it, str) else it).decode(),
            }
            for path, it in files.items()
        ]
        asked = {"branch": branch, "new_branch": new_branch, "message": "Seed", "files": changes}
        return (await self.call("POST", "contents", asked))["commit"]["sha"]

    async def content(self, path, ref="main"):
        return await self.call("GET", f"raw/{quote(path)}?ref={quote(ref)}")

    async def branches(self):
        """Each one's commit."""
        refs = await self.call("GET", "git/refs/heads")
        return {each["ref"].removeprefix("refs/heads/"): each["object"]["sha"] for each in refs}

    async def pulls(self):
        """As Gitea gives them, the oldest first."""
        return await self.call("GET", "pulls?state=all&sort=oldest&limit=50")

    async def merge(self, number=1, *, delete_branch=False):
        """Returns the merge commit."""

        async def merged():
            # 405 until Gitea has looked for conflicts.
            asked = {"Do": "merge", "delete_branch_after_merge": delete_branch}
            await self.call("POST", f"pulls/{number}/merge", asked, expect=(200, 405))
            return (await self.call("GET", f"pulls/{number}"))["merge_commit_sha"]

        return await until(merged, "Gitea to merge", every=0.3)

    async def decline(self, number=1):
        await self.call("PATCH", f"pulls/{number}", {"state": "closed"})


@asynccontextmanager
async def gitea_server():
    with tempfile.TemporaryDirectory(prefix="svcat-gitea-", ignore_cleanup_errors=True) as name:
        folder, port = Path(name), free_port()
        settings, log = folder / "app.ini", folder / "gitea.log"
        settings.write_text(SETTINGS.format(folder=folder, port=port))
        if os.geteuid() == 0:
            # Gitea refuses to run as root, and another user cannot read root's cache.
            await install_into(GITEA, folder / "programs")
            programs = folder / "programs" / "bin"
            for path in (folder, settings):
                os.chown(path, NOBODY, NOBODY)
        else:
            programs = await installed(GITEA)

        async def run(*arguments):
            environment = {"PATH": f"{programs}:{os.defpath}", "HOME": name, "USER": "gitea"}
            command = (programs / "gitea", "--config", settings, *arguments)
            return await spawn(*AS_USER, *command, log=log, cwd=folder, env=environment)

        server, gitea = await run("web"), Gitea(port)

        async def answers():
            assert server.returncode is None, log.read_text()
            with suppress(aiohttp.ClientError):
                return await gitea.call("GET", "version", expect=(200, 401))

        try:
            await until(answers, "Gitea")
            account = ("--username", OWNER, "--password", PASSWORD, "--email", "platform@example.com")
            creating = await run("admin", "user", "create", *account, "--must-change-password=false")
            assert await creating.wait() == 0, log.read_text()
            yield gitea
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            await server.wait()
