"""Builders of add-ons' objects."""

from tests.support.objects import ago, condition, make, owned_by, workload


def resource(
    api_version, kind, name, namespace="shop", *conditions, spec=None, owner=None, meta=None, **status
):
    metadata = {**({"ownerReferences": owned_by(owner)} if owner else {}), **(meta or {})}
    status = {**({"conditions": list(conditions)} if conditions else {}), **status}
    return make(api_version, kind, name, namespace, metadata=metadata, spec=spec or {}, status=status)


def not_ready(reason, message="", **more):
    return condition("Ready", False, reason, message, **more)


def crashing(name, namespace, **more):
    ended = {"exitCode": 1, "reason": "Error", "startedAt": ago(minutes=3), "finishedAt": ago(minutes=2)}
    status = {
        "restartCount": 12,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": ended},
    }
    return workload(name, namespace, ready=False, status=status, **more)


def without_secret(name, secret):
    waiting = {"reason": "CreateContainerConfigError", "message": f'secret "{secret}" not found'}
    objects = workload(name, "shop", ready=False, status={"state": {"waiting": waiting}})
    objects[-1]["status"]["phase"] = "Pending"
    return objects


def pending(name, message="0/3 nodes are available: 3 Insufficient cpu."):
    objects = workload(name, "shop", ready=False)
    del objects[-1]["spec"]["nodeName"]
    scheduled = condition("PodScheduled", False, "Unschedulable", message)
    objects[-1]["status"] = {"phase": "Pending", "conditions": [scheduled]}
    return objects
