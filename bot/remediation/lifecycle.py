"""An offer's life as one state machine. Every change of an offer is made here, with its event.

Callers pass the offer as this transaction has read it.
"""

from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any, Literal

from msgspec.structs import replace

from bot.model.diffs import plan_lines
from bot.model.events import (
    BOT,
    Approved,
    FirstApproval,
    OfferAdvanced,
    OffersChanged,
    PlanIneffective,
    RequestClosed,
    Requested,
)
from bot.model.findings import FindingKey
from bot.model.offers import ACTIVE, OBSERVING, UNUSED, Offer, OfferState, Progress, Proposal, Result
from bot.model.pulls import Pull
from bot.model.requests import Request
from bot.remediation import undo
from bot.remediation.policy import Actor
from bot.remediation.template_patches import concerns_whole_pods
from bot.store import offers
from bot.store.database import Tx

RUNNER_HEARTBEAT = timedelta(seconds=30)

_VERDICTS: set[OfferState] = {"fixed", "cause-remains", "ineffective", "unverified"}
TRANSITIONS: Mapping[OfferState, Collection[OfferState]] = {
    "advice": (),
    "offered": {"running", "refused"},
    "running": {"verifying", "pull-open", "refused", "failed", "interrupted", "undone"},  # an Undo: undone
    "pull-open": {"pull-merged", "pull-closed", "unverified", "undone"},
    "pull-merged": {"verifying", "unverified"},
    "pull-closed": {"undone"},  # it was the Undo's closing that was seen
    "verifying": {"holding", *_VERDICTS, "undone"},
    "holding": {*_VERDICTS, "undone"},
    "fixed": {"ineffective", "undone"},
    "cause-remains": {"undone"},
    "ineffective": {"undone"},
    "unverified": {"undone"},
    "failed": {"undone"},
    "interrupted": {"undone"},
    "refused": (),
    "undone": (),
}


class IllegalTransition(Exception):
    """A bug in the caller. The transaction is rolled back."""


async def propose(
    tx: Tx, incident: str, cluster: str, proposals: tuple[Proposal, ...], position: int, objection: str
) -> None:
    """With an objection it is advice, and has no button."""
    state: OfferState = "advice" if objection else "offered"
    await offers.add(
        tx, replace(_new(tx, incident, cluster, proposals), state=state, position=position, remark=objection)
    )


async def rearrange(tx: Tx, offer: Offer, position: int, objection: str) -> None:
    _expect(offer, UNUSED)
    await _save(tx, offer, replace(offer, position=position, remark=objection))


async def withdraw(tx: Tx, offer: Offer, *, void: bool, why: str = "") -> None:
    """A copy of its button may live on in someone's Slack. Unless void, that works while its plans hold."""
    _expect(offer, UNUSED)
    if offer.state == "advice":
        await offers.remove(tx, offer.id)
    elif void:
        remark = why or "What the bot saw has changed since the card was written."
        await _save(tx, offer, replace(offer, shown=False, state="refused", remark=remark))
    else:
        await _save(tx, offer, replace(offer, shown=False))


async def propose_request(
    tx: Tx, id: str, cluster: str, proposal: Proposal, labels: dict[str, str], asked_channel: str = ""
) -> Requested:
    offer = _new(tx, id, cluster, (proposal,))
    await offers.add(tx, offer)
    what: dict[str, Any] = {"plan": offer.hash, "title": offer.title, "subject": proposal.subject}
    event = Requested(
        **about(offer), **what, actor=_request_of(offer).by, labels=labels, asked_channel=asked_channel
    )
    await tx.emit(event)
    return event


async def close_request(
    tx: Tx, offer: Offer, how: Literal["dismissed", "expired", "replaced"], actor: str = BOT
) -> None:
    _expect(offer, ["offered"])
    request = replace(_request_of(offer), closed=how, closed_by=actor)
    proposals = (replace(offer.proposals[0], request=request),)
    remark = "The request has expired." if how == "expired" else f"The request was {how}."
    closed = replace(offer, state="refused", shown=False, remark=remark, proposals=proposals, ended_at=tx.now)
    await _save(tx, offer, closed)
    await tx.emit(RequestClosed(**about(offer), actor=actor, how=how))


def _request_of(offer: Offer) -> Request:
    if offer.request is None or offer.undoes:
        raise IllegalTransition(f"offer {offer.id} is no request")
    return offer.request


async def approve_first(tx: Tx, offer: Offer, actor: Actor) -> None:
    _expect(offer, ["offered"])
    await _save(tx, offer, replace(offer, approvers=(*offer.approvers, actor.id)))
    await tx.emit(FirstApproval(**about(offer), actor=actor.id, plan=offer.hash))


