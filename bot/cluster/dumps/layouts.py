"""What a file's place says about it, in the layouts of the tools that write dumps."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

_GROUP = r"(?P<group>core|apps|batch|policy|autoscaling|extensions|[^/]+\.[^/]+)"
_MUST_GATHER = re.compile(
    rf"(?:^|/)(?:namespaces/(?P<namespace>[^/]+)|cluster-scoped-resources)/{_GROUP}"
    r"/(?P<plural>[a-z0-9]+)(?:/(?P<name>[^/]+))?\.(?:yaml|json)$"
)
_MUST_GATHER_POD = re.compile(r"(?:^|/)namespaces/([^/]+)/pods/([^/]+)/\2\.yaml$")
_MUST_GATHER_NAMESPACE = re.compile(r"(?:^|/)namespaces/([^/]+)/\1\.yaml$")
_BUNDLE = re.compile(r"(?:^|/)cluster-resources/(?!custom-resources/)([^/]+)/([^/]+)\.json$")
_INSIGHTS = re.compile(r"(?:^|/)(?:config/(?:pod|clusteroperator|node)/.+|insights-operator/gathers)\.json$")
_SHORT_NAMES = {
    "version": "clusterversions",
    "crd": "customresourcedefinitions",
    "pdbs": "poddisruptionbudgets",
    "pvcs": "persistentvolumeclaims",
    "pvs": "persistentvolumes",
}
_LOGS = [
    re.compile(pattern)
    for pattern in (
        r"namespaces/(?P<ns>[^/]+)/pods/(?P<pod>[^/]+)/(?:[^/]+/)?(?P<container>[^/]+)/logs/"
        r"(?:(?P<previous>previous)|current|last-\d+-lines)\.log$",
        r"pod/(?P<ns>[^/]+)/logs/(?P<pod>[^/]+)/(?P<container>[^/]+)_(?:(?P<previous>previous)|current)\.log$",
        r"(?P<ns>[^/]+)/(?P<pod>[^/]+)/(?P<container>[^/]+?)(?P<previous>-previous)?\.log$",
    )
]


@dataclass(frozen=True)
class Place:
    group: str | None = None  # with `plural`, set when the layout fixes what the file holds
    plural: str = ""
    namespace: str = ""
    name: str = ""  # set when the file holds one object
    covers: str = ""  # the namespace that the file shows to have been collected
    insights: bool = False


def place_of(parts: tuple[str, ...]) -> Place:
    path = "/".join(parts)
    if found := _MUST_GATHER_POD.search(path):
        return Place("", "pods", found[1], found[2], covers=found[1])
    if found := _MUST_GATHER_NAMESPACE.search(path):
        return Place("", "namespaces", name=found[1], covers=found[1])
    if found := _MUST_GATHER.search(path):
        group, namespace = found["group"], found["namespace"] or ""
        # A folder with only a role or a custom resource was made for an operator's related object.
        covers = namespace if group in ("core", "apps") else ""
        return Place(
            "" if group == "core" else group, found["plural"], namespace, found["name"] or "", covers
        )
    if (found := _BUNDLE.search(path)) and not found[2].endswith("-errors"):
        return Place(namespace=found[2], covers=found[2] if found[1] == "pods" else "")
    return Place(insights=bool(_INSIGHTS.search(path)))


def kind_hints(parts: tuple[str, ...]) -> list[str]:
    """Words in the path that may name the kind of an object that does not say, nearest first."""
    words = [*reversed(parts[-4:-1]), PurePosixPath(parts[-1]).stem]
    plain = [word.lower().replace("-", "") for word in words]
    return [_SHORT_NAMES.get(word, word) for word in plain]


def log_key(parts: tuple[str, ...]) -> tuple[str, str, str, bool] | None:
    path = "/".join(parts)
    for pattern in _LOGS:
        if found := pattern.search(path, max(0, len(path) - sum(len(part) + 1 for part in parts[-8:]))):
            return found["ns"], found["pod"], found["container"], bool(found["previous"])
    return None
