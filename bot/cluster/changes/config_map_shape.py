"""A ConfigMap cut down to who last wrote its data, when, and a hash of it."""

from typing import Any

import msgspec
from msgspec import field

from bot.cluster.changes.recovering import AT_CREATION, UNSEEN
from bot.model.changes import Change
from bot.model.kinds import define
from bot.model.objects.meta import Meta, Object, Shape, Time, latest


class _Owned(Shape):
    data: Any = field(default=None, name="f:data")
    binary_data: Any = field(default=None, name="f:binaryData")


class _Writer(Shape):
    manager: str = ""
    time: Time | None = None
    fields_v1: _Owned | None = None


class _Meta(Meta):
    managed_fields: tuple[_Writer, ...] = ()

    def __post_init__(self) -> None:
        owners = [
            each
            for each in self.managed_fields
            if each.time and each.fields_v1 and (each.fields_v1.data or each.fields_v1.binary_data)
        ]
        last = latest(each.time for each in owners)
        self.managed_fields = tuple(_Writer(each.manager, last) for each in owners if each.time == last)[-1:]
        self.labels, self.owner_references = {}, ()


class ConfigMap(Object):
    """Its metadata would not do: that cannot tell new data from a new label, which each Helm upgrade sets."""

    metadata: _Meta = field(default_factory=_Meta)
    data: Any = None  # once decoded, only a hash that means nothing outside this process
    binary_data: Any = None

    def __post_init__(self) -> None:
        content = msgspec.json.encode([self.data or {}, self.binary_data or {}], order="sorted")
        self.data, self.binary_data = hash(content), None

    @property
    def writer(self) -> _Writer:
        return next(iter(self.metadata.managed_fields), _Writer())

    @property
    def last_edit(self) -> Change | None:
        writer, created = self.writer, self.metadata.creation_timestamp
        if not (writer.time and created and writer.time > created + AT_CREATION):
            return None
        return Change(
            subject=self.ref,
            at=writer.time,
            summary=UNSEEN,
            manager=writer.manager,
            aspect="data",
            recovered=True,
        )


CONFIG_MAP = define("v1", "ConfigMap", ConfigMap, page_size=25)  # one can take a megabyte
