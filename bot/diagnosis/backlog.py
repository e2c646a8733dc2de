"""The evaluations that are due. Playbooks take turns, so that one's storm does not hold up the others."""

from collections import OrderedDict
from collections.abc import Iterable

from bot.model.findings import Origin


class Backlog:
    def __init__(self) -> None:
        self._by_playbook: OrderedDict[str, OrderedDict[Origin, None]] = OrderedDict()

    def __bool__(self) -> bool:
        return bool(self._by_playbook)

    def __len__(self) -> int:
        return sum(map(len, self._by_playbook.values()))

    def __contains__(self, origin: Origin) -> bool:
        return origin in self._by_playbook.get(origin.playbook, ())

    def add(self, origin: Origin) -> None:
        if origin.playbook not in self._by_playbook:
            self._by_playbook[origin.playbook] = OrderedDict()
        self._by_playbook[origin.playbook][origin] = None

    def update(self, origins: Iterable[Origin]) -> None:
        for origin in origins:
            self.add(origin)

    def pop(self) -> Origin:
        playbook, origins = self._by_playbook.popitem(last=False)
        origin, _ = origins.popitem(last=False)
        if origins:
            self._by_playbook[playbook] = origins
        return origin
