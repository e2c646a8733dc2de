"""Kustomize's two sorts of patch, applied so that each value keeps its place."""

from typing import Any

from bot.gitops.documents import mapping
from bot.gitops.traced import Built, Place, Traced, traced
from bot.model.pointers import segments

# Kubernetes' own lists that are merged, by the key that tells their items apart. Any other is replaced.
_MERGE_KEYS = {
    **dict.fromkeys(
        ("containers", "initContainers", "env", "volumes", "imagePullSecrets", "webhooks"), "name"
    ),
    **dict.fromkeys(("resourceClaims", "schedulingGates"), "name"),
    "volumeMounts": "mountPath",
    "volumeDevices": "devicePath",
    "hostAliases": "ip",
    "topologySpreadConstraints": "topologyKey",
    "ports": "containerPort",
}


class NotFollowed(Exception):
    """The patch does something that is not reproduced here."""


def merge(obj: Built, patch: dict[str, Any], place: Place) -> None:
    """A strategic merge, which leaves the object's name and kind alone."""
    metadata = {k: v for k, v in mapping(patch.get("metadata")).items() if k not in ("name", "namespace")}
    body = {k: v for k, v in patch.items() if k not in ("apiVersion", "kind")} | {"metadata": metadata}
    keys = _MERGE_KEYS if "." not in obj.group or obj.group.endswith(".k8s.io") else {}
    obj.root = _merged(obj.root, body, place, keys | {"ports": "port"} if obj.kind == "Service" else keys)


def _merged(old: Traced | None, patch: Any, place: Place, keys: dict[str, str]) -> Traced:
    if isinstance(patch, list) and (key := keys.get(place.path[-1])):
        return _merged_list(old, patch, place, keys, key)
    if not isinstance(patch, dict):
        return traced(patch, place)
    if any(name.startswith("$") and name != "$patch" for name in patch):
        raise NotFollowed
    if old is None or not isinstance(old.value, dict) or patch.get("$patch") == "replace":
        old = Traced({}, [])
    fields = dict(old.value)
    for name, value in patch.items():
        if value is None or mapping(value).get("$patch") == "delete":
            fields.pop(name, None)
        elif name != "$patch":
            fields[name] = _merged(fields.get(name), value, place.below(name), keys)
    return Traced(fields, [*old.places, place])


def _merged_list(
    old: Traced | None, patch: list[Any], place: Place, keys: dict[str, str], key: str
) -> Traced:
    old = old if old and isinstance(old.value, list) else Traced([], [])
    rest = {str(mapping(item.plain).get(key)): item for item in old.value}
    if len(rest) < len(old.value) or not all(key in mapping(item) for item in patch):
        raise NotFollowed
    first = []  # Kustomize moves what a patch names to the front
    for number, item in enumerate(patch):
        known = rest.pop(str(item[key]), None)
        if item.get("$patch") != "delete":
            first.append(_merged(known, item, place.below(number), keys))
    return Traced([*first, *rest.values()], [*old.places, place])


def operate(obj: Built, operations: list[Any], place: Place) -> None:
    """A JSON 6902 patch."""
    for number, operation in enumerate(map(mapping, operations)):
        verb, path = operation.get("op"), segments(str(operation.get("path", "")))
        if verb == "test":
            continue
        if verb not in ("add", "replace", "remove") or not path:
            raise NotFollowed
        new = traced(operation.get("value"), place.below(number, "value"))
        parent, missing = obj.root.nearest(path[:-1])
        if missing and path[-2] in obj.added:
            continue  # among labels or annotations that a kustomization has added
        if missing:
            raise NotFollowed
        _operate_on(parent.value, verb, path[-1], new)
        if path in (("metadata", "name"), ("metadata", "namespace")):
            name = str(new.value or "")
            obj.names.append((obj.namespace, name) if path[1] == "name" else (name, obj.name))


def _operate_on(holder: Any, verb: str, key: str, new: Traced) -> None:
    if isinstance(holder, dict) and verb == "remove":
        holder.pop(key, None)
    elif isinstance(holder, dict):
        holder[key] = new
    elif isinstance(holder, list) and (key == "-" or key.isdecimal()):
        index = len(holder) if key == "-" else int(key)
        holder[index : index + (verb != "add")] = [] if verb == "remove" else [new]
    else:
        raise NotFollowed
