"""Workloads of the test image, and the truth about them as the kubelet reports it."""

from pathlib import Path

import aiohttp

from bot.sandbox.admin import manifest, path_of
from bot.sandbox.node.network import REGISTRY
from bot.sandbox.processes import until

IMAGE = f"{REGISTRY}/app:1"
IMAGE_WITH_READINESS_PATH = f"{REGISTRY}/broker:1"
PORT = 8080
INIT_THAT_RETRIES_ONCE = {
    "initContainers": [
        {
            "name": "prepare",
            "image": IMAGE,
            "command": ["sh", "-c", "[ -e /state/tried ] && exec sleep 5; touch /state/tried; exit 1"],
            "volumeMounts": [{"name": "state", "mountPath": "/state"}],
        }
    ],
    "volumes": [{"name": "state", "emptyDir": {}}],
}


async def add_images(node):
    scripts = {path.name: path.read_text() for path in (Path(__file__).parent / "image").iterdir()}
    for image in (IMAGE, IMAGE_WITH_READINESS_PATH):
        await node.add_image(image, ["serve"], scripts)


def probe(path, *, timeout=1, period=3, failures=2):
    return {
        "httpGet": {"path": path, "port": PORT},
        "timeoutSeconds": timeout,
        "periodSeconds": period,
        "failureThreshold": failures,
    }


def app(behaviour=None, **spec):
    """`behaviour` holds the variables that the scripts in image/ read."""
    return {
        "name": "app",
        "image": IMAGE,
        "ports": [{"containerPort": PORT}],
        "env": [{"name": name, "value": str(value)} for name, value in (behaviour or {}).items()],
        "readinessProbe": probe("/ready", timeout=5, period=2, failures=3),
        **spec,
    }


def slow_health_check(**spec):
    """It answers in two seconds, and the probe waits for one."""
    return app({"HEALTH_DELAY": 2}, livenessProbe=probe("/healthz"), **spec)


def is_ready(pod):
    conditions = pod["status"].get("conditions", ())
    return any((each["type"], each["status"]) == ("Ready", "True") for each in conditions)


def restarts(pod, containers="containerStatuses"):
    return sum(status["restartCount"] for status in pod["status"].get(containers, ()))


def uids(pods):
    return {pod["metadata"]["uid"] for pod in pods}


async def get(pod, path):
    async with aiohttp.request("GET", f"http://{pod['status']['podIP']}:{PORT}{path}") as answer:
        return answer.status, await answer.read()


class Workload:
    def __init__(self, admin, created):
        self.admin, self.created = admin, created
        self.namespace, self.name = created["metadata"]["namespace"], created["metadata"]["name"]
        self.labels = created["spec"]["selector"]["matchLabels"]

    @classmethod
    async def create(cls, admin, kind, namespace, main, *, name="web", pod=None, **spec):
        labels = {"app": name}
        pod_spec = {"containers": [main], "terminationGracePeriodSeconds": 5, **(pod or {})}
        template = {"metadata": {"labels": labels}, "spec": pod_spec}
        spec = {"selector": {"matchLabels": labels}, "template": template, **spec}
        return cls(admin, await admin.create(manifest(kind, name, namespace, spec=spec)))

    async def template(self):
        return (await self.admin.get(self.created))["spec"]["template"]

    async def container(self):
        return (await self.template())["spec"]["containers"][0]

    async def release(self, main):
        await self.admin.patch(self.created, {"spec": {"template": {"spec": {"containers": [main]}}}})

    async def scale(self, replicas):
        await self.admin.patch(self.created, {"spec": {"replicas": replicas}})

    async def evict(self, pod):
        eviction = manifest("Eviction", pod["metadata"]["name"], self.namespace, api_version="policy/v1")
        await self.admin.client.send("POST", path_of(pod, "eviction"), eviction)

    async def pods(self):
        """Its own, without those on their way out."""
        return [
            pod
            for pod in await self.admin.all("Pod", self.namespace, labelSelector=f"app={self.name}")
            if pod["metadata"]["ownerReferences"][0]["kind"] != "Job"
            and "deletionTimestamp" not in pod["metadata"]
        ]

    async def current_pods(self):
        """Those that run the container which the template has now."""
        no_mounts = {"volumeMounts": None}  # admission adds one to each pod
        wanted = await self.container() | no_mounts
        return [pod for pod in await self.pods() if pod["spec"]["containers"][0] | no_mounts == wanted]

    async def serving(self):
        """Its pods, if it has all that it wants, each ready, of the current template and never restarted."""
        wanted = (await self.admin.get(self.created))["spec"].get("replicas", 1)
        pods, current = await self.pods(), await self.current_pods()
        good = [pod for pod in current if is_ready(pod) and not restarts(pod)]
        return good if len(good) == len(pods) == wanted else []

    async def until_serving(self):
        return await until(self.serving, f"{self.namespace} to serve", 180, every=1)

    async def killed_by_probe(self):
        """Whether the kubelet has killed a container of the current template for failing a probe."""
        pods = uids(await self.current_pods())
        return any(
            event["involvedObject"].get("uid") in pods and "probe, will be restarted" in event["message"]
            for event in await self.admin.all("Event", self.namespace, fieldSelector="reason=Killing")
        )
