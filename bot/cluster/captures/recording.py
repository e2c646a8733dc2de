"""Keeps whole the objects that a diagnosis reads, since the cache holds only some of their fields."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from bot.cluster.captures.format import Json
from bot.cluster.decoding import without_nulls
from bot.cluster.live.client import Client
from bot.cluster.live.credentials import Source
from bot.model.refs import Resource

_OBJECTS_PATH = re.compile(
    r"/(?:api|apis/(?P<group>[^/]+))/[^/]+(?:/namespaces/[^/]+)?/(?P<plural>[^/]+)(?:/[^/]+)?"
)


class _Identity(msgspec.Struct):
    name: str = ""
    namespace: str | None = None


class _Body(msgspec.Struct):
    kind: str = ""
    metadata: _Identity = msgspec.field(default_factory=_Identity)
    items: list[msgspec.Raw] | None = None


class Recording:
    """Each object's versions in the order of reading, as JSON text, which is far smaller than its dicts."""

    def __init__(self) -> None:
        self._read: dict[tuple[str, str], dict[tuple[str, str], list[tuple[int, bytes]]]] = {}

    def note(self, path: str, data: bytes) -> None:
        if not (place := _OBJECTS_PATH.fullmatch(path)):
            return
        objects = self._read.setdefault((place["group"] or "", place["plural"]), {})
        try:
            body = msgspec.json.decode(data, type=_Body)
            rank = 2 if body.kind.startswith("PartialObjectMetadata") else int(bool(body.metadata.name))
            for raw in [data] if body.metadata.name else map(bytes, body.items or ()):
                meta = msgspec.json.decode(raw, type=_Body).metadata
                objects.setdefault((meta.namespace or "", meta.name), []).append((rank, raw))
        except msgspec.DecodeError:
            pass  # the reader meets the same fault, and makes a gap of it

    def names(self, resource: Resource) -> list[tuple[str, str]]:
        return sorted(self._read.get((resource.group, resource.plural), ()))

    def versions(self, resource: Resource, namespace: str, name: str) -> Iterator[Json]:
        """Lists come first, since they filled the cache, and what is only metadata comes last."""
        read = self._read.get((resource.group, resource.plural), {}).get((namespace, name), ())
        for _, raw in sorted(read, key=lambda each: each[0]):
            typed = {"apiVersion": resource.api_version, "kind": resource.kind}
            yield typed | without_nulls(msgspec.json.decode(raw)) | typed


class RecordingClient(Client):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.recording = Recording()

    async def read(self, path: str, **options: Any) -> bytes:
        data = await super().read(path, **options)
        if options.get("query") != {"limit": 1}:  # which only tries whether a kind can be listed
            self.recording.note(path, data)
        return data
