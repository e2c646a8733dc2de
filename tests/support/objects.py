"""Builders of Kubernetes objects as plain dictionaries, for diagnoses that need no cluster."""

import copy
import uuid
from datetime import UTC, datetime, timedelta

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)


def ago(**duration):
    return (NOW - timedelta(**duration)).strftime("%Y-%m-%dT%H:%M:%SZ")


def make(api_version, kind, name, namespace=None, *, metadata=None, **body):
    uid = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{kind}/{namespace}/{name}"))
    meta = {"name": name, "uid": uid, "creationTimestamp": ago(days=9), **(metadata or {})}
    if namespace:
        meta["namespace"] = namespace
    return {"apiVersion": api_version, "kind": kind, "metadata": meta, **body}


def condition(type, status, reason="", message="", since=None):
    moment = since or ago(hours=1)
    return {
        "type": type,
        "status": str(status),
        "reason": reason,
        "message": message,
        "lastTransitionTime": moment,
    }


def owned_by(owner):
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    return [
        {**reference, "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"], "controller": True}
    ]


def namespace(name, *conditions, deleted=None):
    return make(
        "v1",
        "Namespace",
        name,
        metadata={"deletionTimestamp": deleted} if deleted else None,
        spec={"finalizers": ["kubernetes"]},
        status={"phase": "Terminating" if deleted else "Active", "conditions": list(conditions)},
    )


def node(name, ready=True, since=None):
    return make("v1", "Node", name, status={"conditions": [condition("Ready", ready, since=since)]})


def workload(
    name, namespace, *, kind="Deployment", replicas=1, ready=True, container=None, status=None, **meta
):
    """The workload, its ReplicaSet if it has one, then its pods. `status` goes into each container's status."""
    labels = {"app": name}
    spec = {"containers": [{"name": name, "image": f"registry.example.com/{name}:1", **(container or {})}]}
    count = replicas if ready else 0
    body = {
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": spec},
        },
        "status": {
            "observedGeneration": 1,
            "replicas": replicas,
            "updatedReplicas": replicas,
            "readyReplicas": count,
        },
    }
    if kind == "DaemonSet":
        scheduled = ("desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled")
        body["status"] = {"observedGeneration": 1, "numberReady": count, **dict.fromkeys(scheduled, replicas)}
    objects = [make("apps/v1", kind, name, namespace, metadata={"generation": 1, **meta}, **body)]
    if kind == "Deployment":
        labels = {**labels, "pod-template-hash": "5d8f"}
        metadata = {"labels": labels, "ownerReferences": owned_by(objects[0])}
        objects.append(make("apps/v1", "ReplicaSet", f"{name}-5d8f", namespace, metadata=metadata, **body))
    parent = objects[-1]
    for number in range(replicas):
        running = {"name": name, "ready": ready, "state": {"running": {"startedAt": ago(hours=10)}}}
        pod = make(
            "v1",
            "Pod",
            f"{parent['metadata']['name']}-{number}",
            namespace,
            metadata={
                "labels": labels,
                "ownerReferences": owned_by(parent),
                "creationTimestamp": ago(hours=10),
            },
            spec={**spec, "nodeName": "node-a"},
            status={
                "phase": "Running",
                "conditions": [condition("Ready", ready)],
                "containerStatuses": [{**running, **(status or {})}],
            },
        )
        objects.append(pod)
    return [copy.deepcopy(obj) for obj in objects]


def service(name, namespace, app, port=443):
    return make("v1", "Service", name, namespace, spec={"selector": {"app": app}, "ports": [{"port": port}]})


def event(about, reason, message, *, type="Warning", container=None, last=None, count=1):
    meta = about["metadata"]
    involved = {
        "apiVersion": about["apiVersion"],
        "kind": about["kind"],
        "name": meta["name"],
        "uid": meta["uid"],
    }
    involved |= {
        "namespace": meta.get("namespace"),
        "fieldPath": container and f"spec.containers{{{container}}}",
    }
    return make(
        "v1",
        "Event",
        f"{meta['name']}.{uuid.uuid5(uuid.NAMESPACE_URL, reason + message).hex[:12]}",
        meta.get("namespace", "default"),
        involvedObject=involved,
        reason=reason,
        message=message,
        type=type,
        count=count,
        firstTimestamp=ago(minutes=50),
        lastTimestamp=last or ago(minutes=2),
    )


def cluster_version(version="4.16.3", *, upgrading_since=None):
    history = [{"state": "Completed", "version": "4.15.9" if upgrading_since else version}]
    if upgrading_since:
        history.insert(0, {"state": "Partial", "version": version, "startedTime": upgrading_since})
    status = {"desired": {"version": version}, "history": history}
    return make("config.openshift.io/v1", "ClusterVersion", "version", status=status)
