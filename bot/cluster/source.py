"""What fills a live cluster's state."""

from typing import Protocol


class StateSource(Protocol):
    """Is made with the `ClusterState`, and writes objects, sights or answers into it."""

    async def run(self) -> None:
        """Runs until cancelled. What it cannot read is a blind sight or an `Unknown`, never an exception."""

    async def first_read(self) -> None:
        """Returns once diagnosis may begin, and within a bounded time even if nothing can be read."""

    def apis_changed(self) -> None:
        """A CRD or an APIService has come, changed or gone."""
