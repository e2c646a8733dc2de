"""Resources that are known to have moved, and where Kubernetes' own live."""

from bot.playbook import Tuning

Name = tuple[str, str]  # group, plural

# A plural of "*" moves the whole group.
_MOVES: dict[Name, str] = {
    ("extensions", "daemonsets"): "apps",
    ("extensions", "deployments"): "apps",
    ("extensions", "replicasets"): "apps",
    ("extensions", "ingresses"): "networking.k8s.io",
    ("extensions", "networkpolicies"): "networking.k8s.io",
    ("extensions", "podsecuritypolicies"): "policy",
    ("extensions", "jobs"): "batch",
    ("extensions", "horizontalpodautoscalers"): "autoscaling",
    ("certmanager.k8s.io", "challenges"): "acme.cert-manager.io",
    ("certmanager.k8s.io", "orders"): "acme.cert-manager.io",
    ("certmanager.k8s.io", "*"): "cert-manager.io",
    ("traefik.containo.us", "*"): "traefik.io",
    ("keda.k8s.io", "*"): "keda.sh",
}
_BUILT_IN = {
    "": "configmaps endpoints namespaces nodes persistentvolumeclaims persistentvolumes pods secrets services",
    "apps": "daemonsets deployments replicasets statefulsets",
    "autoscaling": "horizontalpodautoscalers",
    "batch": "cronjobs jobs",
    "coordination.k8s.io": "leases",
    "discovery.k8s.io": "endpointslices",
    "networking.k8s.io": "ingressclasses ingresses networkpolicies",
    "policy": "poddisruptionbudgets",
    "storage.k8s.io": "csinodes storageclasses volumeattachments",
}
HOME_GROUPS = {plural: group for group, plurals in _BUILT_IN.items() for plural in plurals.split()}


def is_built_in(group: str) -> bool:
    """Also the usual misspellings, such as `core` and `apps/v1`."""
    return group.partition("/")[0] in _BUILT_IN or group in ("extensions", "core", "v1")


def catalogued(old: Name, tuning: Tuning) -> Name | None:
    group, plural = old
    for key in (f"{plural}.{group}".rstrip("."), f"*.{group}"):
        if renamed := tuning.resource_renames.get(key):
            new_plural, _, new_group = renamed.partition(".")
            return new_group, plural if new_plural == "*" else new_plural
    moved = _MOVES.get(old) or _MOVES.get((group, "*"))
    return (moved, plural) if moved else None
