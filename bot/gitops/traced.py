"""Objects as a build makes them, in which every value knows the places that it came from."""

from dataclasses import dataclass, field, replace
from typing import Any

from bot.gitops.documents import mapping
from bot.model.pointers import key_in
from bot.model.refs import split_api_version

Path = tuple[str, ...]


@dataclass(frozen=True)
class Place:
    file: str
    document: int
    path: Path = ()
    inline_at: Path = ()  # of the text in a kustomization that `document` and `path` are inside

    def below(self, *segments: str | int) -> "Place":
        return replace(self, path=(*self.path, *map(str, segments)))


@dataclass
class Traced:
    value: Any  # a scalar, or a dict or list of `Traced`
    places: list[Place]  # several for what patches have merged into
    image_entries: list[tuple[Place, dict[str, Any]]] = field(default_factory=list)  # that rewrote it
    written_image: str = ""  # as its own place has it

    @property
    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: item.plain for key, item in self.value.items() if item.value is not None}
        return [item.plain for item in self.value] if isinstance(self.value, list) else self.value

    def child(self, segment: str) -> "Traced | None":
        if isinstance(self.value, dict):
            return self.value.get(segment)
        key = key_in(self.plain, segment)
        return None if key is None else self.value[key]

    def nearest(self, path: Path) -> "tuple[Traced, Path]":
        """The deepest value on the path, and the rest of the path."""
        child = self.child(path[0]) if path else None
        return child.nearest(path[1:]) if child else (self, path)


def traced(value: Any, place: Place) -> Traced:
    if isinstance(value, dict):
        return Traced({key: traced(item, place.below(key)) for key, item in value.items()}, [place])
    if isinstance(value, list):
        return Traced([traced(item, place.below(n)) for n, item in enumerate(value)], [place])
    return Traced(value, [place])


class Built:
    """One object. Without a kind it stands for those of a part that cannot be read, such as a remote base."""

    def __init__(self, document: dict[str, Any], place: Place) -> None:
        metadata = mapping(document.get("metadata"))
        self.file = place.file
        self.group, self.version = split_api_version(str(document.get("apiVersion", "")))
        self.kind = str(document.get("kind", ""))
        self.names = [(str(metadata.get("namespace") or ""), str(metadata.get("name", "")))]  # oldest first
        # A definition's schema is large, and no fix patches one.
        self.root = traced({} if self.kind == "CustomResourceDefinition" else document, place)
        self.added: dict[str, dict[str, Any]] = {"labels": {}, "annotations": {}}
        self.doubt = ""  # why the real build may give something else
        self.doubted_keys: dict[str, str] = {}  # the same, for the fields under a key of that name
        self.unapplied: list[Any] = []  # what may have changed it, and was not followed

    @property
    def namespace(self) -> str:
        return self.names[-1][0]

    @property
    def name(self) -> str:
        return self.names[-1][1]

    def marks(self, sort: str) -> dict[str, Any]:
        """Its labels or annotations."""
        found, rest = self.root.nearest(("metadata", sort))
        return ({} if rest else mapping(found.plain)) | self.added[sort]

    def __str__(self) -> str:
        return f"{self.kind} {self.name}" if self.kind else f"the objects of {self.name}"


def unreadable_part(what: str, file: str) -> Built:
    return Built({"metadata": {"name": what}}, Place(file, 0))
