"""A cluster's worth of objects, the same on every run: about 10 KB a pod, with owners, Services and events."""

import hashlib
import uuid
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from bot.sandbox.admin import manifest, stamp

PODS_PER_WORKLOAD = 5
PODS_PER_NAMESPACE = 15
PODS_PER_NODE = 30
UNHEALTHY_EVERY = 100  # workloads, and so 1% of the pods
LONG_AGO = stamp(datetime.now(UTC) - timedelta(days=3))


def uid(*parts):
    return str(uuid.UUID(bytes=hashlib.md5(repr(parts).encode()).digest()))


def namespace_of(workload):
    return f"team-{workload * PODS_PER_WORKLOAD // PODS_PER_NAMESPACE:05}"


def is_unhealthy(workload):
    return workload % UNHEALTHY_EVERY == 50


def _meta(kind, name, owner=None, **more):
    fields = {
        f"f:{key}": {".": {}, "f:name": {}, "f:value": {}}
        for key in ("labels", "annotations", "spec", "status")
    }
    managed = [
        {
            "manager": "kube-controller-manager",
            "operation": "Update",
            "apiVersion": "v1",
            "fieldsType": "FieldsV1",
            "fieldsV1": fields,
        }
    ]
    meta = {
        "uid": uid(kind, name),
        "resourceVersion": "1",
        "creationTimestamp": LONG_AGO,
        "managedFields": managed,
        **more,
    }
    if owner:
        meta["ownerReferences"] = [
            {
                "apiVersion": "apps/v1",
                "kind": owner[0],
                "name": owner[1],
                "uid": uid(*owner),
                "controller": True,
            }
        ]
    return meta


def _condition(type, status="True", since=LONG_AGO):
    return {"type": type, "status": status, "lastProbeTime": None, "lastTransitionTime": since}


@lru_cache(maxsize=4096)
def template(workload):
    name = f"app-{workload:05}"

    def container(role, variables):
        def probe(path):
            timing = {
                "timeoutSeconds": 1 + workload % 5,
                "periodSeconds": 10,
                "successThreshold": 1,
                "failureThreshold": 3,
            }
            return {"httpGet": {"path": path, "port": 8080, "scheme": "HTTP"}, **timing}

        return {
            "name": role,
            "image": f"registry.example.com/{namespace_of(workload)}/{name}-{role}:1.{workload % 40}.0",
            "args": [f"--option-{n}={uid(name, n)}" for n in range(4)],
            "env": [{"name": f"SETTING_NUMBER_{n}", "value": uid(name, role, n)} for n in range(variables)],
            "ports": [{"name": "http", "containerPort": 8080, "protocol": "TCP"}] if role == "main" else [],
            "resources": {
                "limits": {"memory": f"{256 + workload % 7 * 128}Mi"},
                "requests": {"cpu": "100m", "memory": "128Mi"},
            },
            "livenessProbe": probe("/healthz"),
            "readinessProbe": probe("/healthz" if workload % 10 == 0 else "/ready"),
            "volumeMounts": [
                {"name": f"config-{n}", "mountPath": f"/etc/{role}/{n}", "readOnly": True} for n in range(3)
            ],
        }

    containers = [container("main", 70 + workload % 30), *([container("proxy", 10)] * (workload % 3 == 0))]
    volumes = [
        {"name": f"config-{n}", "configMap": {"name": f"{name}-{n}", "defaultMode": 420}} for n in range(3)
    ]
    labels = {"app": name, "team": namespace_of(workload), "tier": ("web", "api", "worker")[workload % 3]}
    return {
        "metadata": {"labels": labels},
        "spec": {"containers": containers, "volumes": volumes, "serviceAccountName": "default"},
    }


def pod_name(number, generation=0):
    return f"app-{number // PODS_PER_WORKLOAD:05}-7c9d5-{number % PODS_PER_WORKLOAD}g{generation}"


def pod(number, nodes, state=None, generation=0):
    """`state` is ready, unready or crashing."""
    workload, now = number // PODS_PER_WORKLOAD, stamp()
    state = state or ("crashing" if is_unhealthy(workload) else "ready")
    made, name = template(workload), pod_name(number, generation)
    statuses = [
        {
            "name": container["name"],
            "image": container["image"],
            "imageID": f"{container['image']}@sha256:{uid(workload).replace('-', '') * 2}",
            "containerID": f"containerd://{uid(name).replace('-', '') * 2}",
            "ready": state == "ready",
            "started": True,
            "restartCount": int(number % 20 == 0),
            "state": {"running": {"startedAt": LONG_AGO}},
            "lastState": {},
        }
        for container in made["spec"]["containers"]
    ]
    if state == "crashing":
        ended = {"exitCode": 1, "reason": "Error", "startedAt": now, "finishedAt": now}
        statuses[0] |= {
            "restartCount": 9,
            "state": {"waiting": {"reason": "CrashLoopBackOff"}},
            "lastState": {"terminated": ended},
        }
    ready = ("True", LONG_AGO) if state == "ready" else ("False", now)
    conditions = [*map(_condition, ("PodReadyToStartContainers", "Initialized", "PodScheduled"))]
    conditions += [_condition(type, *ready) for type in ("Ready", "ContainersReady")]
    labels = {**made["metadata"]["labels"], "pod-template-hash": "7c9d5"}
    annotations = {"prometheus.io/scrape": "true", "checksum/config": uid(workload) * 2}
    return manifest(
        "Pod",
        name,
        namespace_of(workload),
        metadata=_meta(
            "Pod", name, ("ReplicaSet", f"app-{workload:05}-7c9d5"), labels=labels, annotations=annotations
        ),
        spec={**made["spec"], "nodeName": f"node-{number % nodes:04}"},
        status={
            "phase": "Running",
            "startTime": LONG_AGO,
            "conditions": conditions,
            "containerStatuses": statuses,
        },
    )


