"""What the stand-ins for GitHub and GitLab share: one private repository, its token, pages and faults."""

from contextlib import asynccontextmanager

from aiohttp import web

from bot.sandbox.processes import listen
from tests.support.memory_forge import MemoryRepository, blob_id

TOKEN = "forge-token-5f1c9a"


class Refused(Exception):
    def __init__(self, status, message, **more):
        self.status, self.body = status, {"message": message, **more}


class ForgeServer:
    """A subclass has `forge`, `name`, `api_path`, `routes()` and `admit(request)`.

    `before` and `after` may be set to a coroutine function of the request; an answer that it returns is sent.
    """

    def __init__(self, files=None):
        self.repository = MemoryRepository(files)
        self.modes = {}  # by path, where it is not a plain file's
        self.forked = set()  # the numbers of pull requests from forks
        self.requests = []
        self.before = self.after = None
        self.may_push, self.archived, self.scopes = True, False, None

    @asynccontextmanager
    async def running(self):
        app = web.Application(middlewares=[self._around], client_max_size=2**24)
        for method, path, handler in self.routes():
            app.router.add_route(method, self.api_path + path, handler)
        runner, port = await listen(app)
        self.origin = f"http://127.0.0.1:{port}"
        self.url = f"{self.origin}/{self.name}.git"
        try:
            yield self
        finally:
            await runner.cleanup()

    def entry(self, folder):
        """For the setting `repositories`."""
        (folder / "forge-token").write_text(TOKEN)
        return {
            "url": f"{self.origin}/platform/*",
            "forge": self.forge,
            "token_file": str(folder / "forge-token"),
        }

    @web.middleware
    async def _around(self, request, handler):
        self.requests.append(request)
        await request.read()
        if self.before and (answer := await self.before(request)) is not None:
            return answer
        try:
            self.admit(request)
            answer = await handler(request)
        except Refused as refused:
            answer = web.json_response(refused.body, status=refused.status)
        if self.after and (instead := await self.after(request)) is not None:
            return instead
        return answer

    def commit_of(self, ref):
        return ref if ref in self.repository.commits else self.repository.branches.get(ref)

    def tree(self, commit, recursive):
        """(path, mode, type, id) of each entry, folders too."""
        entries = {}
        for path, content in self.repository.commits[commit].files.items():
            mode = self.modes.get(path, "100644")
            entries[path] = (path, mode, "commit" if mode == "160000" else "blob", blob_id(content))
            while path := path.rpartition("/")[0]:
                entries[path] = (path, "040000", "tree", blob_id(f"{commit} {path}".encode()))
        return [entries[path] for path in sorted(entries) if recursive or "/" not in path]

    def file(self, ref, path):
        commit = self.commit_of(ref)
        return self.repository.commits[commit].files.get(path) if commit else None

    def open_pull(self, branch, base):
        ours = (it for it in self.repository.pulls if it.number not in self.forked and it.state == "open")
        return next((it for it in ours if (it.branch, it.base) == (branch, base)), None)

    def pull(self, number):
        if not 0 < int(number) <= len(self.repository.pulls):
            raise Refused(404, "Not Found")
        return self.repository.pulls[int(number) - 1]

    def page(self, request, items, size, key="page"):
        """Both give 100 at most, and name the next page in a header."""
        size, number = min(int(request.query.get("per_page", size)), 100), int(request.query.get(key, 1))
        following = request.url.update_query({key: number + 1})
        headers = {"Link": f'<{following}>; rel="next"'} if number * size < len(items) else {}
        return web.json_response(items[(number - 1) * size : number * size], headers=headers)
