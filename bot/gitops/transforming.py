"""What one kustomization does to the objects that it has gathered, in Kustomize's order."""

import re
from typing import Any

from bot.gitops.documents import documents_of, mapping, sequence
from bot.gitops.files import Files, folder_of, joined
from bot.gitops.images import rewrite_images
from bot.gitops.patching import NotFollowed, merge, operate
from bot.gitops.selecting import is_named, is_selected
from bot.gitops.traced import Built, Place, traced

_SCALED = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController")
_NEVER_RENAMED = ("CustomResourceDefinition", "APIService", "Namespace")


async def transform(files: Files, file: str, kustomization: dict[str, Any], objects: list[Built]) -> None:
    await _patch(files, file, kustomization, "patchesStrategicMerge", objects)
    await _patch(files, file, kustomization, "patches", objects)
    for obj in objects:
        _rename(obj, kustomization)
        _mark(obj, file, kustomization)
    await _patch(files, file, kustomization, "patchesJson6902", objects)
    copied = await _copied_fields(files, file, kustomization)
    for obj in objects:
        for number, entry in enumerate(sequence(kustomization.get("replicas"))):
            _scale(obj, mapping(entry), Place(file, 0).below("replicas", number, "count"))
        for number, entry in enumerate(sequence(kustomization.get("images"))):
            rewrite_images(obj, mapping(entry), Place(file, 0).below("images", number))
        for selector, path in copied:
            _doubt_copied(obj, selector, path, file)
        if kustomization.get("transformers") or kustomization.get("openapi"):
            obj.doubt = f"{file} has transformers or a schema of its own, which may change any field"


async def _patch(
    files: Files, file: str, kustomization: dict[str, Any], key: str, objects: list[Built]
) -> None:
    for number, listed in enumerate(sequence(kustomization.get(key))):
        entry, inline_at = mapping(listed), (key, str(number), "patch")[: 2 if isinstance(listed, str) else 3]
        if isinstance(listed, str):
            entry = {"patch" if "\n" in listed or "{" in listed else "path": listed}
        if entry.get("path"):
            holder, inline_at = joined(folder_of(file), str(entry["path"])), ()
            patches = await files.documents(holder)
        else:
            holder, patches = file, documents_of(str(entry.get("patch", "")), file)
        for index, patch in enumerate(patches):
            place = Place(holder, index, (), inline_at)
            if patch and entry.get("target") is None:
                _doubt_unmatched(objects, mapping(patch), holder)
            objects[:] = [obj for obj in objects if not patch or _survives(obj, patch, entry, place)]


def _doubt_unmatched(objects: list[Built], patch: dict[str, Any], file: str) -> None:
    """Kustomize fails on a patch that names nothing, so it has found an object that was not found here."""
    if not any(is_named(obj, patch) or not obj.kind for obj in objects):
        for obj in objects:
            if obj.kind == patch.get("kind"):
                obj.doubt = f"the bot cannot tell which object the patch in {file} is for"


def _survives(obj: Built, patch: Any, entry: dict[str, Any], place: Place) -> bool:
    target = entry.get("target")
    selected = is_named(obj, mapping(patch)) if target is None else is_selected(obj, mapping(target))
    if selected is False:
        return True
    try:
        if selected is None or any(mapping(entry.get("options")).values()):
            raise NotFollowed
        if mapping(patch).get("$patch") == "delete":
            return False
        if isinstance(patch, list):
            operate(obj, patch, place)
        else:
            merge(obj, mapping(patch), place)
    except NotFollowed:
        obj.doubt = f"the bot cannot tell what a patch in {place.file} does to it"
        obj.unapplied.append(patch)
    return True


def _rename(obj: Built, kustomization: dict[str, Any]) -> None:
    if not obj.kind or obj.kind in _NEVER_RENAMED:
        return
    name = f"{kustomization.get('namePrefix') or ''}{obj.name}{kustomization.get('nameSuffix') or ''}"
    obj.names.append((str(kustomization.get("namespace") or obj.namespace), name))


def _mark(obj: Built, file: str, kustomization: dict[str, Any]) -> None:
    pairs = [("labels", mapping(entry).get("pairs")) for entry in sequence(kustomization.get("labels"))]
    pairs += [
        ("labels", kustomization.get("commonLabels")),
        ("annotations", kustomization.get("commonAnnotations")),
    ]
    for sort, marks in pairs:
        obj.added[sort] |= mapping(marks)
        obj.doubted_keys |= dict.fromkeys(
            mapping(marks), f"{file} sets it among the {sort} of all its objects"
        )


def _scale(obj: Built, entry: dict[str, Any], place: Place) -> None:
    spec = obj.root.child("spec")
    named = obj.kind in _SCALED and any(name == entry.get("name") for _, name in obj.names)
    if named and spec and isinstance(spec.value, dict):
        spec.value["replicas"] = traced(entry.get("count"), place)


async def _copied_fields(files: Files, file: str, kustomization: dict[str, Any]) -> list[tuple[Any, Any]]:
    """The objects and field paths that replacements and variables read or write."""
    replacements = []
    for entry in map(mapping, sequence(kustomization.get("replacements"))):
        loaded = (
            await files.documents(joined(folder_of(file), str(entry["path"]))) if "path" in entry else [entry]
        )
        replacements += [mapping(each) for document in loaded for each in sequence(document) or [document]]
    found = []
    for replacement in replacements:
        found.append((replacement.get("source"), mapping(replacement.get("source")).get("fieldPath")))
        for target in map(mapping, sequence(replacement.get("targets"))):
            found += [(target.get("select"), path) for path in sequence(target.get("fieldPaths")) or [None]]
    for variable in map(mapping, sequence(kustomization.get("vars"))):
        reference = {key.lower(): path for key, path in mapping(variable.get("fieldref")).items()}
        found.append((variable.get("objref"), reference.get("fieldpath")))
    return found


def _doubt_copied(obj: Built, selector: Any, path: Any, file: str) -> None:
    if mapping(selector).get("kind", obj.kind) != obj.kind:
        return
    why = f"a replacement or variable in {file} may read or write it"
    last = str(path or "metadata.name").rpartition(".")[2]
    if re.fullmatch(r"[A-Za-z]+", last):
        obj.doubted_keys[last] = why
    else:
        obj.doubt = why
