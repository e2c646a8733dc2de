"""Where a temporary patch and its pull request meet: an Undo must not set the cluster against Git."""

import asyncio
from contextlib import suppress

from bot.forges.forge import ForgeError
from bot.model.offers import Offer
from bot.model.pulls import Pull
from bot.remediation import git_plans
from bot.remediation.git_plans import NoPullRequest
from bot.remediation.journal import Journal
from bot.settings.schema import Settings
from bot.store import offers

_PATIENCE = 5  # seconds; a forge that is down must not hold up an Undo


async def merged_pulls(settings: Settings, journal: Journal) -> dict[int, Pull]:
    """By position, the plans of this Undo whose change has since been merged in Git."""
    undo, merged = journal.offer, {}
    patch = await journal.read(lambda tx: offers.get(tx, undo.undoes)) if undo.undoes else None
    if patch is None:
        return {}
    positions = {proposal.attempt: number for number, proposal in enumerate(undo.proposals)}
    for other in await journal.read(lambda tx: offers.runs_of_fix(tx, undo.cluster, undo.fix)):
        number = positions.get(other.proposals[0].attempt)
        if number is not None and other.pull and other.carries(patch) and await _is_merged(settings, other):
            merged[number] = other.pull
    return merged


async def _is_merged(settings: Settings, offer: Offer) -> bool:
    pull, git = offer.pull, offer.plans[0].git
    assert pull
    assert git
    if pull.state == "open":  # as of some minutes ago
        with suppress(NoPullRequest, ForgeError, TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                found = await git_plans.forge_of(settings, git.repository).find(pull.branch, git.branch)
            return found is not None and found.state == "merged"
    return pull.state == "merged"
