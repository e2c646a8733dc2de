"""Values by key, for very many keys that mostly have few values."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import Generic, TypeVar

V = TypeVar("V")

_FEW = 8  # up to here a tuple is searched quickly, in a fifth of a dict's memory


class MultiMap(Generic[V]):
    def __init__(self, identity: Callable[[V], Hashable]) -> None:
        self._identity = identity
        self._by_key: dict[Hashable, tuple[V, ...] | dict[Hashable, V]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._by_key

    def among(self, keys: Iterable[Hashable]) -> Iterator[Hashable]:
        """Those of the keys that have values."""
        return filter(self._by_key.__contains__, keys)

    def get(self, key: Hashable) -> Collection[V]:
        values = self._by_key.get(key, ())
        return values.values() if isinstance(values, dict) else values

    def add(self, key: Hashable, value: V) -> None:
        """The value is not under that key yet."""
        values = self._by_key.get(key, ())
        if isinstance(values, dict):
            values[self._identity(value)] = value
        elif len(values) < _FEW:
            self._by_key[key] = (*values, value)
        else:
            self._by_key[key] = {self._identity(each): each for each in (*values, value)}

    def exchange(self, key: Hashable, old: V, new: V) -> None:
        values, identity = self._by_key[key], self._identity
        unwanted = identity(old)
        if isinstance(values, dict):
            del values[unwanted]
            values[identity(new)] = new
        else:
            self._by_key[key] = tuple([new if identity(each) == unwanted else each for each in values])

    def remove(self, key: Hashable, value: V) -> None:
        values, identity = self._by_key[key], self._identity
        unwanted = identity(value)
        if isinstance(values, dict):
            del values[unwanted]
        else:
            values = self._by_key[key] = tuple([each for each in values if identity(each) != unwanted])
        if not values:
            del self._by_key[key]