def unpullable(pod, change):
    """Its registry is down. Such a pod tries and backs off by turns."""
    waiting = {
        "reason": "ErrImagePull" if change % 2 else "ImagePullBackOff",
        "message": 'failed to do request: Head "https://registry.example.com/v2/": '
        "dial tcp 192.0.2.1:443: connect: connection refused",
    }
    pod["status"]["phase"] = "Pending"
    for status in pod["status"]["containerStatuses"]:
        status |= {"started": False, "restartCount": 0, "state": {"waiting": waiting}}
    return pod


def workload_object(kind, workload):
    name, made = f"app-{workload:05}", template(workload)
    ready = 0 if is_unhealthy(workload) else PODS_PER_WORKLOAD
    spec = {"replicas": PODS_PER_WORKLOAD, "selector": {"matchLabels": {"app": name}}, "template": made}
    status = {
        "observedGeneration": 1,
        "replicas": PODS_PER_WORKLOAD,
        "readyReplicas": ready,
        "availableReplicas": ready,
    }
    owner = ("Deployment", name) if kind == "ReplicaSet" else None
    if owner:
        name += "-7c9d5"
    else:
        status |= {
            "updatedReplicas": PODS_PER_WORKLOAD,
            "conditions": [{"type": "Available", "status": str(bool(ready))}],
        }
    annotations = {"deployment.kubernetes.io/revision": "1"}
    metadata = _meta(
        kind, name, owner, generation=1, labels=made["metadata"]["labels"], annotations=annotations
    )
    return manifest(kind, name, namespace_of(workload), metadata=metadata, spec=spec, status=status)


def service(workload):
    name = f"app-{workload:05}"
    spec = {"selector": {"app": name}, "ports": [{"name": "http", "port": 80, "targetPort": 8080}]}
    return manifest("Service", name, namespace_of(workload), metadata=_meta("Service", name), spec=spec)


def config_map(workload):
    name = f"app-{workload:05}-0"
    data = {"settings.yaml": "".join(f"option-{n}: {uid(name, n)}\n" for n in range(20))}
    return manifest("ConfigMap", name, namespace_of(workload), metadata=_meta("ConfigMap", name), data=data)


def endpoint_slice(workload):
    name, namespace, first = f"app-{workload:05}", namespace_of(workload), workload * PODS_PER_WORKLOAD
    endpoints = [
        {
            "addresses": [f"192.0.2.{number % 250 + 1}"],
            "conditions": {"ready": not is_unhealthy(workload)},
            "targetRef": {
                "kind": "Pod",
                "namespace": namespace,
                "name": pod_name(number),
                "uid": uid("Pod", pod_name(number)),
            },
        }
        for number in range(first, first + PODS_PER_WORKLOAD)
    ]
    metadata = _meta("EndpointSlice", name, labels={"kubernetes.io/service-name": name})
    ports = [{"name": "http", "port": 8080}]
    return manifest(
        "EndpointSlice",
        f"{name}-x1",
        namespace,
        metadata=metadata,
        addressType="IPv4",
        endpoints=endpoints,
        ports=ports,
    )


def event(number, serial=0):
    """One in five is a warning."""
    namespace, name = namespace_of(number // PODS_PER_WORKLOAD), pod_name(number)
    warning = (number + serial) % 5 == 0
    words = ("Warning", "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503")
    type, reason, message = (
        words if warning else ("Normal", "Pulled", "Container image already present on machine")
    )
    about = {"apiVersion": "v1", "kind": "Pod", "namespace": namespace, "name": name, "uid": uid("Pod", name)}
    times = {"count": 1, "firstTimestamp": LONG_AGO, "lastTimestamp": LONG_AGO}
    metadata = _meta("Event", (name, serial))
    return manifest(
        "Event",
        f"{name}.{serial}",
        namespace,
        metadata=metadata,
        involvedObject=about,
        type=type,
        reason=reason,
        message=message,
        **times,
    )


def node(number):
    name = f"node-{number:04}"
    images = [
        {"names": [f"registry.example.com/image-{n}@sha256:{uid(n) * 2}"], "sizeBytes": 10**8}
        for n in range(30)
    ]
    calm = [
        {"type": type, "status": "False", "lastTransitionTime": LONG_AGO}
        for type in ("MemoryPressure", "DiskPressure", "PIDPressure")
    ]
    status = {
        "conditions": [*calm, {"type": "Ready", "status": "True", "lastTransitionTime": LONG_AGO}],
        "images": images,
    }
    labels = {
        "kubernetes.io/hostname": name,
        "topology.kubernetes.io/zone": f"zone-{number % 3}",
        "kubernetes.io/os": "linux",
    }
    return manifest("Node", name, metadata=_meta("Node", name, labels=labels), status=status)


def namespace(number):
    name = f"team-{number:05}"
    return manifest("Namespace", name, metadata=_meta("Namespace", name), status={"phase": "Active"})


def collections(pods):
    """By plural: how many there are, and how to make the nth."""
    workloads, nodes = pods // PODS_PER_WORKLOAD, pods // PODS_PER_NODE
    return {
        "namespaces": (-(-pods // PODS_PER_NAMESPACE), namespace),
        "nodes": (nodes, node),
        "deployments": (workloads, lambda n: workload_object("Deployment", n)),
        "replicasets": (workloads, lambda n: workload_object("ReplicaSet", n)),
        "services": (workloads, service),
        "configmaps": (workloads, config_map),
        "endpointslices": (workloads, endpoint_slice),
        "pods": (pods, lambda n: pod(n, nodes)),
        "events": (pods // 2, lambda n: event(n * 2)),
    }
