"""Finds the one file, and the places in it, that give an object's fields their values."""

from typing import Any, NamedTuple

from bot.gitops.edits import NoEdit
from bot.gitops.fields import Field, agrees, overlap
from bot.gitops.images import Image, image_writes
from bot.gitops.substituted import refuse_substituted
from bot.gitops.traced import Built, Place, Traced
from bot.model.managers import GitSource
from bot.model.pointers import segments
from bot.model.refs import Ref
from bot.model.words import listing


class Write(NamedTuple):
    place: Place
    value: Any  # None removes it
    field: Field


def find_object(objects: list[Built], target: Ref, source: GitSource) -> Built:
    found = [
        obj
        for obj in objects
        if (obj.group, obj.kind, obj.name) == (target.group, target.kind, target.name)
        and target.namespace in ("", obj.namespace or source.default_namespace)
    ]
    if len(found) > 1:
        raise NoEdit(
            f"{target} is defined more than once, in {listing(sorted({obj.file for obj in found}), 3)}"
        )
    if not found:
        unread = [obj.name for obj in objects if not obj.kind]
        elsewhere = f"; it may come from {unread[0]}" if unread else ""
        raise NoEdit(f"no file that {source.path} uses defines {target}{elsewhere}")
    if found[0].doubt:
        raise NoEdit(found[0].doubt)
    return found[0]


def writes_for(obj: Built, fields: list[Field], source: GitSource) -> list[Write]:
    """All in one file."""
    choices = [choice for field in fields for choice in _choices(obj, field, source)]
    if not choices:
        raise NoEdit("the files hold nothing that the change would alter")
    holders = [{write.place.file for write in choice} for choice in choices]
    common = set.intersection(*holders)
    if not common:
        raise NoEdit(f"the change is spread over {listing(sorted(set.union(*holders)), 3)}")
    writes = []
    for choice in choices:
        first, *others = (write for write in choice if write.place.file in common)
        if others:
            where = listing(sorted(common), 3)
            raise NoEdit(f"more than one place, in {where}, could hold {first.field}")
        writes.append(first)
    return writes


def _choices(obj: Built, field: Field, source: GitSource) -> list[list[Write]]:
    """For each write that the field takes, the places where it could go."""
    held, missing = obj.root.nearest(field.path)
    _refuse_overridden(obj, field, held, source)
    files = listing(sorted({place.file for place in (*held.places, *(p for p, _ in held.image_entries))}), 3)
    if missing or held.value is None:
        if not field.may_be_unwritten or any(part[:1] == "[" or part.isdecimal() for part in missing[:-1]):
            raise NoEdit(f"the cluster's value of {field} is not in {files}")
        if field.after is None:
            return []
    elif not agrees(field.path, held.plain, field.before):
        if "${" in str(held.plain) or "$(" in str(held.plain):
            raise NoEdit(f"{field} is filled in from a variable in {files}")
        if field.after is not None and agrees(field.path, held.plain, field.after):
            raise NoEdit(f"{field} already has the new value in {files}")
        raise NoEdit(f"{field} has another value in {files} than in the cluster")
    elif held.image_entries and isinstance(field.after, str):
        return [[Write(place, value, field)] for place, value in image_writes(held, field.after)]
    return [[Write(place.below(*missing), field.after, field) for place in held.places]]


def _refuse_overridden(obj: Built, field: Field, held: Traced, source: GitSource) -> None:
    if why := next((obj.doubted_keys[key] for key in field.path if key in obj.doubted_keys), None):
        raise NoEdit(f"{field} is not the file's alone to set: {why}")
    if source.tool == "Flux" and "${" in str(field.after):
        raise NoEdit(f"Flux may take the new value of {field} for a variable")
    if source.overrides.substitutes:
        refuse_substituted(obj, field)
    names = set()
    if field.path[-1] == "image":
        images = (
            field.before,
            field.after,
            held.written_image,
            *(e.get("name") for _, e in held.image_entries),
        )
        names = {Image.of(str(image)).name for image in images}
    overrides = source.overrides
    if names.intersection(overrides.images) or any(
        overlap(field.path, segments(p)) for p in overrides.fields
    ):
        raise NoEdit(f"{source.owner} itself overrides {field}")
