"""Runs the playbooks' triggers on each change, and keeps what they select."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bot.cluster.state import ClusterState
from bot.cluster.table import passes
from bot.diagnosis.failures import failure
from bot.diagnosis.interface import Playbook, Trigger
from bot.diagnosis.library import Library
from bot.model.findings import Origin
from bot.model.objects.meta import Object
from bot.model.refs import Ref

_ByOnly = dict[Callable[[Any], bool] | None, list[tuple[Playbook, Trigger[Any]]]]


@dataclass(slots=True)
class _Unjudged:
    """An object on which a trigger fails."""

    selects: Ref | None  # what it selected when it last could
    bears_on: tuple[Ref | None, ...]
    reason: str


class Triggering:
    def __init__(self, state: ClusterState, library: Library, on_failure: Callable[[], None]) -> None:
        """`on_failure` is called when a trigger begins or ceases to fail on an object."""
        self.selected: dict[Origin, int] = {}  # by how many objects
        self._state = state
        self._library = library
        self._on_failure = on_failure
        self._by_kind: dict[str, _ByOnly] = {}
        self._unjudged: dict[tuple[str, int, Ref], _Unjudged] = {}  # by playbook, trigger and object
        self._unjudged_for: dict[Origin, Counter[Ref]] = {}
        for playbook in library.playbooks.values():
            for trigger in playbook.triggers:
                by_only = self._by_kind.setdefault(trigger.kind.id, {})
                by_only.setdefault(trigger.only, []).append((playbook, trigger))

    def notice(self, kind_id: str, old: Object | None, new: Object | None) -> list[Origin]:
        """Returns what is selected only now, or no longer."""
        moved = []
        for only, triggers in self._triggers_of(kind_id).items():
            was = old if old is not None and passes(only, old) else None
            now = new if new is not None and passes(only, new) else None
            if was is None and now is None:
                continue
            for playbook, trigger in triggers:
                try:
                    before = trigger.select(was) if was is not None else None
                    after = trigger.select(now) if now is not None else None
                except Exception:
                    before, after = self._select_despite_failure(playbook, trigger, was, now)
                if before == after:
                    continue
                if before is not None:
                    origin = Origin(playbook.name, before)
                    if (count := self.selected.pop(origin, 0)) > 1:
                        self.selected[origin] = count - 1
                    else:
                        moved.append(origin)
                if after is not None:
                    origin = Origin(playbook.name, after)
                    self.selected[origin] = count = self.selected.get(origin, 0) + 1
                    if count == 1:
                        moved.append(origin)
        return moved

    def unjudged_for(self, origin: Origin) -> list[Ref]:
        """The objects that may bear on this evaluation, and on which its playbook's trigger fails."""
        return list(self._unjudged_for.get(origin, ()))

    def failures(self) -> Iterator[tuple[str, Ref, str]]:
        """The playbook, the object and the reason."""
        return ((playbook, ref, each.reason) for (playbook, _, ref), each in self._unjudged.items())

    def drop(self, playbook: Playbook) -> None:
        self._unjudged = {key: each for key, each in self._unjudged.items() if key[0] != playbook.name}
        for by_only in self._by_kind.values():
            for only, triggers in by_only.items():
                by_only[only] = [entry for entry in triggers if entry[0] is not playbook]

    def _triggers_of(self, kind_id: str) -> _ByOnly:
        custom, kind = self._library.custom, self._state.custom_kind(kind_id)
        if custom is None or kind is None:
            return self._by_kind.get(kind_id, {})
        kept = Trigger(kind, lambda obj: obj.ref if custom.keep(obj) else None)
        return {None: [(playbook, kept) for playbook in self._library.playbooks.values() if playbook.custom]}

    def _select_despite_failure(
        self, playbook: Playbook, trigger: Trigger[Any], old: Object | None, new: Object | None
    ) -> tuple[Ref | None, Ref | None]:
        """An object that cannot be judged goes on selecting what it did, and none of that counts as recovered."""
        ref, before, after = (new or old or Object()).ref, None, None
        key = playbook.name, 0 if playbook.custom else id(trigger), ref  # those are made anew each time
        if known := self._unjudged.pop(key, None):
            before = known.selects
            self._count_unjudged(playbook, ref, known, -1)
        elif old is not None:
            with suppress(Exception):
                before = trigger.select(old)
        if new is not None:
            try:
                after = trigger.select(new)
            except Exception as error:
                after, reason = before, failure(playbook.name, ref, error)
                self._unjudged[key] = _Unjudged(before, (before, ref, new.controller), reason)
                self._count_unjudged(playbook, ref, self._unjudged[key], 1)
        if bool(known) != (key in self._unjudged):
            self._on_failure()
        return before, after

    def _count_unjudged(self, playbook: Playbook, ref: Ref, unjudged: _Unjudged, change: int) -> None:
        for each in filter(None, unjudged.bears_on):
            origin = Origin(playbook.name, each)
            counts = self._unjudged_for.setdefault(origin, Counter())
            counts[ref] += change
            if not counts[ref]:
                del counts[ref]
                if not counts:
                    del self._unjudged_for[origin]
