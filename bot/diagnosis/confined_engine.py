"""The engine of a bot that watches namespaces one by one, and can lose sight of one alone."""

from bot.cluster.live.coverage import OUTSIDE
from bot.diagnosis.engine import Engine
from bot.model.findings import Origin


class ConfinedEngine(Engine):
    def blind_spots(self, origin: Origin) -> frozenset[str]:
        read = self.library.reads.get(origin.playbook, ())
        return super().blind_spots(origin).union(each for each in read if not all(self._seen(each, origin)))

    def stale(self, origin: Origin) -> bool:
        """What lies outside, such as a node, can be known from its victims, and stays known while they are seen."""
        if self.tuning.reach.has(origin.ref) and not any(self._seen(origin.ref.kind_id, origin)):
            return True
        playbook = self.library.playbooks.get(origin.playbook)
        triggers = playbook.triggers if playbook else ()
        watched = [t.kind.id for t in triggers if self.state.tables[t.kind.id].sight != OUTSIDE]
        return bool(watched) and not any(any(self._seen(each, origin)) for each in watched)

    def _seen(self, kind_id: str, origin: Origin) -> list[bool]:
        """For the origin's namespace. One that has none within reach may rest on each of them."""
        reach, home = self.tuning.reach, origin.ref.home
        homes = (home,) if home in reach.namespaces else reach.namespaces
        table = self.state.tables.get(kind_id)
        return [table is None or table.sight.covers(each) for each in homes]
