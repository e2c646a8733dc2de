"""A kustomization's `images`, forwards and backwards."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bot.gitops.traced import Built, Place, Traced


class Image(NamedTuple):
    name: str
    tag: str
    digest: str

    @classmethod
    def of(cls, text: str) -> "Image":
        rest, _, digest = text.partition("@")
        name, colon, tag = rest.rpartition(":")
        return cls(name, tag, digest) if colon and "/" not in tag else cls(rest, "", digest)

    def __str__(self) -> str:
        return self.name + (self.tag and f":{self.tag}") + (self.digest and f"@{self.digest}")


def images_in(value: Traced, key: str = "") -> Iterator[Traced]:
    if isinstance(value.value, dict):
        for name, item in value.value.items():
            yield from images_in(item, name)
    elif isinstance(value.value, list):
        for item in value.value:
            image = item.child("image") if key in ("containers", "initContainers") else None
            yield from [image] if image and isinstance(image.value, str) else images_in(item)


def rewrite_images(obj: Built, entry: dict[str, Any], place: Place) -> None:
    if not obj.kind:
        obj.unapplied.append(entry)
    for held in images_in(obj.root):
        image = Image.of(held.value)
        if image.name != Image.of(str(entry.get("name"))).name:
            continue
        if "tagSuffix" in entry:
            obj.doubted_keys["image"] = f"{place.file} adds a suffix to the image's tag"
        if _sets_version(entry):
            image = Image(image.name, str(entry.get("newTag") or ""), str(entry.get("digest") or ""))
        held.written_image = held.written_image or held.value
        held.value = str(image._replace(name=str(entry.get("newName") or image.name)))
        held.image_entries.append((place, entry))


def image_writes(held: Traced, wanted: str) -> Iterator[tuple[Place, str | None]]:
    """Name and version are each written where they were last set."""
    old, new, written = Image.of(held.value), Image.of(wanted), Image.of(held.written_image)
    naming = [place for place, entry in held.image_entries if entry.get("newName")]
    versioning = [place for place, entry in held.image_entries if _sets_version(entry)]
    if old.name != new.name and naming:
        yield naming[-1].below("newName"), new.name
    elif old.name != new.name:
        written = written._replace(name=new.name)
    if versioning:
        for key, before, after in (("newTag", old.tag, new.tag), ("digest", old.digest, new.digest)):
            if before != after:
                yield versioning[-1].below(key), after or None
    else:
        written = written._replace(tag=new.tag, digest=new.digest)
    if str(written) != held.written_image:
        yield held.places[-1], str(written)


def _sets_version(entry: dict[str, Any]) -> bool:
    return bool(entry.get("newTag") or entry.get("digest"))
