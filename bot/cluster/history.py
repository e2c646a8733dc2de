"""The changes that are known of one cluster's objects."""

from bot.model.changes import Change, newest_first
from bot.model.refs import Ref


class History:
    def __init__(self) -> None:
        self._by_subject: dict[Ref, list[Change]] = {}

    def add(self, change: Change) -> None:
        self._by_subject.setdefault(change.subject, []).append(change)

    def of(self, ref: Ref) -> list[Change]:
        if ref.kind_id != "Namespace":
            return newest_first(self._by_subject.get(ref, ()))
        inside = (changes for subject, changes in self._by_subject.items() if subject.namespace == ref.name)
        return newest_first(change for changes in inside for change in changes)
