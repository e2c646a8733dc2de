"""The pods of a storage driver. Nothing links them to the driver's name, so they are matched by its words."""

import re
from collections.abc import Iterable

from bot.playbook import POD, PODS_BY_NODE, Index, Pod, View, troubled

_COMMON_WORDS = {"csi", "com", "io", "org", "k8s", "sigs", "kubernetes", "openshift", "storage", "driver"}
_COMMON_WORDS |= {"provisioner", "external", "cluster", "aws", "azure", "gke", "rook", "ceph", ""}


def _provisions(pod: Pod) -> bool:
    return any("provisioner" in each.name or "provisioner" in each.image for each in pod.spec.containers)


_FAILING_PROVISIONERS = Index(
    POD, lambda p: [True] if not (p.ready or p.finished) and _provisions(p) else [], only=troubled
)


def failing_provisioners(view: View, driver: str) -> list[Pod]:
    return _named_after(driver, view.lookup(_FAILING_PROVISIONERS, True))


def failing_node_plugins(view: View, driver: str, node_name: str) -> list[Pod]:
    pods = view.lookup(PODS_BY_NODE, node_name)
    return _named_after(driver, (pod for pod in pods if "csi" in pod.name and not pod.ready))


def _named_after(driver: str, pods: Iterable[Pod]) -> list[Pod]:
    words = set(re.split(r"[./-]", driver.lower())) - _COMMON_WORDS
    return [pod for pod in pods if any(word in pod.name for word in words)]
