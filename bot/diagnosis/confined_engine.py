"""The engine of a bot that watches namespaces one by one, and can lose sight of one alone."""

from bot.diagnosis.engine import Engine
from bot.model.findings import Origin


class ConfinedEngine(Engine):
    def blind_spots(self, origin: Origin) -> frozenset[str]:
        read = self.library.reads.get(origin.playbook, ())
        return super().blind_spots(origin).union(each for each in read if self._is_lost(each, origin))

    def stale(self, origin: Origin) -> bool:
        playbook = self.library.playbooks.get(origin.playbook)
        triggers = playbook.triggers if playbook else ()
        return (
            super().stale(origin)
            or self._is_lost(origin.ref.kind_id, origin)
            or (bool(triggers) and all(self._is_lost(each.kind.id, origin) for each in triggers))
        )

    def _is_lost(self, kind_id: str, origin: Origin) -> bool:
        table, home = self.state.tables.get(kind_id), origin.ref.home
        return bool(home) and table is not None and not table.sight.covers(home)
