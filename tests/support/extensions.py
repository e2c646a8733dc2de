"""Builders of aggregated APIs, webhooks, and the namespaces and finalizers that get stuck on them."""

from tests.support.objects import ago, condition, make, namespace, service, workload

RBAC = "rbac.authorization.k8s.io/v1"
PROTOBUF = (
    "object *v1alpha1.ReportList does not implement the protobuf marshalling interface "
    "and cannot be encoded to a protobuf message"
)


def bystander():
    """Shows that a dump holds workloads and Services."""
    return backend("coredns", "kube-system")


def backend(name, home, port=443, **more):
    return [*workload(name, home, **more), service(name, home, name, port)]


def api_service(
    target="audit/reports", reason="Passed", message="", *, group="audit.acme.io", since=None, **meta
):
    home, name = target.split("/")
    return make(
        "apiregistration.k8s.io/v1",
        "APIService",
        f"v1alpha1.{group}",
        metadata=meta,
        spec={
            "group": group,
            "version": "v1alpha1",
            "service": {"namespace": home, "name": name, "port": 443},
        },
        status={"conditions": [condition("Available", reason == "Passed", reason, message, since)]},
    )


def failing_check(error, **more):
    message = f"failing or missing response from https://192.0.2.7:8443/apis/audit.acme.io/v1alpha1: {error}"
    return api_service(reason="FailedDiscoveryCheck", message=message, **more)


def answering(status, **more):
    return failing_check(
        f"bad status from https://192.0.2.7:8443/apis/audit.acme.io/v1alpha1: {status}", **more
    )


def hook(name="check.acme.io", target="policy/gate", *, resources=("jobs",), group="batch", **more):
    home, service_name = target.split("/")
    rule = {"apiGroups": [group], "operations": ["CREATE", "UPDATE", "DELETE"], "resources": list(resources)}
    client = {"service": {"namespace": home, "name": service_name, "port": 443}}
    return {"name": name, "clientConfig": client, "rules": [rule], **more}


def webhooks(*hooks, name="gate", kind="Validating", **meta):
    version = "admissionregistration.k8s.io/v1"
    return make(version, f"{kind}WebhookConfiguration", name, metadata=meta, webhooks=list(hooks))


def call_failed(error, name="check.acme.io", host="gate.policy"):
    return (
        f'Internal error occurred: failed calling webhook "{name}": failed to call webhook: '
        f'Post "https://{host}.svc:443/check?timeout=10s": {error}'
    )


def converted(*versions, target="policy/gate"):
    spec = {
        "group": "cache.acme.io",
        "names": {"kind": "Shard", "plural": "shards"},
        "versions": [{"name": version} for version in versions],
        "conversion": {
            "strategy": "Webhook",
            "webhook": {"clientConfig": hook(target=target)["clientConfig"]},
        },
    }
    return make("apiextensions.k8s.io/v1", "CustomResourceDefinition", "shards.cache.acme.io", spec=spec)


def stuck(name="web", *conditions):
    return namespace(name, *conditions, deleted=ago(hours=1))


def undiscovered(api="audit.acme.io/v1alpha1", error="the server is currently unable to handle the request"):
    message = (
        "Discovery failed for some groups, 1 failing: "
        f"unable to retrieve the complete list of server APIs: {api}: {error}"
    )
    return condition("NamespaceDeletionDiscoveryFailure", True, "DiscoveryFailed", message)


def undeletable(error):
    message = f"Failed to delete all resource types, 1 remaining: {error}"
    return condition("NamespaceDeletionContentFailure", True, "ContentDeletionFailed", message)


def all_removed():
    return condition("NamespaceContentRemaining", False, "ContentRemoved", "All content successfully removed")


def remaining(finalizer="cache.acme.io/drain", type="shards.cache.acme.io"):
    content = f"Some resources are remaining: {type} has 1 resource instances"
    held = f"Some content in the namespace has finalizers remaining: {finalizer} in 1 resource instances"
    return (
        condition("NamespaceContentRemaining", True, "SomeResourcesRemain", content),
        condition("NamespaceFinalizersRemaining", True, "SomeFinalizersRemain", held),
    )


def held(*finalizers, name="east", home="web", api_version="cache.acme.io/v1", kind="Shard", **meta):
    marks = {"deletionTimestamp": ago(hours=1), "finalizers": list(finalizers or ["cache.acme.io/drain"])}
    return make(api_version, kind, name, home, metadata={**marks, **meta})


def grant(home="tools", group="cache.acme.io", resource="shards"):
    """Lets the default service account of `home` write the resource."""
    rules = [{"apiGroups": [group], "resources": [resource], "verbs": ["get", "update"]}]
    subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": home}]
    name = f"{home}-writer"
    return [
        make(RBAC, "ClusterRole", name, rules=rules),
        make(
            RBAC, "ClusterRoleBinding", name, roleRef={"kind": "ClusterRole", "name": name}, subjects=subjects
        ),
    ]


def with_own_finalizers(target, *, metadata=(), spec=()):
    target["metadata"]["finalizers"] = list(metadata)
    target["spec"]["finalizers"] = list(spec)
    return target


def terminating_pod(due=None):
    marks = {"deletionTimestamp": due or ago(minutes=59), "deletionGracePeriodSeconds": 30}
    return make(
        "v1", "Pod", "worker", "web", metadata=marks, spec={"nodeName": "node-a"}, status={"phase": "Running"}
    )
