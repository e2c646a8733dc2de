"""An address in a workload's settings that names no Service, or no port of it."""

from typing import NamedTuple

from bot.playbook import NAMESPACE, POD, SERVICE, Index, Pod, Ref, Service, View, listing
from playbooks.traffic.names import is_near
from playbooks.traffic.settings import Setting

SERVICES_BY_NAME = Index(SERVICE, lambda service: [service.name])
_BY_IP = Index(SERVICE, lambda service: [service.spec.cluster_ip])


class Mistake(NamedTuple):
    wanted: Ref
    what: str  # completes "The address …"
    near: bool  # it just misses a Service of its namespace, or a port
    meant: Service | None = None


def named_by(view: View, host: str, home: str) -> Ref | None:
    """The Service that the host would be in cluster DNS. None for a name outside."""
    if host.replace(".", "").isdecimal():
        return next((service.ref for service in view.lookup(_BY_IP, host)), None)
    labels = host.split(".")
    if (
        len(labels) > 1
        and labels[1] != "svc"
        and labels[2:3] != ["svc"]
        and labels[0].rpartition("-")[2].isdecimal()
    ):
        # One pod of a StatefulSet, then its headless Service.
        parent = named_by(view, ".".join(labels[1:]), home)
        if parent and ("svc" in labels or view.get(SERVICE, parent.name, parent.namespace)):
            return parent
    if "svc" in labels[1:]:
        labels = labels[: labels.index("svc", 1)]
        return SERVICE.ref(*labels) if len(labels) == 2 else None
    if len(labels) == 1:
        return SERVICE.ref(host, home)
    if len(labels) == 2 and (view.get(NAMESPACE, labels[1]) or view.get(SERVICE, *labels)):
        return SERVICE.ref(*labels)
    return None


def mistake_in(view: View, setting: Setting, home: str) -> Mistake | None:
    wanted = named_by(view, setting.host, home)
    if wanted is None or not view.sees(SERVICE, wanted.namespace):
        return None
    if service := view.get(SERVICE, wanted.name, wanted.namespace):
        return _wrong_port(service, setting.port)
    if view.get(POD, wanted.name, home):
        return None  # a pod's own host name
    neighbours = view.list(SERVICE, wanted.namespace)
    for other in neighbours:
        if is_near(wanted.name, other.name) and not _wrong_port(other, setting.port):
            return Mistake(wanted, f"names no Service; there is {other.ref}", True, other)
    if elsewhere := view.lookup(SERVICES_BY_NAME, wanted.name):
        what = f"names no Service in {wanted.namespace}; there is {listing((e.ref for e in elsewhere), 3)}"
        return Mistake(wanted, what, False, elsewhere[0])
    # A dump may hold the Services of some namespaces only.
    if neighbours or view.omits_nothing:
        return Mistake(wanted, f"names no Service in {wanted.namespace}", False)
    return None


def _wrong_port(service: Service, number: int) -> Mistake | None:
    spec = service.spec
    numbers = [port.port for port in spec.ports]
    # These only give a name, and any port of what it resolves to can be called.
    if spec.cluster_ip == "None" or spec.type == "ExternalName" or not numbers or number in (0, *numbers):
        return None
    what = f"names a port that {service.ref} does not have: it has {listing(numbers)}"
    if any(port.target_port == number for port in spec.ports):
        what += f", and {number} is only the port of its pods"
    return Mistake(service.ref, what, True, service)


def is_own(selector: dict[str, str], namespace: str, pod: Pod) -> bool:
    return bool(selector) and namespace == pod.namespace and selector.items() <= pod.metadata.labels.items()
