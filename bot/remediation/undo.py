"""Builds the offer that reverses what a fix did, from what was saved before each write."""

from msgspec.structs import replace

from bot.model.offers import Offer, Proposal
from bot.model.plans import Change, Step
from bot.store import offers
from bot.store.database import Tx
from bot.store.offers import StepRecord


async def offer_undo(tx: Tx, offer: Offer) -> None:
    if not offer.undoable:
        return
    done = [record for record in await offers.steps_of(tx, offer.id) if record.state == "done"]
    proposals = []
    for number, proposal in enumerate(offer.proposals):
        plan = proposal.plan
        steps = tuple(_reverse(plan.steps[r.step], r) for r in reversed(done) if r.plan == number)
        if steps:
            reverse = replace(plan, title=f"Undo “{plan.title}”", steps=steps, notes=())
            proposals.append(replace(proposal, plan=reverse))
    await _offer(tx, offer, proposals, offer.id)


async def offer_rest_again(tx: Tx, undo: Offer) -> None:
    """An undo that was refused or cut short may well work later, and nothing else would offer it again."""
    done = {
        (record.plan, record.step) for record in await offers.steps_of(tx, undo.id) if record.state == "done"
    }
    proposals = []
    for number, proposal in enumerate(undo.proposals):
        if steps := tuple(step for n, step in enumerate(proposal.plan.steps) if (number, n) not in done):
            proposals.append(replace(proposal, plan=replace(proposal.plan, steps=steps)))
    await _offer(tx, undo, proposals, undo.undoes)


async def _offer(tx: Tx, offer: Offer, proposals: list[Proposal], undoes: str) -> None:
    if proposals:
        undo = Offer(
            id=offers.new_id(),
            incident=offer.incident,
            cluster=offer.cluster,
            fix=offer.fix,
            state="offered",
            proposals=tuple(proposals),
            created_at=tx.now,
            undoes=undoes,
        )
        await offers.add(tx, undo)


def _reverse(step: Step, record: StepRecord) -> Step:
    if step.verb == "delete":
        return Step("create", step.resource, step.target, body=record.saved)
    if step.verb == "create":
        return Step("delete", step.resource, step.target, record.created_uid, body=step.body)
    values = zip(step.changes, record.saved["after"], record.saved["before"], strict=True)
    changes = tuple(Change(change.path, after, before) for change, after, before in values)
    return Step("patch", step.resource, step.target, step.uid, changes)
