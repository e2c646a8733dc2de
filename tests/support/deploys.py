"""A Deployment whose second revision has rolled out in full."""

import copy

from tests.support.objects import ago, condition, make, owned_by

OLD = {"name": "web", "image": "registry.example.com/web:1"}
NEW = {"name": "web", "image": "registry.example.com/web:2"}
REVISION = "deployment.kubernetes.io/revision"
HEALTHY = {"ready": True, "state": {"running": {"startedAt": ago(minutes=9)}}}


def crashing(restarts=6, ended=None, started=None):
    last = {"exitCode": 1, "startedAt": started or ago(seconds=125), "finishedAt": ended or ago(minutes=2)}
    waiting = {"waiting": {"reason": "CrashLoopBackOff"}}
    return {"state": waiting, "restartCount": restarts, "lastState": {"terminated": last}}


def wrote(manager, time, *keys, **more):
    fields = {"f:spec": {f"f:{key}": {} for key in keys}}
    return {"manager": manager, "operation": "Update", "time": time, "fieldsV1": fields, **more}


def template(container, annotations=None, **labels):
    metadata = {"labels": {"app": "web", **labels}, **({"annotations": annotations} if annotations else {})}
    return {"metadata": metadata, "spec": {"containers": [container]}}


def replica_set(deployment, number, container, created, pods=0, ready=0, annotations=None):
    hashed = {"pod-template-hash": f"h{number}"}
    metadata = {
        "creationTimestamp": created,
        "labels": {"app": "web", **hashed},
        "annotations": {REVISION: str(number)},
        "ownerReferences": owned_by(deployment),
    }
    return make(
        "apps/v1",
        "ReplicaSet",
        f"web-h{number}",
        "shop",
        metadata=metadata,
        spec={"replicas": pods, "template": template(container, annotations, **hashed)},
        status={"replicas": pods, "readyReplicas": ready},
    )


def deployed(status=None, new=NEW, old=OLD, *, at=None, old_at=None, unready_at=None, annotations=None):
    """The Deployment, the old and the new ReplicaSet, and the pod."""
    status, at = status or crashing(), at or ago(minutes=10)
    ready = int(bool(status.get("ready")))
    deployment = make(
        "apps/v1",
        "Deployment",
        "web",
        "shop",
        metadata={
            "generation": 2,
            "annotations": {REVISION: "2"},
            "managedFields": [wrote("kubectl-set", at, "template", "replicas")],
        },
        spec={
            "replicas": 1,
            "selector": {"matchLabels": {"app": "web"}},
            "template": template(new, annotations),
        },
        status={
            "observedGeneration": 2,
            "replicas": 1,
            "updatedReplicas": 1,
            "readyReplicas": ready,
            "conditions": [condition("Progressing", True, "NewReplicaSetAvailable")],
        },
    )
    before = replica_set(deployment, 1, old, old_at or ago(days=8))
    after = replica_set(deployment, 2, new, at, 1, ready, annotations)
    pod = make(
        "v1",
        "Pod",
        "web-h2-abcde",
        "shop",
        metadata={
            "creationTimestamp": at,
            "labels": after["metadata"]["labels"],
            "ownerReferences": owned_by(after),
        },
        spec={"containers": [new], "nodeName": "node-a"},
        status={
            "phase": "Running",
            "conditions": [condition("Ready", bool(ready), since=unready_at or at)],
            "containerStatuses": [{"name": "web", **status}],
        },
    )
    return copy.deepcopy([deployment, before, after, pod])
