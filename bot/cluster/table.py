"""The cached objects of one kind, their indexes, and how well the kind is seen."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Generic, Literal

from msgspec import Struct

from bot.model.kinds import Index, Kind, T
from bot.model.refs import Ref
from bot.multimap import MultiMap


class Sight(Struct, frozen=True):
    """How well a kind is seen. One that is not installed is known to have no objects."""

    state: Literal["seen", "not-installed", "blind"]
    reason: str = ""
    namespaces: frozenset[str] | None = None  # when only some are covered

    def covers(self, namespace: str | None) -> bool:
        return self.state != "blind" and (self.namespaces is None or namespace in self.namespaces)


SEEN = Sight("seen")
NOT_LISTED_YET = Sight("blind", "not listed yet")


class _Entries(Generic[T]):
    """One index, built."""

    def __init__(self, index: Index[T]) -> None:
        self.index = index
        self.by_key: MultiMap[T] = MultiMap(id)
        self.failed: dict[Ref, str] = {}  # the objects on which the key function raised, and what

    def add(self, obj: T, touched: list[Hashable]) -> None:
        try:
            keys = set(self.index.keys(obj))
        except Exception as error:
            self.failed[obj.ref] = type(error).__name__
            touched.append((self.index.kind.id,))  # any reader of the kind may have wanted it
            return
        for key in keys:
            self.by_key.add(key, obj)
            touched.append((self.index, key))

    def update(self, old: T, new: T, touched: list[Hashable]) -> None:
        """Most updates leave an object's keys as they are."""
        try:
            keys = set(self.index.keys(new))
            same = keys == set(self.index.keys(old))
        except Exception:
            same = False
        if not same:
            self.remove(old, touched)
            self.add(new, touched)
            return
        for key in keys:
            self.by_key.exchange(key, old, new)
            touched.append((self.index, key))

    def remove(self, obj: T, touched: list[Hashable]) -> None:
        if self.failed and obj.ref in self.failed:
            del self.failed[obj.ref]
            touched.append((self.index.kind.id,))
            return
        for key in set(self.index.keys(obj)):
            self.by_key.remove(key, obj)
            touched.append((self.index, key))


def passes(only: Callable[[T], bool] | None, obj: T) -> bool:
    """An object on which the test itself fails passes: its playbook then meets the oddity, and names the gap."""
    try:
        return only is None or only(obj)
    except Exception:
        return True


class _Selection(Generic[T]):
    """The indexes that share one `only`, and the objects that pass it."""

    def __init__(self, only: Callable[[T], bool] | None, objects: Iterable[T]) -> None:
        self.indexes: dict[Index[T], _Entries[T]] = {}
        self.passing = {id(obj): obj for obj in objects if passes(only, obj)} if only else {}


class Table(Generic[T]):
    def __init__(self, kind: Kind[T]) -> None:
        self.kind = kind
        self.sight = NOT_LISTED_YET
        self.by_namespace: dict[str, dict[str, T]] = {}
        self._selections: dict[Callable[[T], bool] | None, _Selection[T]] = {}  # by `only`

    def __iter__(self) -> Iterator[T]:
        for objects in self.by_namespace.values():
            yield from objects.values()

    def __len__(self) -> int:
        return sum(map(len, self.by_namespace.values()))

    def get(self, namespace: str, name: str) -> T | None:
        objects = self.by_namespace.get(namespace)
        return objects.get(name) if objects else None

    def lookup(self, index: Index[T], key: Hashable) -> Iterable[T]:
        return self._built(index).by_key.get(key)

    def unindexed(self, index: Index[T]) -> dict[Ref, str]:
        """The objects on which its key function fails."""
        return self._built(index).failed

    def prepare(self, index: Index[T]) -> None:
        """Keeps it current from now on. Building one over a large cluster at its first use stalls everything."""
        self._built(index)

    def _built(self, index: Index[T]) -> _Entries[T]:
        if index.only not in self._selections:
            self._selections[index.only] = _Selection(index.only, self)
        selection = self._selections[index.only]
        if index not in selection.indexes:
            selection.indexes[index] = entries = _Entries(index)
            for obj in selection.passing.values() if index.only else self:
                entries.add(obj, [])
        return selection.indexes[index]

    def replace(self, namespace: str, name: str, old: T | None, new: T | None) -> list[Hashable]:
        """Returns the keys under which a reader could have noticed."""
        if new is not None:
            self.by_namespace.setdefault(namespace, {})[name] = new
        else:
            del self.by_namespace[namespace][name]
            if not self.by_namespace[namespace]:
                del self.by_namespace[namespace]
        kind = self.kind.id
        touched: list[Hashable] = [(kind, namespace, name), (kind, namespace), (kind, None)]
        for only, selection in self._selections.items():
            was = selection.passing.pop(id(old), None) if only else old
            now = new if new is not None and passes(only, new) else None
            if only and now is not None:
                selection.passing[id(now)] = now
            for entries in selection.indexes.values():
                if was is not None and now is not None:
                    entries.update(was, now, touched)
                elif was is not None:
                    entries.remove(was, touched)
                elif now is not None:
                    entries.add(now, touched)
        return touched
