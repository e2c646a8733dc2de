"""A stand-in for GitLab's REST API, which holds a client to its documented rules."""

import re
from base64 import b64decode

from aiohttp import web

from tests.support.forge_server import TOKEN, ForgeServer, Refused

PROJECT_ID = 7


async def fields(request, *required):
    if request.content_type != "application/json":
        raise Refused(415, "The provided content-type is not supported.")
    body = await request.json()
    for name in required:
        if not body.get(name):
            raise Refused(400, None, error=f"{name} is missing")
    return body


class GitLabServer(ForgeServer):
    forge, name, api_path = "gitlab", "platform/apps/deploy", "/api/v4"

    def routes(self):
        """A project, a branch or a file is one segment: a slash in it that is not encoded is a 404."""
        project = "/projects/{project}"
        return [
            ("GET", "/personal_access_tokens/self", self.get_token),
            ("GET", "/projects", self.list_projects),
            ("GET", project, self.get_project),
            ("GET", project + "/repository/branches/{branch}", self.get_branch),
            ("POST", project + "/repository/branches", self.make_branch),
            ("GET", project + "/repository/commits/{commit}", self.get_commit),
            ("POST", project + "/repository/commits", self.make_commit),
            ("GET", project + "/repository/tree", self.get_tree),
            ("GET", project + "/repository/files/{path}/raw", self.get_file),
            ("GET", project + "/merge_requests", self.list_requests),
            ("POST", project + "/merge_requests", self.make_request),
            ("GET", project + "/merge_requests/{iid}", self.get_request),
            ("PUT", project + "/merge_requests/{iid}", self.edit_request),
        ]

    def admit(self, request):
        headers = request.headers
        if headers.get("Authorization") != f"Bearer {TOKEN}" and headers.get("Private-Token") != TOKEN:
            raise Refused(401, "401 Unauthorized")
        if request.match_info.get("project", self.name).lower() not in (self.name, str(PROJECT_ID)):
            raise Refused(404, "404 Project Not Found")
        if request.method != "GET" and "api" not in (self.scopes or ["api"]):
            raise Refused(403, None, error="insufficient_scope")
        if request.method != "GET" and (self.archived or not self.may_push):
            raise Refused(403, "403 Forbidden")

    def _project(self):
        access = {"project_access": {"access_level": 30 if self.may_push else 20}, "group_access": None}
        state = {"archived": self.archived, "permissions": access, "merge_requests_access_level": "enabled"}
        return {"path_with_namespace": self.name, "default_branch": self.repository.default, **state}

    def _shown(self, pull):
        return {
            "id": 9000 + pull.number,
            "iid": pull.number,
            "web_url": f"{self.origin}/{self.name}/-/merge_requests/{pull.number}",
            "state": "opened" if pull.state == "open" else pull.state,
            "source_branch": pull.branch,
            "target_branch": pull.base,
            "source_project_id": PROJECT_ID + (pull.number in self.forked),
            "target_project_id": PROJECT_ID,
            "sha": self.repository.head_of(pull),
            "merge_commit_sha": pull.merge_commit or None,
            "squash_commit_sha": None,
        }

    async def get_token(self, request):
        return web.json_response({"scopes": self.scopes or ["api"]})

    async def list_projects(self, request):
        return self.page(request, [self._project()], 20)

    async def get_project(self, request):
        return web.json_response(self._project())

    async def get_branch(self, request):
        if not (commit := self.repository.branches.get(request.match_info["branch"])):
            raise Refused(404, "404 Branch Not Found")
        return web.json_response({"commit": {"id": commit}})

    async def make_branch(self, request):
        body = await fields(request, "branch", "ref")
        if body["branch"] in self.repository.branches:
            raise Refused(400, "Branch already exists")
        if not (commit := self.commit_of(body["ref"])):
            raise Refused(400, f"Invalid reference name: {body['ref']}")
        self.repository.branches[body["branch"]] = commit
        return web.json_response({"commit": {"id": commit}}, status=201)

    async def get_commit(self, request):
        parent = self.repository.commits[request.match_info["commit"]].parent
        return web.json_response({"parent_ids": [parent] if parent else []})

    async def make_commit(self, request):
        body, changed = await fields(request, "branch", "commit_message", "actions"), {}
        if body["branch"] not in self.repository.branches:
            raise Refused(400, "You can only create or edit files when you are on a branch")
        for action in body["actions"]:
            if action["action"] != "update" or self.file(body["branch"], action["file_path"]) is None:
                raise Refused(400, "A file with this name doesn't exist")
            content = action["content"]
            changed[action["file_path"]] = (
                b64decode(content) if action.get("encoding") == "base64" else content
            )
        commit = self.repository.seed(changed, body["branch"], body["commit_message"])
        return web.json_response({"id": commit}, status=201)

    async def get_tree(self, request):
        asked = request.query
        if not (commit := self.commit_of(asked.get("ref", self.repository.default))):
            raise Refused(404, "404 Tree Not Found")
        entries = self.tree(commit, asked.get("recursive") == "true")
        shown = [dict(zip(("path", "mode", "type", "id"), it, strict=True)) for it in entries]
        return self.page(request, shown, 20, "page_token" if asked.get("pagination") == "keyset" else "page")

    async def get_file(self, request):
        content = self.file(request.query.get("ref", self.repository.default), request.match_info["path"])
        if content is None:
            raise Refused(404, "404 File Not Found")
        return web.Response(body=content)

    async def list_requests(self, request):
        asked = {key: value for key, value in request.query.items() if (key, value) != ("state", "all")}
        found = [
            each
            for each in map(self._shown, reversed(self.repository.pulls))
            if all(asked.get(key) in (None, each[key]) for key in ("source_branch", "target_branch", "state"))
        ]
        return self.page(request, found, 20)

    async def make_request(self, request):
        body = await fields(request, "source_branch", "target_branch", "title")
        branch, base, description = body["source_branch"], body["target_branch"], body.get("description", "")
        if not (self.commit_of(branch) and self.commit_of(base)):
            raise Refused(400, {"source_branch": ["does not exist"]})
        if len(body["title"]) > 255:
            raise Refused(400, {"title": ["is too long (maximum is 255 characters)"]})
        if earlier := self.open_pull(branch, base):
            raise Refused(
                409, [f"Another open merge request already exists for this source branch: !{earlier.number}"]
            )
        pull = self.repository.add_pull(branch, base, body["title"], description)
        if re.search(r"(?im)^/merge\s*$", description.replace("\r", "")):  # a quick action
            self.repository.merge(pull.number)
        return web.json_response(self._shown(pull), status=201)

    async def get_request(self, request):
        return web.json_response(self._shown(self.pull(request.match_info["iid"])))

    async def edit_request(self, request):
        pull = self.pull(request.match_info["iid"])
        if (await fields(request, "state_event"))["state_event"] == "close" and pull.state == "open":
            self.repository.decline(pull.number)
        return web.json_response(self._shown(pull))
