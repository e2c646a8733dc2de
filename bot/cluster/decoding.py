"""Turns the API's JSON, or a dump's dictionaries, into slim structs."""

import re
import sys
from collections.abc import Iterable
from functools import cache
from itertools import zip_longest
from typing import Any, Generic, TypeVar, cast

import msgspec

from bot.cluster import odd_json
from bot.cluster.changes.documents import Document
from bot.cluster.odd_times import clear_odd_times
from bot.model.changes import TELL_OF_CHANGES
from bot.model.kinds import Kind, T
from bot.model.objects.meta import FullMeta, ManagedObject, Unreadable
from bot.model.oddities import encodable
from bot.model.refs import Resource

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_LONGEST_ANNOTATION = 512
_MOST_REPAIRS = 20
_IDENTITY = ("name", "namespace", "uid", "resourceVersion")
_ERROR_PATH = re.compile(r"at `\$([^`]*)`$")
_PATH_PART = re.compile(r"\.([^.\[]+)|\[(\d+)\]")


Item = TypeVar("Item")


class _ListMeta(msgspec.Struct):
    version: str = msgspec.field(default="", name="resourceVersion")
    next_page: str = msgspec.field(default="", name="continue")


class Page(msgspec.Struct, Generic[Item]):
    items: list[Item] | None  # required, so that a proxy's stray JSON is not taken for an empty list
    metadata: _ListMeta = msgspec.field(default_factory=_ListMeta)


class WatchEvent(msgspec.Struct, Generic[Item], gc=False):
    type: str
    object: Item


@cache
def _event_decoder(model: type) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(WatchEvent[model])  # type: ignore[valid-type]


@cache
def _page_decoder(model: type) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(Page[model])  # type: ignore[valid-type]


class Decoder(Generic[T]):
    def __init__(self, kind: Kind[T], resource: Resource | None = None) -> None:
        self._kind = kind
        self._resource = resource or kind.resource
        # A bare `ManagedObject` is an answer to a check.
        self._followed = kind.id in TELL_OF_CHANGES and kind.model is not ManagedObject
        self._json = msgspec.json.Decoder(kind.model)
        self._projection = msgspec.json.Decoder(_projection(kind.fields)) if kind.fields else None

    def from_json(self, raw: bytes | memoryview | msgspec.Raw) -> T:
        try:
            obj = self._json.decode(raw)
            if self._projection:
                obj.fields = _without_bulk(msgspec.to_builtins(self._projection.decode(raw)))
        except Exception:  # a user's struct can raise anything
            return self._from_odd_json(bytes(raw))
        return self._finish(obj, raw)

    def from_page(self, data: bytes) -> Page[T] | None:
        """All at once. None where each object must be read by itself: for its fields, or since one is odd."""
        if self._projection:
            return None
        try:
            page: Page[T] = _page_decoder(self._kind.model).decode(data)
            sources = _page_decoder(Document).decode(data).items if self._followed else None
        except Exception:
            return None
        clear_odd_times(page)
        for obj, source in zip_longest(page.items or (), sources or ()):
            self._tidy(obj, source)
        return page

    def from_event(self, line: bytes) -> WatchEvent[T] | None:
        """In one pass. None for an error, and where the object must be read by itself."""
        if self._projection or self._followed:
            return None
        try:
            event: WatchEvent[T] = _event_decoder(self._kind.model).decode(line)
        except Exception:
            return None
        if event.type == "ERROR":
            return None
        self._finish(event.object, None)
        return event

    def from_dict(self, document: dict[str, Any]) -> T:
        document = without_nulls(document)
        fields = self._fields(document)
        obj = _convert_leniently(document, self._kind.model)
        obj.fields = fields
        return self._finish(obj, document)

    def _from_odd_json(self, raw: bytes) -> T:
        try:
            document = without_nulls(msgspec.json.decode(raw, type=dict[str, Any]))
        except odd_json.REFUSED:
            document = without_nulls(msgspec.json.decode(odd_json.mended(raw), type=dict[str, Any]))
        try:
            return self.from_dict(document)
        except RecursionError:
            return self.from_dict(msgspec.json.decode(odd_json.mended(raw)))
        except Exception as error:
            return self._unreadable(document, error)

    def _unreadable(self, document: dict[str, Any], error: Exception) -> T:
        try:
            obj = _convert_leniently({"metadata": document.get("metadata", {})}, Unreadable)
        except msgspec.ValidationError:
            names = {key: document["metadata"].get(key, "") for key in _IDENTITY}
            obj = _convert_leniently({"metadata": names}, Unreadable)
        obj.why, obj.fields, obj.served_as = str(error), self._fields(document), self._resource
        obj.metadata.annotations = {}
        clear_odd_times(obj)
        return cast(T, obj)

    def _fields(self, document: dict[str, Any]) -> dict[str, Any] | None:
        return _without_bulk(_project(document, self._kind.fields)) if self._kind.fields else None

    def _finish(self, obj: T, source: object) -> T:
        clear_odd_times(obj)
        return self._tidy(obj, source)

    def _tidy(self, obj: T, source: object) -> T:
        obj.served_as = self._resource
        if self._followed and isinstance(obj, ManagedObject):
            obj.source = source
        meta = obj.metadata
        meta.namespace = sys.intern(meta.namespace) if self._resource.namespaced else ""
        if isinstance(meta, FullMeta):
            for key, value in meta.annotations.items():
                if len(value) > _LONGEST_ANNOTATION or key == LAST_APPLIED:
                    meta.annotations[key] = ""
        return obj


