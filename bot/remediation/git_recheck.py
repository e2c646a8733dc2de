"""Before a pull request's writes: diagnoses again from live reads, and edits the file again at its branch's head."""

from datetime import datetime

from msgspec.structs import replace

from bot.cluster.live.client import ApiError
from bot.diagnosis.fresh import FreshState
from bot.diagnosis.monitor import Monitor
from bot.forges.forge import Forge, ForgeError
from bot.model.offers import Proposal
from bot.remediation import git_plans
from bot.remediation.git_plans import NoPullRequest, Prepared, SourcePatch
from bot.remediation.pull_following import field_states
from bot.remediation.recheck import SYMPTOM_GONE, NoLongerHolds, diagnosed_again


async def recheck_in_git(
    monitor: Monitor, forge: Forge, proposal: Proposal, now: datetime, parent: str | None, *, patched: bool
) -> Prepared:
    """Raises `NoLongerHolds`. Once `patched` for the time being, the patch stands in for the symptom."""
    approved, state = proposal.plan, FreshState(monitor.client, monitor.library, monitor.state)
    if approved.fix not in monitor.library.fixes:
        raise NoLongerHolds(f"The fix {approved.fix} is no longer loaded.")
    patch = await (_still_patched if patched else _still_diagnosed)(state, monitor, proposal, now)
    plan, changed = patch.plan, _changed(proposal)
    if approved.git is None or patch.source.repository != approved.git.repository:
        raise NoLongerHolds(changed)
    try:
        if not patched:  # or the guards have passed it already, and would count it twice
            plan = await git_plans.judged(state, monitor, plan, proposal.subject, now)
        prepared = await git_plans.prepare(forge, plan, patch.source, parent)
    except NoPullRequest as error:
        raise NoLongerHolds(str(error)) from error
    except ForgeError as error:
        if parent:
            raise  # a run that has begun to write waits for the forge
        raise NoLongerHolds(f"The repository cannot be read to check it again: {error}.") from error
    if prepared.plan.hash != approved.hash or not set(plan.losses) <= set(approved.losses):
        raise NoLongerHolds(changed)
    return prepared


async def _still_diagnosed(
    state: FreshState, monitor: Monitor, proposal: Proposal, now: datetime
) -> SourcePatch:
    approved = proposal.plan
    findings, lost = await diagnosed_again(state, monitor, proposal, now)
    view = git_plans.fresh_view(state, monitor, now)
    patches = await state.settle(
        lambda: [each for finding in findings for each in git_plans.source_patches(finding, monitor, view)]
    )
    patch = next((p for p in patches if (p.plan.fix, p.plan.target) == (approved.fix, approved.target)), None)
    if patch is None:
        unseen = f"The bot cannot see {', '.join(sorted(lost))} to check it again."
        raise NoLongerHolds(unseen if lost else _changed(proposal) if findings else SYMPTOM_GONE)
    return patch


async def _still_patched(
    state: FreshState, monitor: Monitor, proposal: Proposal, now: datetime
) -> SourcePatch:
    step = replace(proposal.plan.steps[0], verb="patch", git=None)
    plan, view = replace(proposal.plan, steps=(step,)), git_plans.fresh_view(state, monitor, now)
    try:
        live = await monitor.client.get(step.resource.path(step.target.namespace, step.target.name))
    except ApiError as error:
        raise NoLongerHolds(f"The bot cannot read {step.target} to check it again.") from error
    if live["metadata"].get("uid") != step.uid or field_states(live, step) != {"new"}:
        raise NoLongerHolds(f"{step.target} no longer holds what the patch wrote.")
    source = await state.settle(lambda: git_plans.confirmed_source(plan, monitor, view))
    if source is None:
        raise NoLongerHolds(_changed(proposal))
    return SourcePatch(plan, source, False)


def _changed(proposal: Proposal) -> str:
    return f"{proposal.subject} or its source has changed since the card was written."
