"""Functions that are called when something happens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, ParamSpec

P = ParamSpec("P")


class Subscribers(Generic[P]):
    """Each is called at once, in the order of subscribing, so none may block or raise."""

    def __init__(self) -> None:
        # Replaced and never changed, so that one may come or go while they are being told.
        self._all: tuple[Callable[P, None], ...] = ()

    def add(self, subscriber: Callable[P, None]) -> None:
        self._all = (*self._all, subscriber)

    @contextmanager
    def including(self, subscriber: Callable[P, None]) -> Iterator[None]:
        """For one that does not live as long as what it follows."""
        self.add(subscriber)
        try:
            yield
        finally:
            self._all = tuple(each for each in self._all if each is not subscriber)

    def tell(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for subscriber in self._all:
            subscriber(*args, **kwargs)
