"""The changes that are known of one cluster's objects, within bounds that no one of them can use up."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from bot.clock import Clock
from bot.model.changes import Change, concerns_others, newest_first
from bot.model.refs import Ref
from bot.subscribers import Subscribers

KEPT_FOR = timedelta(days=14)
MOST_TEMPLATES, MOST_OF_AN_ASPECT = 10, 5  # for each object
# For the cluster. Replicas count apart, so that autoscalers push out nothing else.
MOST_CHANGES, MOST_SCALINGS = 4000, 1000
_TRIMMED_TO = 0.9
_SAME_MOMENT = timedelta(seconds=5)


class History:
    def __init__(self) -> None:
        self.clock: Clock | None = None  # a single look at a cluster needs none, and nothing expires in it
        self.updated: Subscribers[[Ref]] = Subscribers()  # told whose changes are no longer the same
        self._by_namespace: dict[str, dict[Ref, list[Change]]] = {}  # newest first
        self._shared: dict[str, dict[Ref, None]] = {}  # by namespace, the subjects that concern others
        self._sizes: Counter[bool] = Counter()  # by whether they are of replicas
        self._watched_until: datetime | None = None  # by an earlier process

    def __iter__(self) -> Iterator[Change]:
        for namespace in self._by_namespace.values():
            for changes in namespace.values():
                yield from changes

    def of(self, subject: Ref) -> Sequence[Change]:
        return self._by_namespace.get(subject.namespace, {}).get(subject, ())

    def within(self, namespace: str) -> Iterator[Change]:
        """Without a namespace, the changes to nodes."""
        for changes in self._by_namespace.get(namespace, {}).values():
            yield from changes

    def shared_within(self, namespace: str) -> Iterator[Change]:
        """As `within`, without those to workloads."""
        for subject in self._shared.get(namespace, ()):
            yield from self.of(subject)

    def add(self, change: Change) -> None:
        if self._expired(change) or (change.recovered and self._already_told(change)):
            return
        kept, counts = [], Counter[str]()
        for each in newest_first([change, *self.of(change.subject)]):
            counts[each.aspect] += 1
            if counts[each.aspect] <= (MOST_TEMPLATES if each.aspect == "template" else MOST_OF_AN_ASPECT):
                kept.append(each)
        self.put(change.subject, kept)
        for scalings, most in ((False, MOST_CHANGES), (True, MOST_SCALINGS)):
            if self._sizes[scalings] > most:
                self._drop(self._least_missed(scalings, int(most * _TRIMMED_TO)))

    def put(self, subject: Ref, changes: Sequence[Change]) -> None:
        """In place of those that it has."""
        self._sizes.subtract(each.aspect == "replicas" for each in self.of(subject))
        self._sizes.update(each.aspect == "replicas" for each in changes)
        namespace = self._by_namespace.setdefault(subject.namespace, {})
        namespace[subject] = list(changes)
        if concerns_others(subject):
            self._shared.setdefault(subject.namespace, {})[subject] = None
        if not changes:
            del namespace[subject]
            self._shared.get(subject.namespace, {}).pop(subject, None)
            if not namespace:
                del self._by_namespace[subject.namespace]
                self._shared.pop(subject.namespace, None)
        self.updated.tell(subject)

    def restore(self, stored: Sequence[Change]) -> None:
        """Merges in what earlier leaders recorded, newest first. This process may have seen some of it too."""
        own = list(self)
        self._drop(own)
        self._watched_until = None
        for change in reversed(stored):
            self.add(change)
        self._watched_until = max((change.at for change in stored), default=None)
        unrecorded = [each for each in own if not any(_same(each, other) for other in self.of(each.subject))]
        for change in reversed(unrecorded):
            self.add(change)

    def expire(self) -> None:
        self._drop([change for change in self if self._expired(change)])

    def _expired(self, change: Change) -> bool:
        return self.clock is not None and change.at < self.clock.now() - KEPT_FOR

    def _already_told(self, recovered: Change) -> bool:
        if self._watched_until is None:
            return False
        if not recovered.revision:
            # Whatever wrote to it then was seen, and is either on record or was no change.
            return recovered.at <= self._watched_until
        return any(
            each.revision == recovered.revision
            or (not each.revision and each.at >= recovered.at - _SAME_MOMENT)
            for each in self.of(recovered.subject)
            if each.aspect == "template"
        )

    def _least_missed(self, scalings: bool, keep: int) -> list[Change]:
        """Namespaces take turns in keeping one more, and within each its objects do."""
        ranked: list[tuple[int, float, Change]] = []
        for namespace in self._by_namespace.values():
            own = [
                (turn, -change.at.timestamp(), change)
                for changes in namespace.values()
                for turn, change in enumerate(c for c in changes if (c.aspect == "replicas") == scalings)
            ]
            own.sort(key=lambda entry: entry[:2])
            ranked += [(turn, age, change) for turn, (_, age, change) in enumerate(own)]
        ranked.sort(key=lambda entry: entry[:2])
        return [change for _, _, change in ranked[keep:]]

    def _drop(self, changes: Iterable[Change]) -> None:
        for change in changes:
            self.put(change.subject, [each for each in self.of(change.subject) if each is not change])


def _same(one: Change, other: Change) -> bool:
    alike = (one.aspect, one.summary, one.diff) == (other.aspect, other.summary, other.diff)
    return alike and abs(one.at - other.at) <= _SAME_MOMENT
