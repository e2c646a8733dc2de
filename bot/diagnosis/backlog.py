"""The evaluations that are due. Playbooks take turns, so that one's storm does not hold up the others."""

from collections import OrderedDict
from collections.abc import Container, Iterable

from bot.model.findings import Origin


class Backlog:
    def __init__(self) -> None:
        self._by_playbook: dict[str, OrderedDict[Origin, None]] = {}

    def __bool__(self) -> bool:
        return bool(self._by_playbook)

    def __contains__(self, origin: Origin) -> bool:
        return origin in self._by_playbook.get(origin.playbook, ())

    def add(self, origin: Origin) -> None:
        if origin.playbook not in self._by_playbook:
            self._by_playbook[origin.playbook] = OrderedDict()
        self._by_playbook[origin.playbook][origin] = None

    def discard(self, origin: Origin) -> None:
        origins = self._by_playbook.get(origin.playbook)
        if origins is not None:
            origins.pop(origin, None)
            if not origins:
                del self._by_playbook[origin.playbook]

    def update(self, origins: Iterable[Origin]) -> None:
        for origin in origins:
            self.add(origin)

    def count(self, resting: Container[str]) -> int:
        """Without those of the playbooks that rest."""
        return sum(len(origins) for playbook, origins in self._by_playbook.items() if playbook not in resting)

    def pop(self, resting: Container[str]) -> Origin | None:
        playbook = next((each for each in self._by_playbook if each not in resting), None)
        if playbook is None:
            return None
        origins = self._by_playbook.pop(playbook)
        origin, _ = origins.popitem(last=False)
        if origins:
            self._by_playbook[playbook] = origins
        return origin
