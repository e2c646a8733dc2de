"""The plan for what a person asks, from reads made now, and under the guards of every other plan."""

from datetime import datetime

from bot.cluster.view import Reading, View
from bot.diagnosis.fresh import FreshState
from bot.diagnosis.guards import guarded_plan
from bot.diagnosis.interface import Fix
from bot.diagnosis.monitor import Monitor
from bot.diagnosis.refusal import Refusal
from bot.diagnosis.remedies import NoFix, remedy_from
from bot.model.masking import mask
from bot.model.plans import Plan
from bot.model.refs import Ref


async def plan_afresh(
    state: FreshState, monitor: Monitor, fix: Fix, subject: Ref, number: int, now: datetime
) -> Plan:
    """Raises `NoFix`."""
    view = View(state, frozenset(monitor.library.kinds), monitor.tuning, now, Reading())
    remedy = await state.settle(lambda: remedy_from(_plan, view, fix, subject, number))
    if not remedy.plans:
        raise NoFix(mask(remedy.no_fix))
    return remedy.plans[0]


def objection_to_undo(view: View, fix: Fix, undo: Plan) -> str:
    try:
        if fix.before_undo:
            fix.before_undo(view, undo)
    except NoFix as refusal:
        return mask(str(refusal))
    return ""


def _plan(view: View, fix: Fix, subject: Ref, number: int) -> Plan:
    if fix.on_request is None:
        raise NoFix(f"{fix.id} cannot be asked for.")
    plan = fix.on_request(view, subject, number)
    try:
        return guarded_plan(plan, fix, subject, view)
    except Refusal as refusal:
        raise NoFix(refusal.sentence(plan)) from refusal