async def start(tx: Tx, offer: Offer, actor: Actor, runner: str) -> Offer:
    _expect(offer, ["offered"])
    if offer.undoes and (undone := await offers.get(tx, offer.undoes)) and undone.state == "running":
        await conclude(tx, undone, "interrupted", "It was stopped for an Undo.")
    approved = replace(
        offer, state="running", approvers=(*offer.approvers, actor.id), approved_at=tx.now, shown=False
    )
    started = await assign(tx, await _save(tx, offer, approved), runner)
    await tx.emit(
        Approved(
            **about(offer),
            actor=actor.id,
            plan=offer.hash,
            title=offer.title,
            approvers=started.approvers,
            undoes=offer.undoes,
            steps=tuple(plan_lines(offer.plans)),
        )
    )
    return started


async def assign(tx: Tx, offer: Offer, runner: str) -> Offer:
    """Says which process carries it on, and that this process is alive."""
    _expect(offer, ACTIVE)
    return await _save(tx, offer, replace(offer, runner=runner, runner_alive_until=tx.now + RUNNER_HEARTBEAT))


async def offer_undo(tx: Tx, offer: Offer) -> None:
    """After each write. One button covers all that has been written so far."""
    proposals = undo.reversal(offer, await offers.steps_of(tx, offer.id))
    if offer.undoes or not proposals:
        return
    if waiting := await offers.undo_of(tx, offer):
        if waiting.proposals != proposals:
            await _save(tx, waiting, replace(waiting, proposals=proposals, approvers=()))
    else:
        await offers.add(tx, replace(_new(tx, offer.incident, offer.cluster, proposals), undoes=offer.id))
    await tx.emit(OffersChanged(cluster=offer.cluster, incident=offer.incident))


async def await_pull(tx: Tx, offer: Offer, state: OfferState, pull: Pull) -> Offer:
    """Nothing has happened to the cluster yet."""
    edited = pull.state == "merged" and pull.edited
    moved = replace(
        _with_pull(offer, pull),
        state=state,
        results=("untouched",),
        remark="It was changed before it was merged." if edited else "",
        ended_at=tx.now if state == "pull-closed" else None,
    )
    await _announce(tx, await _save(tx, offer, moved), reason=f"{pull.url} {moved.remark}".strip())
    return moved


async def annotate(tx: Tx, offer: Offer, remark: str) -> Offer:
    _expect(offer, ACTIVE)
    return await _save(tx, offer, replace(offer, remark=remark))


def _with_pull(offer: Offer, pull: Pull) -> Offer:
    return replace(offer, proposals=(replace(offer.proposals[0], pull=pull),))


async def begin_checking(
    tx: Tx, offer: Offer, results: tuple[Result, ...], progress: dict[int, Progress]
) -> Offer:
    checking = await _save(tx, offer, replace(offer, state="verifying", results=results, progress=progress))
    await _announce(tx, checking)
    symptoms = {proposal.key for proposal in offer.proposals}
    for other in await offers.active_in(tx, offer.cluster):
        same_symptoms = symptoms >= {proposal.key for proposal in other.proposals}
        if other.id != offer.id and other.state in OBSERVING and same_symptoms:
            await conclude(tx, other, "unverified", f"A later fix has taken over: {offer.title}.")
    return checking


async def record_progress(tx: Tx, offer: Offer, progress: dict[int, Progress]) -> Offer:
    _expect(offer, OBSERVING)
    results = tuple(progress[n].result if n in progress else "skipped" for n in range(len(offer.proposals)))
    saved = await _save(tx, offer, replace(offer, progress=progress, results=results))
    for number, proposal in enumerate(offer.proposals):
        if proposal.attempt in saved.futile_attempts - offer.futile_attempts:
            await offers.mark_ineffective(tx, offer.cluster, proposal)
            if saved.open_attempts:  # the batch's verdict may be hours away
                await tx.emit(PlanIneffective(**about(offer), reason=reason_for(saved, number)))
    return saved


def reason_for(offer: Offer, plan: int) -> str:
    reason = offer.progress[plan].reason
    return f"{offer.plans[plan].target}: {reason}" if len(offer.progress) > 1 else reason


async def hold(tx: Tx, offer: Offer, remark: str) -> Offer:
    holding = await _save(tx, offer, replace(offer, state="holding", remark=remark))
    await _announce(tx, holding)
    return holding


