"""Builds the offer that reverses what a fix did, from what was saved before each write."""

from msgspec.structs import replace

from bot.model.offers import Offer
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
    if proposals:
        undo = Offer(
            id=offers.new_id(),
            incident=offer.incident,
            cluster=offer.cluster,
            fix=offer.fix,
            state="offered",
            proposals=tuple(proposals),
            created_at=tx.now,
            undoes=offer.id,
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
