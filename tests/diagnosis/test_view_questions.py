"""A playbook asks what can be seen or done, and not where the view came from."""

import pytest

from bot.cluster.dumps.dump import Dump
from bot.cluster.dumps.state import DumpState
from bot.cluster.state import SEEN, ClusterState, Sight
from bot.cluster.view import Reading
from bot.diagnosis.guards import guarded
from bot.playbook import NODE, POD, Finding, Fix, NoFix, Plan, Remedy, Step, Tuning, View, Write, remedy_from
from tests.support.objects import NOW

KINDS = {kind.id: kind for kind in (NODE, POD)}
GONE = POD.ref("gone", "shop")
PLAN = Plan("delete", "Delete it", GONE, (Step("delete", POD.resource, GONE),), owed=("a dry run",))


def view_of_pods(live):
    state = ClusterState(KINDS.values()) if live else DumpState(Dump(KINDS.values()), KINDS, {})
    state.set_sight(POD.id, SEEN)
    state.set_sight(NODE.id, Sight("blind", "not read"))
    return View(state, frozenset(KINDS), Tuning(), NOW, Reading())


@pytest.mark.parametrize("live", [True, False])
def test_only_a_cluster_proves_absence_or_fails_to_show_a_kind(live):
    view = view_of_pods(live)
    assert view.missing(POD, "gone", "shop")
    assert (
        view.proves_missing(POD, "gone", "shop")
        is view.proves_absence(POD)
        is view.fails_to_see(NODE)
        is live
    )
    assert not (view.proves_missing(NODE, "a") or view.proves_absence(NODE) or view.fails_to_see(POD))
    assert view.live is live


@pytest.mark.parametrize(("live", "owed"), [(True, ()), (False, ("a dry run",))])
def test_a_check_is_owed_only_where_it_cannot_be_made(live, owed):
    finding = Finding(code="odd", subject=GONE, severity="warning", title="", summary="", plans=(PLAN,))
    fixes = {PLAN.fix: Fix(PLAN.fix, "", (Write("delete", POD),))}
    assert guarded(finding, view_of_pods(live), fixes).plans[0].owed == owed


def test_a_remedy_is_the_plans_or_why_there_is_none():
    def refuse(why):
        raise NoFix(why)

    assert remedy_from(lambda: PLAN) == remedy_from(lambda: [PLAN]) == Remedy((PLAN,))
    assert remedy_from(refuse, "It is in use.") == Remedy(no_fix="It is in use.")
