"""The plans that reverse what a fix did, from what was saved before each write."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.model.offers import Offer, Proposal
from bot.model.plans import Change, Step
from bot.remediation.template_patches import patched_templates
from bot.store.offers import StepRecord

_STUCK_PODS = (
    "A StatefulSet does not replace a pod that is not ready. Delete such a pod to put the old template on it."
)


def reversal(offer: Offer, records: Sequence[StepRecord]) -> tuple[Proposal, ...]:
    if offer.in_git:
        return _closing(offer.proposals[0])
    proposals = []
    for number, proposal in enumerate(offer.proposals if offer.has_undo else ()):
        plan = proposal.plan
        done = [(plan.steps[r.step], r) for r in records if r.plan == number and r.state == "done"]
        if steps := tuple(
            reverse_step(step, record) for step, record in reversed(done) if not step.irreversible
        ):
            rolled = {patch.step.target.kind for patch in patched_templates(replace(plan, steps=steps))}
            notes = (_STUCK_PODS,) if "StatefulSet" in rolled else ()
            reverse = replace(plan, title=f"Undo “{plan.title}”", steps=steps, notes=notes)
            proposals.append(replace(proposal, plan=reverse))
    return tuple(proposals)


def _closing(proposal: Proposal) -> tuple[Proposal, ...]:
    """What is merged is only ever taken back in Git, by a person."""
    if proposal.pull is None or proposal.pull.state != "open":
        return ()
    plan = proposal.plan
    steps = (replace(plan.steps[-1], verb="close"),)
    closing = replace(plan, title=f"Undo “{plan.title}”", steps=steps, risk="low", notes=(), losses=())
    return (replace(proposal, plan=closing),)


def remainder(undo: Offer, records: Sequence[StepRecord]) -> tuple[Proposal, ...]:
    done = {(record.plan, record.step) for record in records if record.state == "done"}
    proposals = []
    for number, proposal in enumerate(undo.proposals):
        if steps := tuple(step for n, step in enumerate(proposal.plan.steps) if (number, n) not in done):
            proposals.append(replace(proposal, plan=replace(proposal.plan, steps=steps)))
    return tuple(proposals)


def reverse_step(step: Step, record: StepRecord) -> Step:
    if step.verb == "delete":
        return Step("create", step.resource, step.target, body=record.saved)
    if step.verb == "create":
        return Step("delete", step.resource, step.target, record.created_uid, body=step.body)
    values = zip(step.changes, record.saved["after"], record.saved["before"], strict=True)
    changes = tuple(Change(change.path, after, before) for change, after, before in values)
    managers = record.saved.get("managers")
    body = {"metadata": {"managedFields": managers}} if managers else None
    return Step("patch", step.resource, step.target, step.uid, changes, body=body)
