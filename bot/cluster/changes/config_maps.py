"""The opt-in source that notes when a ConfigMap's data changes, and keeps nothing of the data."""

from collections.abc import Hashable
from datetime import datetime, timedelta
from typing import Any

import msgspec
from msgspec import field
from msgspec.structs import replace

from bot.clock import Clock
from bot.cluster.changes.recovering import AT_CREATION, UNSEEN
from bot.cluster.history import History
from bot.cluster.live.client import Client
from bot.cluster.live.watches import Watches
from bot.cluster.state import ClusterState
from bot.model.changes import Change
from bot.model.kinds import define
from bot.model.objects.meta import Meta, Object, Shape, Time, latest

RESTLESS = "keeps changing, as a status or a lock does"
_IN_A_ROW = 5
_REST = timedelta(minutes=3)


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


CONFIG_MAP = define("v1", "ConfigMap", ConfigMap, page_size=25)  # one can take a megabyte


class ConfigMapChanges(Watches):
    """It has a cache of its own, which no playbook reads."""

    def __init__(self, client: Client, history: History, clock: Clock, watch_seconds: float) -> None:
        self.state = ClusterState([CONFIG_MAP])
        super().__init__(client, self.state, watch_seconds)
        self._history = history
        self._clock = clock
        self._streaks: dict[str, tuple[int, datetime]] = {}  # by UID: changes without a rest, and the last
        self.state.changes.add(self._notice)

    @property
    def obstacle(self) -> str:
        """Why they cannot be seen, if they cannot."""
        return self.state.tables[CONFIG_MAP.id].sight.reason

    def _notice(self, _: str, old: Object | None, new: Object | None, touched: list[Hashable]) -> None:
        if isinstance(new, ConfigMap) and isinstance(old, ConfigMap):
            if old.data != new.data:
                self._changed(old, new)
        elif isinstance(new, ConfigMap):
            self._met(new)
        elif old:
            self._streaks.pop(old.metadata.uid, None)
            self._history.add(
                Change(subject=old.ref, at=self._clock.now(), summary="deleted", aspect="existence")
            )

    def _met(self, new: ConfigMap) -> None:
        writer, created, known = new.writer, new.metadata.creation_timestamp, self._history.of(new.ref)
        change = Change(subject=new.ref, at=self._clock.now(), summary=UNSEEN, manager=writer.manager)
        if known and known[0].summary == "deleted":
            self._history.add(replace(change, summary="created again", aspect="existence"))
        elif writer.time and created and writer.time > created + AT_CREATION:
            self._history.add(replace(change, at=writer.time, aspect="data", recovered=True))

    def _changed(self, old: ConfigMap, new: ConfigMap) -> None:
        now = self._clock.now()
        streak, last = self._streaks.get(new.metadata.uid, (0, now))
        streak = streak + 1 if now - last < _REST else 1
        self._streaks[new.metadata.uid] = streak, now
        change = Change(subject=new.ref, at=now, summary="data changed", aspect="data")
        if new.writer.time and new.writer != old.writer:
            change = replace(change, at=new.writer.time, manager=new.writer.manager)
        if streak < _IN_A_ROW:
            self._history.add(change)
        elif streak == _IN_A_ROW:
            others = [each for each in self._history.of(new.ref) if each.aspect != "data"]
            self._history.put(new.ref, [replace(change, summary=RESTLESS), *others])