def without_nulls(value: Any) -> Any:
    """A copy in which null means absent, as it does to Kubernetes, and all text can be encoded."""
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, dict):
        return {without_nulls(key): without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value if item is not None]
    return value


def _convert_leniently(document: dict[str, Any], model: type[T]) -> T:
    """One odd field must not hide a whole object, so it is read as text or left out."""
    for _ in range(_MOST_REPAIRS):
        try:
            return msgspec.convert(document, model, strict=False)
        except msgspec.ValidationError as error:
            if not _repair(document, str(error)):
                raise
    return msgspec.convert(document, model, strict=False)


def _repair(document: dict[str, Any], error: str) -> bool:
    found = _ERROR_PATH.search(error)
    if not found or not found[1]:
        return False
    *parents, last = [name or int(number) for name, number in _PATH_PART.findall(found[1])]
    holder: Any = document
    try:
        for part in parents:
            holder = holder[part]
        value = holder[last]
    except (LookupError, TypeError):
        return False  # the path leads through a map, whose key the error leaves out
    if found[1].endswith("[...]") and isinstance(value, dict) and not all(map(_is_text, value.values())):
        holder[last] = {key: _as_text(item) for key, item in value.items()}
    elif error.startswith("Expected `str") and isinstance(value, bool | int | float):
        # Unquoted in hand-edited YAML. Conditions spell truth with a capital.
        holder[last] = str(value) if last == "status" else _as_text(value)
    else:
        del holder[last]
    return True


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _branches(paths: Iterable[tuple[str, ...]]) -> dict[str, list[tuple[str, ...]]] | None:
    """The paths by their first key, or None when one of them asks for everything."""
    branches: dict[str, list[tuple[str, ...]]] = {}
    for path in paths:
        if not path:
            return None
        branches.setdefault(path[0], []).append(path[1:])
    return branches


def _projection(paths: Iterable[tuple[str, ...]]) -> Any:
    branches = _branches(paths)
    if branches is None:
        return Any
    fields = [
        (f"f{number}", _projection(rest), msgspec.field(default=None, name=key))
        for number, (key, rest) in enumerate(sorted(branches.items()))
    ]
    return msgspec.defstruct("Projection", fields, omit_defaults=True)


def _project(value: Any, paths: Iterable[tuple[str, ...]]) -> Any:
    branches = _branches(paths)
    if branches is None or not isinstance(value, dict):
        return without_nulls(value)
    return {key: _project(value[key], rest) for key, rest in branches.items() if key in value}


def _without_bulk(fields: dict[str, Any]) -> dict[str, Any]:
    fields = dict(without_nulls(fields))
    metadata = fields.get("metadata")
    if isinstance(metadata, dict):
        metadata.pop("managedFields", None)
        metadata.pop("resourceVersion", None)
        if isinstance(metadata.get("annotations"), dict):
            metadata["annotations"].pop(LAST_APPLIED, None)
    return fields
