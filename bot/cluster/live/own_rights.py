"""Asks the cluster what the bot itself may do. Every identity may ask that."""

from bot.cluster.live.client import Client

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


async def may(client: Client, verb: str, group: str, resource: str, namespace: str = "") -> bool:
    """The resource may be a subresource, such as `pods/log`. No namespace means all."""
    plural, _, subresource = resource.partition("/")
    attributes = {"group": group, "resource": plural, "subresource": subresource, "verb": verb}
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SelfSubjectAccessReview",
        "spec": {"resourceAttributes": {**attributes, "namespace": namespace}},
    }
    return bool((await client.send("POST", _REVIEWS, review))["status"].get("allowed"))
