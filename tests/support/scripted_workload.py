"""A workload in a `MemoryApi`. The test plays its controller and its kubelet."""

import copy
import itertools
from datetime import timedelta

from tests.support.objects import condition, event, make, owned_by, workload

PROBE = {
    "httpGet": {"path": "/live", "port": 8080},
    "timeoutSeconds": 1,
    "periodSeconds": 10,
    "failureThreshold": 3,
}
FAILED = 'Liveness probe failed: Get "http://192.0.2.7:8080/live": context deadline exceeded'
_REVISION = "deployment.kubernetes.io/revision"


class ScriptedWorkload:
    def __init__(self, api, name="web", kind="Deployment", replicas=2, **container):
        self.api, self.name = api, name
        self.pods = []
        self._numbers = itertools.count()
        (first, *_) = workload(name, "shop", kind=kind, replicas=replicas, container=container)
        self._path = api.path(first)
        api.put(first)
        self.roll_out(age=3600)

    @property
    def object(self):
        return self.api.objects[self._path]

    @property
    def container(self):
        return self.object["spec"]["template"]["spec"]["containers"][0]

    def moment(self, seconds_ago=0):
        return (self.api.clock.now() - timedelta(seconds=seconds_ago)).strftime("%Y-%m-%dT%H:%M:%SZ")

    def edit(self, change):
        change(self.object)
        self.object["metadata"]["generation"] += 1
        self.api.put(self.object)

    def roll_out(self, *, ready=True, age=0):
        """Replaces every pod with one of the current template."""
        obj = self.object
        revision = str(obj["metadata"]["generation"])
        self._labels = {"app": self.name}
        self._owner = obj
        if obj["kind"] == "Deployment":
            self._labels["pod-template-hash"] = f"r{revision}"
            metadata = {
                "labels": self._labels,
                "ownerReferences": owned_by(obj),
                "annotations": {_REVISION: revision},
            }
            name = f"{self.name}-r{revision}"
            self._owner = make(
                "apps/v1", "ReplicaSet", name, "shop", metadata=metadata, spec=copy.deepcopy(obj["spec"])
            )
            self.api.put(self._owner)
        elif obj["kind"] == "StatefulSet":
            self._labels["controller-revision-hash"] = obj["status"]["updateRevision"] = f"r{revision}"
        else:
            self._labels["pod-template-generation"] = revision
            obj["metadata"]["annotations"] = {"deprecated.daemonset.template.generation": revision}
        self.api.remove(*(pod for pod in self.pods if self.api.path(pod) in self.api.objects))
        self.pods = []
        for _ in range(obj["spec"]["replicas"]):
            self.add_pod(ready=ready, age=age)
        self.report()

    def add_pod(self, *, ready=True, age=0):
        spec = copy.deepcopy(self.object["spec"]["template"]["spec"])
        started = self.moment(age)
        running = {
            "name": self.name,
            "ready": ready,
            "started": True,
            "state": {"running": {"startedAt": started}},
        }
        pod = make(
            "v1",
            "Pod",
            f"{self._owner['metadata']['name']}-{next(self._numbers)}",
            "shop",
            metadata={
                "labels": self._labels,
                "ownerReferences": owned_by(self._owner),
                "creationTimestamp": started,
            },
            spec={**spec, "nodeName": "node-a"},
            status={
                "phase": "Running",
                "conditions": [condition("Ready", ready, since=started)],
                "containerStatuses": [running],
            },
        )
        self.pods.append(pod)
        self.api.put(pod)
        self.report()
        return pod

    def release_that_crashes(self):
        """The old pods go on serving. Returns what the controller does once the template is rolled back."""
        serving, old_set = self.pods, self._owner
        self.pods = []
        self.edit(lambda _: self.container.update(image="web:2"))
        self.roll_out(ready=False, age=900)
        for pod in self.pods:
            self.restart(pod, 1, times=5, lasted=2)
            pod["status"]["containerStatuses"][0]["state"] = {"waiting": {"reason": "CrashLoopBackOff"}}
            self.api.put(pod)
        self.object["status"] |= {"replicas": len(serving + self.pods), "readyReplicas": len(serving)}
        self.api.put(self.object)

        def go_back():
            self.api.remove(*self.pods)
            self.pods = serving
            old_set["metadata"]["annotations"][_REVISION] = str(self.object["metadata"]["generation"])
            self.api.put(old_set)
            self.report()

        return go_back

    def set_ready(self, pod, ready):
        if pod["status"]["containerStatuses"][0]["ready"] != ready:
            pod["status"]["containerStatuses"][0]["ready"] = ready
            pod["status"]["conditions"] = [condition("Ready", ready, since=self.moment())]
            self.api.put(pod)
            self.report()

    def drain(self, pod):
        self.pods.remove(pod)
        self.api.remove(pod)
        self.report()

    def report(self):
        ready = sum(pod["status"]["conditions"][0]["status"] == "True" for pod in self.pods)
        counts = ("replicas", "updatedReplicas", "currentNumberScheduled", "updatedNumberScheduled")
        self.object["status"] |= dict.fromkeys(counts, len(self.pods)) | {
            "observedGeneration": self.object["metadata"]["generation"],
            "readyReplicas": ready,
            "numberReady": ready,
        }
        self.api.put(self.object)

    def restart(self, pod, code, reason="Error", *, times=1, lasted=60):
        """The container has ended so, and runs again."""
        ended = {
            "exitCode": code,
            "reason": reason,
            "startedAt": self.moment(lasted),
            "finishedAt": self.moment(),
        }
        status = pod["status"]["containerStatuses"][0]
        status["restartCount"] = status.get("restartCount", 0) + times
        status |= {"lastState": {"terminated": ended}, "state": {"running": {"startedAt": self.moment()}}}
        self.api.put(pod)

    def fail_probe(self, pod, *, kill=False):
        about = {"container": self.name, "last": self.moment()}
        self.api.put(event(pod, "Unhealthy", FAILED, count=3, **about))
        if kill:
            killing = f"Container {self.name} failed liveness probe, will be restarted"
            self.api.put(event(pod, "Killing", killing, type="Normal", **about))


def out_of_memory(api, name="web", *, lasted=60, **options):
    resources = {"limits": {"memory": "256Mi"}, "requests": {"memory": "128Mi"}}
    app = ScriptedWorkload(api, name, resources=resources, **options)
    for pod in app.pods:
        app.restart(pod, 137, "OOMKilled", times=4, lasted=lasted)
    return app


def killed_by_probe(api, name="web", *, lasted=50, probe=PROBE, **options):
    app = ScriptedWorkload(api, name, livenessProbe=copy.deepcopy(probe), **options)
    for pod in app.pods:
        app.fail_probe(pod, kill=True)
        app.restart(pod, 143, times=4, lasted=lasted)
    return app
