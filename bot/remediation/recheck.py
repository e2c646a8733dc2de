"""At the click: diagnoses again from live reads, and holds the result against what was approved."""

from datetime import datetime
from functools import partial

import structlog

from bot.cluster.live.client import ApiError
from bot.cluster.view import Reading, View
from bot.diagnosis.fresh import FreshState, rediagnose
from bot.diagnosis.guards import upgrade_freeze, violation
from bot.diagnosis.interface import Fix
from bot.diagnosis.monitor import Monitor
from bot.diagnosis.remedies import NoFix
from bot.diagnosis.requested_plans import objection_to_undo, plan_afresh
from bot.model.findings import Finding
from bot.model.offers import Offer, Proposal
from bot.remediation.executor import rehearse
from bot.remediation.patches import Diverged

log = structlog.get_logger()

SYMPTOM_GONE = "The symptom has gone, or is no longer what the card said."


class NoLongerHolds(Exception):
    pass


async def recheck(monitor: Monitor, offer: Offer, most_steps: int, now: datetime) -> list[int]:
    """The positions of the plans to run: a target whose symptom has gone is skipped."""
    state = FreshState(monitor.client, monitor.library, monitor.state)
    if offer.undoes:
        await _recheck_undo(state, monitor, offer, now)
        standing = list(range(len(offer.proposals)))
    else:
        standing = await _still_diagnosed(state, monitor, offer, most_steps, now)
    for number in list(standing):
        try:
            await rehearse(monitor.client, offer.plans[number])
        except Diverged as error:
            standing.remove(number)
            # One target that has moved on must not keep the rest of its batch from being undone.
            if not (offer.undoes and standing):
                raise NoLongerHolds(f"{error}.") from error
        except ApiError as error:
            raise NoLongerHolds(f"The dry run failed: {error}.") from error
    return standing


async def _still_diagnosed(
    state: FreshState, monitor: Monitor, offer: Offer, most_steps: int, now: datetime
) -> list[int]:
    fix, standing = monitor.library.fixes.get(offer.fix), []
    for number, proposal in enumerate(offer.proposals):
        plan = proposal.plan
        if why := violation(plan, fix) if fix else f"the fix {offer.fix} is no longer loaded":
            raise NoLongerHolds(f"It breaks a safety rule: {why}.")
        if len(plan.steps) > most_steps:
            raise NoLongerHolds(f"It has more than {most_steps} steps (limits.steps_per_plan).")
        if fix and proposal.request:
            await _still_planned(state, monitor, fix, proposal, proposal.request.number, now)
            standing.append(number)
            continue
        mine, lost = await diagnosed_again(state, monitor, proposal, now)
        if any(each.hash == plan.hash for finding in mine for each in finding.plans):
            standing.append(number)
        elif lost:
            raise NoLongerHolds(f"The bot cannot see {', '.join(sorted(lost))} to check it again.")
        elif mine:
            changed = (
                f"{proposal.subject} has changed since the card was written, and calls for another plan."
            )
            raise NoLongerHolds(f"{changed} {'' if mine[0].plans else mine[0].no_fix}".strip())
    if not standing:
        raise NoLongerHolds(SYMPTOM_GONE)
    return standing


async def diagnosed_again(
    state: FreshState, monitor: Monitor, proposal: Proposal, now: datetime
) -> tuple[list[Finding], set[str]]:
    """The proposal's finding as it is now, and what could be seen then and cannot now."""
    cached = monitor.engine.found(proposal.key)
    origins = dict.fromkeys([proposal.origin, *cached[1:]] if cached else [proposal.origin])
    try:
        findings, blind = await rediagnose(state, monitor.library, monitor.tuning, origins, now)
    except Exception as error:
        log.exception("a playbook failed at a click", fix=proposal.plan.fix)
        raise NoLongerHolds(f"Its playbook failed on {proposal.subject}; see the bot's log.") from error
    return [finding for finding in findings if finding.key == proposal.key], blind - proposal.blind


async def _still_planned(
    state: FreshState, monitor: Monitor, fix: Fix, proposal: Proposal, number: int, now: datetime
) -> None:
    try:
        plan = await plan_afresh(state, monitor, fix, proposal.subject, number, now)
    except NoFix as refusal:
        raise NoLongerHolds(str(refusal)) from refusal
    # A further loss leaves the hash of a high-risk plan as it was.
    if plan.hash != proposal.plan.hash or not set(plan.losses) <= set(proposal.plan.losses):
        raise NoLongerHolds(f"{proposal.subject} has changed since the request. Ask again for a new plan.")


async def _recheck_undo(state: FreshState, monitor: Monitor, offer: Offer, now: datetime) -> None:
    view = View(state, frozenset(monitor.library.kinds), monitor.tuning, now, Reading())
    reasons = await state.settle(lambda: [upgrade_freeze(p.plan, p.subject, view) for p in offer.proposals])
    if why := next(filter(None, reasons), None):
        raise NoLongerHolds(f"Not now: {why}.")
    fix = monitor.library.fixes.get(offer.fix)
    for plan in offer.plans:
        if fix and (why := await state.settle(partial(objection_to_undo, view, fix, plan))):
            raise NoLongerHolds(why)
