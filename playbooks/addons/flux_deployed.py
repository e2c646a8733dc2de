"""The objects that a Kustomization or HelmRelease has applied, and waits for in vain."""

import re
from collections.abc import Iterator
from typing import Any

from bot.playbook import DAEMON_SET, DEPLOYMENT, JOB, STATEFUL_SET, Index, Kind, ManagedObject, Ref, View
from playbooks.addons.flux_objects import FLUX_KINDS, HELM_RELEASE, FluxObject

_WAITED = re.compile(
    r"(?i)health check|timeout waiting|timed out waiting|deadline exceeded|not ready|stalled res|hook|job"
)
_NAMED = re.compile(r"\b([A-Z][A-Za-z0-9]+)/(?:([a-z0-9-]+)/)?([a-z0-9][a-z0-9.-]*) status")
_HOOK_JOB = re.compile(r"\bjob ([a-z0-9.-]+) failed")
_WORKLOADS: tuple[Kind[Any], ...] = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET, JOB)
# The message names no group.
_GROUPS = {
    **{kind.resource.kind: kind.resource.group for kind in (*_WORKLOADS, *FLUX_KINDS)},
    **dict.fromkeys(("Certificate", "Issuer", "ClusterIssuer"), "cert-manager.io"),
    **dict.fromkeys(("ExternalSecret", "SecretStore", "ClusterSecretStore"), "external-secrets.io"),
    "Ingress": "networking.k8s.io",
}


def _appliers(obj: ManagedObject) -> list[tuple[str, str, str]]:
    labels = obj.metadata.labels
    keys = [
        (group, labels.get(f"{group}/namespace", ""), labels[f"{group}/name"])
        for group in ("helm.toolkit.fluxcd.io", "kustomize.toolkit.fluxcd.io")
        if f"{group}/name" in labels
    ]
    release = obj.metadata.annotations.get("meta.helm.sh/release-name") or labels.get(
        "app.kubernetes.io/instance"
    )
    return [*keys, ("release", obj.namespace, release)] if release else keys


_BY_APPLIER: list[Index[Any]] = [Index(kind, _appliers) for kind in _WORKLOADS]


def awaited(view: View, obj: FluxObject, message: str) -> Iterator[Ref]:
    if not _WAITED.search(message) or "webhook" in message:
        return
    spec = obj.spec
    home = spec.target_namespace or obj.namespace
    named = _NAMED.findall(message)[:20]
    for kind, namespace, name in named:
        yield from (Ref(kind, namespace, name, group) for group in _groups_of(view, kind))
    yield from (JOB.ref(name, home) for name in _HOOK_JOB.findall(message))
    if named:
        return
    keys = [(obj.ref.group, obj.namespace, obj.name)]
    if obj.ref.kind_id == HELM_RELEASE.id:
        default = f"{spec.target_namespace}-{obj.name}".lstrip("-")
        keys.append(("release", home, spec.release_name or default))
    yield from (each.ref for index in _BY_APPLIER for key in keys for each in view.lookup(index, key))


def _groups_of(view: View, kind: str) -> list[str]:
    return [_GROUPS[kind]] if kind in _GROUPS else [*view.custom_groups(kind), ""]
