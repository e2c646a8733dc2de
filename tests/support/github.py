"""A stand-in for GitHub Enterprise's REST API, which holds a client to its documented rules."""

from base64 import b64decode, b64encode

from aiohttp import web

from tests.support.forge_server import TOKEN, ForgeServer, Refused
from tests.support.memory_forge import blob_id


def invalid(message):
    return Refused(422, "Validation Failed", errors=[{"resource": "PullRequest", "message": message}])


async def fields(request, *required):
    body = await request.json()
    for name in required:
        if name not in body:
            raise Refused(422, f'Invalid request.\n\n"{name}" wasn\'t supplied.')
    return body


class GitHubServer(ForgeServer):
    forge, name, api_path = "github", "platform/deploy", "/api/v3"
    most_entries = 100_000
    is_app = False  # whose the token is

    def routes(self):
        repo = "/repos/{owner}/{repo}"
        return [
            ("GET", "/", self.root),
            ("GET", "/user/repos", self.list_repos),
            ("GET", "/installation/repositories", self.list_installed),
            ("GET", repo, self.get_repo),
            ("GET", repo + "/git/ref/heads/{branch:.+}", self.get_ref),
            ("POST", repo + "/git/refs", self.make_ref),
            ("GET", repo + "/git/commits/{commit}", self.get_commit),
            ("GET", repo + "/git/trees/{ref}", self.get_tree),
            ("GET", repo + "/contents/{path:.+}", self.get_file),
            ("PUT", repo + "/contents/{path:.+}", self.put_file),
            ("GET", repo + "/pulls", self.list_pulls),
            ("POST", repo + "/pulls", self.make_pull),
            ("GET", repo + "/pulls/{number}", self.get_pull),
            ("PATCH", repo + "/pulls/{number}", self.edit_pull),
        ]

    def admit(self, request):
        if not request.headers.get("User-Agent"):
            raise Refused(403, "Please make sure your request has a User-Agent header")
        if request.headers.get("X-GitHub-Api-Version", "2022-11-28") != "2022-11-28":
            raise Refused(400, "Unsupported API version")
        if request.headers.get("Authorization") not in (f"Bearer {TOKEN}", f"token {TOKEN}"):
            raise Refused(401, "Bad credentials")
        named = request.match_info
        if "repo" in named and f"{named['owner']}/{named['repo']}".lower() != self.name:
            raise Refused(404, "Not Found")
        if request.method != "GET" and (self.archived or not self.may_push):
            raise Refused(403, "Resource not accessible by personal access token")

    def _repo(self):
        state = {"archived": self.archived, "permissions": {"pull": True, "push": self.may_push}}
        return {"full_name": self.name, "default_branch": self.repository.default, **state}

    def _shown(self, pull):
        owner = "stranger" if pull.number in self.forked else "platform"
        head = {"ref": pull.branch, "label": f"{owner}:{pull.branch}", "sha": self.repository.head_of(pull)}
        return {
            "number": pull.number,
            "html_url": f"{self.origin}/{self.name}/pull/{pull.number}",
            "state": "open" if pull.state == "open" else "closed",
            "merged_at": "2026-03-10T12:00:00Z" if pull.state == "merged" else None,
            "merge_commit_sha": pull.merge_commit or blob_id(b"a trial merge"),
            "head": {**head, "repo": {"full_name": f"{owner}/deploy"}},
            "base": {"ref": pull.base, "sha": self.commit_of(pull.base), "repo": self._repo()},
        }

    async def root(self, request):
        scopes = {} if self.scopes is None else {"X-OAuth-Scopes": ", ".join(self.scopes)}
        return web.json_response({}, headers=scopes)

    async def list_repos(self, request):
        if self.is_app:
            raise Refused(403, "Resource not accessible by integration")
        return self.page(request, [self._repo()], 30)

    async def list_installed(self, request):
        nothing = {"permissions": {"pull": False, "push": False}}
        return web.json_response({"total_count": 1, "repositories": [self._repo() | nothing]})

    async def get_repo(self, request):
        return web.json_response(self._repo())

    async def get_ref(self, request):
        branch = request.match_info["branch"]
        if branch not in self.repository.branches:
            raise Refused(404, "Not Found")
        return web.json_response({"ref": f"refs/heads/{branch}", "object": {"sha": self.commit_of(branch)}})

    async def make_ref(self, request):
        body = await fields(request, "ref", "sha")
        branch = body["ref"].removeprefix("refs/heads/")
        if branch == body["ref"]:
            raise Refused(422, "Reference name must start with 'refs/' and have at least two slashes")
        if branch in self.repository.branches:
            raise Refused(422, "Reference already exists")
        if body["sha"] not in self.repository.commits:
            raise Refused(422, "Object does not exist")
        self.repository.branches[branch] = body["sha"]
        return web.json_response({"ref": body["ref"], "object": {"sha": body["sha"]}}, status=201)

    async def get_commit(self, request):
        parent = self.repository.commits[request.match_info["commit"]].parent
        return web.json_response({"parents": [{"sha": parent}] if parent else []})

    async def get_tree(self, request):
        if not (commit := self.commit_of(request.match_info["ref"])):
            raise Refused(404, "Not Found")
        entries = self.tree(commit, "recursive" in request.query)
        shown = [dict(zip(("path", "mode", "type", "sha"), it, strict=True)) for it in entries]
        return web.json_response(
            {"tree": shown[: self.most_entries], "truncated": len(shown) > self.most_entries}
        )

    async def get_file(self, request):
        content = self.file(request.query.get("ref", self.repository.default), request.match_info["path"])
        if content is None:
            raise Refused(404, "Not Found")
        if ".raw" in request.headers.get("Accept", ""):
            return web.Response(body=content)
        if len(content) > 2**20:
            return web.json_response({"encoding": "none", "content": ""})
        return web.json_response({"encoding": "base64", "content": b64encode(content).decode()})

    async def put_file(self, request):
        body, path = await fields(request, "message", "content"), request.match_info["path"]
        branch, content = (
            body.get("branch", self.repository.default),
            b64decode(body["content"], validate=True),
        )
        if branch not in self.repository.branches:
            raise Refused(404, f"Branch {branch} not found")
        before = self.file(branch, path)
        if before is not None and (await fields(request, "sha"))["sha"] != blob_id(before):
            raise Refused(409, f"{path} does not match {body['sha']}")
        commit = self.repository.seed({path: content}, branch, body["message"])
        return web.json_response({"content": {"sha": blob_id(content)}, "commit": {"sha": commit}})

    async def list_pulls(self, request):
        asked = request.query
        pulls = [
            each
            for each in map(self._shown, reversed(self.repository.pulls))
            if asked.get("state", "open") in ("all", each["state"])
            and asked.get("base") in (None, each["base"]["ref"])
            and (":" not in asked.get("head", "") or asked["head"].lower() == each["head"]["label"].lower())
        ]
        return self.page(request, pulls, 30)

    async def make_pull(self, request):
        body = await fields(request, "title", "head", "base")
        branch, base = body["head"], body["base"]
        if not (self.commit_of(branch) and self.commit_of(base)):
            raise invalid("head or base is invalid")
        if self.commit_of(branch) in self.repository.history(self.commit_of(base)):
            raise invalid(f"No commits between {base} and {branch}")
        if self.open_pull(branch, base):
            raise invalid(f"A pull request already exists for platform:{branch}.")
        if len(body["title"]) > 256 or len(body.get("body", "")) > 65_536:
            raise invalid("title or body is too long")
        pull = self.repository.add_pull(branch, base, body["title"], body.get("body", ""))
        return web.json_response(self._shown(pull), status=201)

    async def get_pull(self, request):
        return web.json_response(self._shown(self.pull(request.match_info["number"])))

    async def edit_pull(self, request):
        pull = self.pull(request.match_info["number"])
        if (await request.json()).get("state") == "closed" and pull.state == "open":
            self.repository.decline(pull.number)
        return web.json_response(self._shown(pull))
