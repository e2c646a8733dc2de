"""Puts any steps before the guards, through a playbook that checks nothing itself."""

from bot.cluster.dumps.dump import Dump
from bot.cluster.dumps.state import DumpState
from bot.cluster.state import SEEN, Sight
from bot.cluster.view import Reading
from bot.diagnosis.evaluating import evaluate
from bot.diagnosis.interface import Code, Fix, Playbook
from bot.diagnosis.library import Library
from bot.model.findings import Finding, Origin
from bot.model.kinds import Kind
from bot.model.plans import Plan
from bot.model.refs import Ref
from bot.model.tuning import Tuning
from tests.support.objects import NOW

ORIGIN = Origin("careless", Ref("Namespace", "", "shop"))


def careless_library(steps_of, writes, *, notes=(), rests_on_absence=False):
    def diagnose(view, ref):
        steps = tuple(steps_of(view))
        plan = Plan("try-it", "Try it", steps[0].target, steps, notes=notes)
        yield Finding(code="odd", subject=ref, severity="warning", title="Odd", summary="Odd.", plans=(plan,))

    fix = Fix("try-it", "", tuple(writes), rests_on_absence)
    reads = tuple(write.kind for write in writes if isinstance(write.kind, Kind))
    return Library([Playbook(ORIGIN.playbook, (Code("odd", "", ""),), (), diagnose, reads, fixes=(fix,))])


def propose(steps_of, writes, *objects, live=True, unreadable=(), **fix):
    """The finding as the guards leave it. Live, every kind can be read but the ids in `unreadable`."""
    library = careless_library(steps_of, writes, **fix)
    dump = Dump([*library.kinds.values(), *library.queried.values()])
    dump.add(list(objects))
    state = DumpState(dump, library.kinds, library.queried)
    if live:
        state.live = True
        dump.collected = {*library.queried} - {*unreadable}
        for kind_id in state.tables:
            state.set_sight(kind_id, Sight("blind", "forbidden") if kind_id in unreadable else SEEN)
    (finding,) = evaluate(library, ORIGIN, state, Tuning(), NOW, Reading())
    return finding