async def conclude(
    tx: Tx, offer: Offer, state: OfferState, remark: str = "", results: tuple[Result, ...] | None = None
) -> Offer:
    _expect(offer, ACTIVE)
    if results is None:
        results = offer.results if state == "refused" else offer.results or await _written(tx, offer)
    ended = await _save(
        tx, offer, replace(offer, state=state, remark=remark, results=results, ended_at=tx.now)
    )
    await _announce(tx, ended, taken_back=offer.state == "holding" and state == "ineffective")
    if offer.undoes:
        await _after_undo(tx, ended)
    else:
        await offer_undo(tx, ended)
    return ended


async def take_back(tx: Tx, offer: Offer, returned: Collection[FindingKey]) -> None:
    """A symptom that returns before its incident has even closed was not fixed after all."""
    subjects = {subject for _, subject in returned}
    relapsed = [
        each
        for each in offer.proposals
        if each.key in returned or (each.subject in subjects and concerns_whole_pods(each.plan))
    ]
    if offer.state != "fixed" or not relapsed or await _is_being_undone(tx, offer):
        return
    pairs = zip(offer.proposals, offer.results, strict=True)
    results: tuple[Result, ...] = tuple("ineffective" if p in relapsed else result for p, result in pairs)
    remark = "The symptom came back soon after it had seemed cured."
    ended = await _save(tx, offer, replace(offer, state="ineffective", remark=remark, results=results))
    for proposal in relapsed:
        await offers.mark_ineffective(tx, offer.cluster, proposal)
    await _announce(tx, ended, taken_back=True)


async def audit(tx: Tx, offer: Offer, event: str, **detail: Any) -> None:
    await tx.audit(event, **about(offer), **detail)


def about(offer: Offer) -> dict[str, Any]:
    """What every event and audit entry of the offer says."""
    return {"cluster": offer.cluster, "incident": offer.incident, "offer": offer.id, "fix": offer.fix}


async def _is_being_undone(tx: Tx, offer: Offer) -> bool:
    undos = (each for each in await offers.of_incident(tx, offer.incident) if each.undoes == offer.id)
    return any(each.approved_at and not each.wrote_nothing for each in undos)


async def _after_undo(tx: Tx, ended: Offer) -> None:
    undone = await offers.get(tx, ended.undoes)
    if ended.state == "undone":
        if undone:
            after = _with_pull(undone, replace(undone.pull, state="closed")) if undone.pull else undone
            await _save(tx, undone, replace(after, state="undone", ended_at=undone.ended_at or tx.now))
    elif undone and undone.pull:
        await offer_undo(tx, undone)  # if it is still open
    # An Undo that was refused or cut short may well work later, and nothing else would offer it again.
    elif rest := undo.remainder(ended, await offers.steps_of(tx, ended.id)):
        await offers.add(tx, replace(_new(tx, ended.incident, ended.cluster, rest), undoes=ended.undoes))


async def _written(tx: Tx, offer: Offer) -> tuple[Result, ...]:
    """What a run that stopped has done to each plan. A write of unknown outcome may have happened."""
    records, results = await offers.steps_of(tx, offer.id), list[Result]()
    for number, plan in enumerate(offer.plans):
        states = [record.state for record in records if record.plan == number and record.state != "not-done"]
        complete = states.count("done") == len(plan.steps)
        results.append("ran" if complete else "partial" if states else "untouched")
    return tuple(results)


def _new(tx: Tx, incident: str, cluster: str, proposals: tuple[Proposal, ...]) -> Offer:
    return Offer(
        id=offers.new_id(),
        incident=incident,
        cluster=cluster,
        fix=proposals[0].plan.fix,
        state="offered",
        proposals=proposals,
        created_at=tx.now,
    )


def _expect(offer: Offer, states: Collection[str]) -> None:
    if offer.state not in states:
        raise IllegalTransition(f"offer {offer.id} is {offer.state}, not {' or '.join(states)}")


async def _save(tx: Tx, old: Offer, new: Offer) -> Offer:
    if new.state != old.state and new.state not in TRANSITIONS[old.state]:
        raise IllegalTransition(f"offer {old.id} cannot go from {old.state} to {new.state}")
    if not await offers.save(tx, old, new):
        raise IllegalTransition(f"offer {old.id} is no longer {old.state}")
    return new


async def _announce(tx: Tx, offer: Offer, *, taken_back: bool = False, reason: str = "") -> None:
    pairs = zip(offer.plans, offer.results, strict=False)
    await tx.emit(
        OfferAdvanced(
            **about(offer),
            actor=offer.approvers[-1] if offer.state in ("undone", "refused") else BOT,
            state=offer.state,
            reason=reason or offer.remark,
            results={plan.target.slashed: result for plan, result in pairs},
            taken_back=taken_back,
        )
    )
