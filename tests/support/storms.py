"""Many victims at once, and an API server that has their content."""

import json

from tests.support.objects import ago, condition, make, namespace

FINALIZER = "widgets.example.com/cleanup"
TYPES = ("widgets", *(f"things{number}" for number in range(40)))  # about what a plain cluster serves


def stuck_namespace(number, finalizer=FINALIZER):
    left = "Some resources are remaining: widgets.example.com has 1 resource instances"
    held = f"Some content in the namespace has finalizers remaining: {finalizer} in 1 resource instances"
    return namespace(
        f"stuck-{number:04}",
        condition("NamespaceContentRemaining", True, "SomeResourcesRemain", left),
        condition("NamespaceFinalizersRemaining", True, "SomeFinalizersRemain", held),
        deleted=ago(hours=2),
    )


def content_at(path):
    """What the server answers about discovery and the stuck namespaces' content. None for any other path."""
    if path == "/api":
        return {"versions": []}
    if path == "/apis":
        return {"groups": [{"versions": [{"groupVersion": "example.com/v1"}]}]}
    if path == "/apis/example.com/v1":
        served = [
            {
                "name": name,
                "kind": name.title().removesuffix("s"),
                "namespaced": True,
                "verbs": ["list", "delete"],
            }
            for name in TYPES
        ]
        return {"kind": "APIResourceList", "groupVersion": "example.com/v1", "resources": served}
    if not path.startswith("/apis/example.com/v1/namespaces/"):
        return None
    home, plural, *name = path.split("/")[5:]
    metadata = {"deletionTimestamp": ago(hours=2), "finalizers": [FINALIZER], "resourceVersion": "1"}
    widget = make("example.com/v1", "Widget", "left", home, metadata=metadata)
    return widget if name else {"metadata": {}, "items": [widget] if plural == "widgets" else []}


def renamed(objects, name, home):
    """The objects of `deployed`, for another workload."""
    text = json.dumps(objects).replace('"web-h', f'"{name}-h').replace('"web"', f'"{name}"')
    return json.loads(text.replace('"shop"', f'"{home}"').replace('"uid": "', f'"uid": "{name}-'))
