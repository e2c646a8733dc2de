"""An API server in memory, in the place of a `Client`. Each change reaches the bot's cache at once."""

import asyncio
import copy
import itertools
import json

from bot.cluster.decoding import Decoder
from bot.cluster.live.asking import Asker
from bot.cluster.live.client import ApiError
from bot.model.pointers import segments
from bot.model.refs import api_path


class MemoryApi:
    host = "memory"

    def __init__(self, clock, library):
        self.clock = clock
        self.objects = {}  # by path
        self.writes = []  # the method and path of each that was no dry run
        self.refuse = lambda method, path, dry_run: None  # may raise an ApiError
        self.watches_work = True
        self._kinds = {
            kind.resource.kind: kind for kind in (*library.queried.values(), *library.kinds.values())
        }
        self._versions = itertools.count(1)
        self._state = None

    def serve(self, monitor):
        self._state, asker = monitor.state, Asker(self, monitor.library.queried)
        asked = {}

        def answer(check):
            if check not in asked:
                asked[check] = asyncio.create_task(asker.ask(check))
                asked[check].add_done_callback(lambda task: monitor.state.set_answer(check, task.result()))

        self._state.questions.add(answer)
        for obj in self.objects.values():
            self._announce(obj)

    def path(self, obj):
        meta = obj["metadata"]
        return self._kinds[obj["kind"]].resource.path(meta.get("namespace", ""), meta["name"])

    def put(self, *objects):
        for obj in objects:
            obj["metadata"]["resourceVersion"] = str(next(self._versions))
            self.objects[self.path(obj)] = obj
            self._announce(obj)

    def remove(self, *objects):
        for obj in objects:
            del self.objects[self.path(obj)]
            kind, meta = self._kinds[obj["kind"]], obj["metadata"]
            if self._is_watched(kind):
                self._state.remove(kind.id, meta.get("namespace", ""), meta["name"])

    def all(self, kind):
        return [obj for obj in self.objects.values() if obj["kind"] == kind]

    async def read(self, path, **options):
        return b"" if path.endswith("/log") else json.dumps(await self.get(path)).encode()

    async def get(self, path, **options):
        self.refuse("GET", path, False)
        if path in self.objects:
            return copy.deepcopy(self.objects[path])
        resources = [kind.resource for kind in self._kinds.values()]
        if served := [each for each in resources if api_path(each.group, each.version) == path]:
            listed = [
                {"name": r.plural, "kind": r.kind, "namespaced": r.namespaced, "verbs": []} for r in served
            ]
            return {"kind": "APIResourceList", "groupVersion": served[0].api_version, "resources": listed}
        namespace = path.partition("/namespaces/")[2].partition("/")[0]
        for resource in resources:
            if path == resource.path(namespace):
                found = self.all(resource.kind)
                return {
                    "items": [obj for obj in found if namespace in ("", obj["metadata"].get("namespace"))]
                }
        raise ApiError(404, f"{path} not found")

    async def send(self, method, path, body, query=None, **options):
        dry_run = "dryRun" in (query or {})
        self.refuse(method, path, dry_run)
        removes = method == "DELETE" or path.endswith("/eviction")
        obj = (
            copy.deepcopy(body)
            if method == "POST" and not removes
            else await self.get(path.removesuffix("/eviction"))
        )
        if method == "PATCH":
            _patch(obj, body)
        if not dry_run:
            self.writes.append((method, path))
            (self.remove if removes else self.put)(obj)
        return copy.deepcopy(obj)

    def _is_watched(self, kind):
        return self.watches_work and self._state is not None and kind.id in self._state.tables

    def _announce(self, obj):
        kind = self._kinds[obj["kind"]]
        if self._is_watched(kind):
            self._state.put(kind.id, Decoder(kind).from_dict(copy.deepcopy(obj)))


def _patch(obj, operations):
    spec = copy.deepcopy(obj.get("spec"))
    for operation in operations:
        *parents, last = segments(operation["path"])
        holder = obj
        for key in parents:
            holder = holder[int(key) if isinstance(holder, list) else key]
        if last == "resourceVersion" and operation["value"] != holder[last]:
            raise ApiError(409, "the object has been modified")
        if last == "-":
            holder.append(operation["value"])
        elif operation["op"] == "remove":
            del holder[int(last) if isinstance(holder, list) else last]
        else:
            holder[int(last) if isinstance(holder, list) else last] = operation["value"]
    if obj.get("spec") != spec:
        obj["metadata"]["generation"] = obj["metadata"].get("generation", 0) + 1
