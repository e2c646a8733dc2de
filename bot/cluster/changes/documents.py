"""The parts of an object that tell what was asked of it, and by whom. The cache's structs leave them out."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec
from isal import isal_zlib
from msgspec import Raw, field

from bot.model.objects.meta import Shape, Time
from bot.model.oddities import plausible

Json = dict[str, Any]
Malformed = msgspec.MsgspecError

_SMALL = 400  # bytes; compressing these would cost much and save little
_ZLIB_HEADER = b"x"  # no JSON begins so


class _Owned(Shape):
    spec: dict[str, Raw] = field(default={}, name="f:spec")


class Writer(Shape):
    """An entry of `managedFields`. Its time is that of its last write to any of its fields."""

    manager: str = ""
    time: Time | None = None
    fields_v1: _Owned = field(default_factory=_Owned)

    def owns(self, keys: Iterable[str]) -> bool:
        return not self.fields_v1.spec.keys().isdisjoint(f"f:{key}" for key in keys)


class _Metadata(Shape):
    managed_fields: tuple[Writer, ...] = ()


class Document(Shape):
    metadata: _Metadata = field(default_factory=_Metadata)
    spec: Raw = Raw(b"{}")

    @property
    def packed_spec(self) -> bytes:
        return isal_zlib.compress(self.spec, level=1) if len(self.spec) > _SMALL else bytes(self.spec)

    @property
    def decoded_spec(self) -> Json:
        return unpacked(bytes(self.spec))

    @property
    def last_written(self) -> datetime | None:
        times = (each.time for each in self.metadata.managed_fields if each.time and each.fields_v1.spec)
        return max(times, default=None)

    def writer_of(self, keys: Iterable[str]) -> Writer:
        """The last to write of those that own any of these keys of the spec."""
        owners = [each for each in self.metadata.managed_fields if each.owns(keys)]
        return max(owners, key=lambda each: each.time.timestamp() if each.time else 0, default=Writer())


_DECODER = msgspec.json.Decoder(Document)


def read(source: Any) -> Document:
    """From the API's JSON, from a dump's dictionary, or as it was decoded with its page."""
    if isinstance(source, dict):
        source = msgspec.json.encode(source)
    document = source if isinstance(source, Document) else _DECODER.decode(source)
    for writer in document.metadata.managed_fields:
        writer.time = plausible(writer.time)
    return document


def unpacked(spec: bytes) -> Json:
    text = isal_zlib.decompress(spec) if spec.startswith(_ZLIB_HEADER) else spec
    return msgspec.json.decode(text, type=Json | None) or {}


def template_in(spec: Json) -> Json:
    """A workload's pod template, without the label that tells ReplicaSets apart."""
    template = spec.get("jobTemplate", {}).get("spec", spec).get("template") or {}
    metadata = template.get("metadata") or {}
    labels = {k: v for k, v in (metadata.get("labels") or {}).items() if k != "pod-template-hash"}
    annotations = metadata.get("annotations") or {}
    return {"metadata": {"labels": labels, "annotations": annotations}, "spec": template.get("spec") or {}}
