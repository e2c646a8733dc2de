"""Before a pull request's writes: diagnoses again from live reads, and edits the file again at its branch's head."""

from datetime import datetime

from bot.diagnosis.fresh import FreshState
from bot.diagnosis.monitor import Monitor
from bot.forges.forge import Forge, ForgeError
from bot.model.offers import Proposal
from bot.remediation import git_plans
from bot.remediation.git_plans import NoPullRequest, Prepared
from bot.remediation.recheck import SYMPTOM_GONE, NoLongerHolds, diagnosed_again


async def recheck_in_git(
    monitor: Monitor, forge: Forge, proposal: Proposal, now: datetime, parent: str | None
) -> Prepared:
    """Raises `NoLongerHolds`."""
    approved, state = proposal.plan, FreshState(monitor.client, monitor.library)
    if approved.fix not in monitor.library.fixes:
        raise NoLongerHolds(f"The fix {approved.fix} is no longer loaded.")
    findings, lost = await diagnosed_again(state, monitor, proposal, now)
    view = git_plans.fresh_view(state, monitor, now)
    patches = await state.settle(
        lambda: [each for finding in findings for each in git_plans.source_patches(finding, monitor, view)]
    )
    patch = next((p for p in patches if (p.plan.fix, p.plan.target) == (approved.fix, approved.target)), None)
    changed = f"{proposal.subject} or its source has changed since the card was written."
    if patch is None:
        unseen = f"The bot cannot see {', '.join(sorted(lost))} to check it again."
        raise NoLongerHolds(unseen if lost else changed if findings else SYMPTOM_GONE)
    if approved.git is None or patch.source.repository != approved.git.repository:
        raise NoLongerHolds(changed)
    try:
        plan = await git_plans.judged(state, monitor, patch.plan, proposal.subject, now)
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
