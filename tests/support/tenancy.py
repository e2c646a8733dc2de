"""A shop whose database is in another namespace, and an API that serves only some namespaces."""

import json

from bot.cluster.live.client import ApiError
from bot.diagnosis.naming import parse
from bot.diagnosis.selection import Selection
from bot.sandbox.admin import manifest, path_of
from tests.support.diagnosing import library
from tests.support.memory_api import MemoryApi
from tests.support.objects import ago, namespace, node, service, workload

_REFUSED = "fatal: dial tcp db.data.svc.cluster.local:5432: connect: connection refused"
LOGS = {
    (home, f"{name}-5d8f-0", name, previous): _REFUSED
    for home, name in (("shop", "cart"), ("billing", "ledger"))
    for previous in (True, False)
}


def selection(namespaces=(), objects=(), home=""):
    return Selection(tuple(namespaces), tuple(map(parse, objects)), home)


def crashing(name, home):
    last = {"exitCode": 1, "reason": "Error", "startedAt": ago(seconds=62), "finishedAt": ago(seconds=60)}
    waiting = {"waiting": {"reason": "CrashLoopBackOff"}}
    status = {"restartCount": 9, "state": waiting, "lastState": {"terminated": last}}
    return workload(name, home, ready=False, status=status)


def shop_and_its_database():
    return [
        *map(namespace, ("shop", "data", "billing")),
        node("node-a"),
        *crashing("db", "data"),
        service("db", "data", "db", 5432),
        *crashing("cart", "shop"),
        service("cart", "shop", "cart"),
        *crashing("ledger", "billing"),
        *workload("web", "shop"),
    ]


async def tenants_kubeconfig(stage, home):
    """For the real `view` role in one namespace, which is also its context's."""
    await stage.namespace(home)
    account = await stage.create(manifest("ServiceAccount", "ci", home))
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "view"}
    subjects = [{"kind": "ServiceAccount", "name": "ci", "namespace": home}]
    await stage.create(manifest("RoleBinding", "ci", home, roleRef=role, subjects=subjects))
    granted = await stage.admin.client.send("POST", path_of(account, "token"), {"spec": {}})
    path = stage.plane.kubeconfig(home, token=granted["status"]["token"])
    content = json.loads(path.read_text())
    content["contexts"][0]["context"]["namespace"] = home
    path.write_text(json.dumps(content))
    return path


class TenantApi(MemoryApi):
    """`rights` are namespaces, or None for the whole cluster."""

    def __init__(self, rights, *objects):
        super().__init__(None, library())
        self.put(*objects)
        self._rights = rights

    async def read(self, path, **options):
        if not path.endswith("/log"):
            return await super().read(path, **options)
        home, _, pod, _ = path.split("/")[-4:]
        return LOGS.get((home, pod, options["query"]["container"], True), "").encode()

    async def get(self, path, **options):
        is_discovery = path.count("/") <= (3 if path.startswith("/apis") else 2)
        home = path.partition("/namespaces/")[2].partition("/")[0]
        if not (self._rights is None or is_discovery or home in self._rights):
            raise ApiError(403, f"{path} is forbidden")
        if "openshift" in path:
            raise ApiError(404, f"{path} not found")
        return await super().get(path, **options)
