"""Builders of Services and what routes to them."""

from tests.support.objects import ago, make

CRASHING = {
    "restartCount": 9,
    "state": {"waiting": {"reason": "CrashLoopBackOff"}},
    "lastState": {"terminated": {"exitCode": 1, "finishedAt": ago(minutes=2)}},
}


def labelled(objects, labels):
    for each in objects:
        meta = each["metadata"] if each["kind"] == "Pod" else each["spec"]["template"]["metadata"]
        meta["labels"] = {**meta["labels"], **labels}
    return objects


def service(name="web", selector=None, metadata=None, **spec):
    spec = {"selector": {"app": "web"} if selector is None else selector, "ports": [{"port": 80}], **spec}
    return make("v1", "Service", name, "shop", metadata=metadata, spec=spec)


def ingress(name="web", to="web", port=80, address="192.0.2.1", annotations=None, **spec):
    backend = {"service": {"name": to, "port": {"name" if isinstance(port, str) else "number": port}}}
    rule = {"host": "shop.example.com", "http": {"paths": [{"path": "/", "backend": backend}]}}
    return make(
        "networking.k8s.io/v1",
        "Ingress",
        name,
        "shop",
        metadata={"annotations": annotations},
        spec={"rules": [rule], **spec},
        status={"loadBalancer": {"ingress": [{"ip": address}]} if address else {}},
    )
