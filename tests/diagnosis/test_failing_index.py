"""An index that raises costs only the playbooks that use it."""

import dataclasses

import pytest

from bot.cluster.state import ClusterState
from bot.diagnosis.engine import Engine
from bot.diagnosis.library import Library
from bot.playbook import Index, Tuning
from tests.support.objects import NOW
from tests.support.scripted import FAULT, SCRIPTED, put_fault, see_everything

BY_SIZE = Index(FAULT, lambda fault: [fault.fields["spec"]["size"]])
BY_NAME = Index(FAULT, lambda fault: [fault.name])


def user_of(index, name):
    def diagnose(view, ref):
        view.lookup(index, "any")
        return ()

    return dataclasses.replace(SCRIPTED, name=name, codes=(), fixes=(), diagnose=diagnose)


@pytest.mark.parametrize("already_built", [True, False])
@pytest.mark.parametrize("odd", [{}, {"size": ["no key"]}])
def test_its_users_have_a_gap_and_go_on(already_built, odd):
    library = Library([SCRIPTED, user_of(BY_SIZE, "a"), user_of(BY_SIZE, "b"), user_of(BY_NAME, "c")])
    state = ClusterState(library.kinds.values())
    see_everything(state)
    engine = Engine(state, library, Tuning())
    put_fault(state, "first", size=1)
    if already_built:
        engine.run(NOW)

    put_fault(state, "odd", **odd)
    engine.run(NOW)
    assert set(engine.failures()) == {"a", "b"}
    assert "shop/odd" in str(engine.failures()["a"])

    put_fault(state, "last", size=2)
    state.remove(FAULT.id, "shop", "first")
    engine.run(NOW)
    assert {finding.subject.name for finding, _ in engine.findings()} == {"odd", "last"}
    assert [fault.name for fault in state.tables[FAULT.id].lookup(BY_NAME, "odd")] == ["odd"]
