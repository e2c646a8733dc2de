"""The playbooks' cases, seen from one namespace: what is out of sight proves nothing."""

from pathlib import Path

import pytest

from bot.model.reach import EVERYWHERE, Reach
from tests.support.confining import diagnose_within, read_case

PLAYBOOKS = Path(__file__).parents[2] / "playbooks"


def case(family, name):
    return read_case(PLAYBOOKS / family / "cases" / name)


@pytest.mark.parametrize(
    ("family", "name", "namespace", "absence"),
    [
        ("volumes", "no-such-class", "bank", "does not exist"),
        ("namespaces", "controller-gone", "web", "a controller that is gone"),
    ],
)
def test_what_lies_outside_is_not_called_gone(family, name, namespace, absence):
    dump = case(family, name)

    whole, confined = diagnose_within(dump, EVERYWHERE), diagnose_within(dump, Reach((namespace,)))

    assert (absence in whole.text, absence in confined.text) == (True, False), whole.text
    assert confined.findings
    assert not confined.plans


@pytest.mark.parametrize(
    ("family", "name"),
    [("restarts", "liveness-kill-exits-zero"), ("workloads", "deploy-finished-then-crashes")],
)
def test_a_fix_says_what_could_not_be_ruled_out(family, name):
    dump = case(family, name)
    home = diagnose_within(dump, EVERYWHERE).plans[0].target.namespace

    def doubts(reach):
        notes = " ".join(diagnose_within(dump, reach).plans[0].notes)
        return "a cause elsewhere" in notes, "reads no logs here" in notes

    assert doubts(EVERYWHERE) == doubts(Reach(logs_in=(home,))) == (False, False)
    assert doubts(Reach((home,))) == (True, False)
    assert doubts(Reach(logs_in=("other",))) == (False, True)
