"""A workload whose pods a plan replaces, and the namespace's limits, for the guards to judge."""

import copy

from bot.diagnosis.interface import Write
from bot.model.kinds import CRON_JOB, DAEMON_SET, DEPLOYMENT, POD, STATEFUL_SET
from bot.model.plans import Change, evict, patch
from tests.support.objects import make, node, workload
from tests.support.proposing import propose

WEB = "/spec/template/spec/containers/[name=web]"
DOUBLED = Change(f"{WEB}/resources/limits/memory", "256Mi", "512Mi")
NEW_IMAGE = Change(f"{WEB}/image", "registry.example.com/web:1", "registry.example.com/web:2")
RECREATE = {"strategy": {"type": "Recreate"}}
SIZED = {"limits": {"memory": "256Mi"}, "requests": {"memory": "128Mi"}}
KINDS = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET, CRON_JOB)
PATCHES = [Write("patch", kind, ("/spec",)) for kind in KINDS]


def rolling(**settings):
    return {"strategy": {"rollingUpdate": settings}}


def web(spec=None, pod=None, resources=SIZED, container=None, marks=None, **more):
    """`spec` goes into the workload's, and `pod` and `marks` into its template and pods."""
    objects = workload("web", "shop", container={"resources": resources, **(container or {})}, **more)
    objects[0]["spec"] |= spec or {}
    for obj in objects:
        template = obj if obj["kind"] == "Pod" else obj["spec"]["template"]
        template["spec"] |= copy.deepcopy(pod or {})
        template["metadata"] |= marks or {}
    return objects


def quota(used, hard, name="limits.memory", **spec):
    status = {"hard": {name: hard}, "used": {name: used}}
    return make("v1", "ResourceQuota", "team", "shop", spec={"hard": {name: hard}, **spec}, status=status)


def limit_range(type="Container", **limit):
    return make("v1", "LimitRange", "bounds", "shop", spec={"limits": [{"type": type, **limit}]})


def sized_node(name, memory, labels=None, **spec):
    made = node(name) | {"spec": spec}
    made["metadata"]["labels"] = labels or {}
    made["status"]["allocatable"] = {"cpu": "4", "memory": memory}
    return made


def patching(*changes, namespace="shop"):
    return lambda view: [patch(next(w for kind in KINDS for w in view.list(kind, namespace)), *changes)]


def patched(*objects, changes=(DOUBLED,), **how):
    return propose(patching(*changes), PATCHES, *objects, **how)


def evicted(*objects, **how):
    return propose(lambda view: map(evict, view.list(POD, "shop")), [Write("evict", POD)], *objects, **how)


def refusal(finding):
    """Why there is no plan, or None where there is one."""
    assert bool(finding.plans) != bool(finding.no_fix)
    return finding.no_fix or None


def assert_judged(finding, why):
    assert why in (refusal(finding) or "") if why else refusal(finding) is None, finding.no_fix
