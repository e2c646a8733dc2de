"""Trouble that is over before its playbook's turn comes."""

from bot.cluster.state import ClusterState
from bot.diagnosis.engine import Engine
from bot.diagnosis.library import Library
from bot.model.tuning import Tuning
from tests.support.objects import NOW
from tests.support.scripted import FAULT, SCRIPTED, put_fault, see_everything


def test_it_costs_no_turn_unless_it_has_been_found():
    library = Library([SCRIPTED])
    state = ClusterState(library.kinds.values())
    engine = Engine(state, library, Tuning())
    see_everything(state)
    put_fault(state, "found")
    engine.run(NOW)

    for name in ("brief", "back"):
        put_fault(state, name)
    for name in ("found", "brief", "back"):
        state.remove(FAULT.id, "shop", name)
    put_fault(state, "back")

    assert engine.backlog == 2
    engine.run(NOW)
    assert [finding.subject.name for finding, _ in engine.findings()] == ["back"]
