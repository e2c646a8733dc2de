"""Joins what is seen of a kind in single namespaces into the one sight that its table has."""

from collections.abc import Mapping

from bot.cluster.state import ClusterState, Sight
from bot.model.reach import NOT_IN_REACH

REFUSED = Sight("blind", "the bot may not list and watch them (403)")
OUTSIDE = Sight("blind", NOT_IN_REACH)


class Coverage:
    """One is shared by all lists and watchers that fill a state. The namespace "" is the whole cluster."""

    def __init__(self, state: ClusterState) -> None:
        self._state = state
        self._sights: dict[str, dict[str, Sight]] = {}

    def set_sight(self, kind_id: str, namespace: str, sight: Sight) -> None:
        sights = self._sights.setdefault(kind_id, {})
        sights[namespace] = sight
        self._state.set_sight(kind_id, _joined(sights))


def _joined(sights: Mapping[str, Sight]) -> Sight:
    if "" in sights and sights[""].state != "blind":
        return sights[""]
    failures = [sight for sight in sights.values() if sight.state == "blind"]
    if seen := frozenset(namespace for namespace, sight in sights.items() if sight.state == "seen"):
        return Sight("seen", failures[-1].reason if failures else "", seen)
    return next((sight for sight in sights.values() if sight.state == "not-installed"), None) or failures[-1]
