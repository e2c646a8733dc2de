"""The opt-in source that notes when a ConfigMap's data changes, and keeps nothing of the data."""

from collections.abc import Hashable
from datetime import datetime, timedelta

from msgspec.structs import replace

from bot.clock import Clock
from bot.cluster.changes.config_map_shape import CONFIG_MAP, ConfigMap
from bot.cluster.history import History
from bot.cluster.live.client import Client
from bot.cluster.live.watches import Watches
from bot.cluster.state import ClusterState
from bot.model.changes import Change
from bot.model.objects.meta import Object

RESTLESS = "keeps changing, as a status or a lock does"
_IN_A_ROW = 5
_REST = timedelta(minutes=3)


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
        known = self._history.of(new.ref)
        if known and known[0].summary == "deleted":
            now, manager = self._clock.now(), new.writer.manager
            self._history.add(
                Change(subject=new.ref, at=now, summary="created again", manager=manager, aspect="existence")
            )
        elif edit := new.last_edit:
            self._history.add(edit)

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
