"""Which pull requests an incident offers. Forges are read on the side, so that no other button waits for one."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

import structlog
from msgspec import Struct
from msgspec.structs import replace

from bot.clock import Clock
from bot.diagnosis.fresh import FreshState
from bot.diagnosis.monitor import Monitor
from bot.forges.forge import Forge, ForgeError
from bot.model.incidents import CauseTree
from bot.model.offers import Offer, Proposal
from bot.remediation import git_plans
from bot.remediation.batching import Candidate, switched_off, tried_in_vain
from bot.remediation.git_plans import NoPullRequest, SourcePatch
from bot.settings.schema import Settings

log = structlog.get_logger()

_MOST = 5  # for one incident
_AT_ONCE = 3  # for one repository
_FIRST_RETRY, _SOONEST_RETRY, _LATEST_RETRY = (
    timedelta(minutes=1),
    timedelta(seconds=2),
    timedelta(minutes=15),
)
_LONGEST_DIFF = 3000  # a card must have room for all of it


class Wanted(Struct, frozen=True):
    proposal: Proposal  # of the patch
    patch: SourcePatch

    @property
    def key(self) -> tuple[object, ...]:
        return self.patch.plan.hash, self.patch.source

    def advice(self, why: str) -> Candidate:
        return Candidate((replace(self.proposal, plan=git_plans.as_advice(self.patch)),), why)


@dataclass
class _Lookup:
    task: asyncio.Task[None] | None = None
    answer: Candidate | None = None
    runs: int = 0  # how many of the incident's offers had ended when it was asked
    pause: timedelta = timedelta(0)


def wanted_in(tree: CauseTree, monitor: Monitor) -> list[Wanted]:
    wanted: dict[str, Wanted] = {}
    for symptom in tree.symptoms:
        # A stored symptom leaves out the withheld plans.
        found = monitor.engine.found(symptom.finding.key)
        if not found or not symptom.served or symptom.gone_since:
            continue
        finding = found[0]
        for patch in git_plans.source_patches(finding, monitor, monitor.view()):
            others = frozenset(each.code for each in monitor.findings_on(finding.subject)) - {finding.code}
            proposal = Proposal(
                patch.plan, finding.code, finding.subject, symptom.origin, symptom.blind, others
            )
            wanted.setdefault(patch.plan.hash, Wanted(proposal, patch))
    return list(wanted.values())[:_MOST]


class GitOffering:
    def __init__(
        self, settings: Settings, monitor: Monitor, clock: Clock, look_again: Callable[[str], None]
    ) -> None:
        self._settings = settings
        self._monitor = monitor
        self._clock = clock
        self._look_again = look_again
        self._lookups: dict[str, dict[tuple[object, ...], _Lookup]] = {}  # by incident
        self._slots: dict[str, asyncio.Semaphore] = {}

    def candidates(
        self, incident: str, wanted: Sequence[Wanted], known: Sequence[Offer], waiting: Sequence[Offer]
    ) -> list[Candidate]:
        """`known` are the incident's offers, and `waiting` any incident's with a pull request under way."""
        self.forget(incident, keep=[each.key for each in wanted])
        # A temporary patch takes the symptom away, but not the need for its pull request.
        lasting = [o for o in known if o.shown and o.state == "offered" and o.makes_last(known)]
        patched = {offer.proposals[0].attempt for offer in lasting}
        unpatched = (each for each in wanted if each.proposal.attempt not in patched)
        found = (self._candidate(incident, each, known, waiting) for each in unpatched)
        return [*filter(None, found), *(Candidate(offer.proposals) for offer in lasting)]

    def forget(self, incident: str, keep: Collection[tuple[object, ...]] = ()) -> None:
        lookups = self._lookups.get(incident, {})
        for key in [key for key in lookups if key not in keep]:
            if task := lookups.pop(key).task:
                task.cancel()
        if not lookups:
            self._lookups.pop(incident, None)

    def stop(self) -> None:
        for incident in list(self._lookups):
            self.forget(incident)

    def _candidate(
        self, incident: str, wanted: Wanted, known: Sequence[Offer], waiting: Sequence[Offer]
    ) -> Candidate | None:
        attempt, plan = wanted.proposal.attempt, wanted.patch.plan
        for offer in known:
            mine = offer.in_git and offer.proposals[0].attempt == attempt
            if mine and (offer.has_pull_under_way or offer.open_attempts):
                return None  # the card already shows it
        try:
            if why := wanted.patch.source.no_edit:
                raise NoPullRequest(f"No pull request, because {why}.")
            forge = git_plans.forge_of(self._settings, wanted.patch.source.repository)
            if any(attempt in offer.futile_attempts for offer in known):
                raise NoPullRequest(tried_in_vain(plan))
            if not self._settings.enables(plan.fix):
                raise NoPullRequest(switched_off(plan.fix))
        except NoPullRequest as error:
            # The temporary patch's own words name the source.
            return wanted.advice(str(error)) if wanted.patch.reverted else None

        candidate = self._looked_up(incident, wanted, forge, known)
        here = (self._monitor.name, candidate.batch[0])
        if pull := next((other.pull for other in waiting if other.is_same_change(*here)), None):
            why = f"This change is already in {pull}, which is {pull.state}: {pull.url}"
            return Candidate(wanted.advice(why).batch, why, self._clock.now() + _FIRST_RETRY)
        return candidate

    def _looked_up(self, incident: str, wanted: Wanted, forge: Forge, known: Sequence[Offer]) -> Candidate:
        lookup = self._lookups.setdefault(incident, {}).setdefault(wanted.key, _Lookup())
        runs = sum(offer.in_git and offer.ended_at is not None for offer in known)
        if lookup.task is None:
            if runs != lookup.runs:
                lookup.answer, lookup.runs = None, runs  # a click may have found the file changed
            answer = lookup.answer
            if answer is None or (answer.look_again and answer.look_again <= self._clock.now()):
                lookup.task = asyncio.create_task(self._look_up(incident, wanted, forge, lookup))
        if lookup.answer:
            return Candidate(lookup.answer.batch, lookup.answer.objection) if lookup.task else lookup.answer
        changes = tuple(change for step in wanted.patch.plan.steps for change in step.changes)
        for offer in known:  # after a restart, a button stays while its file is read again
            standing = offer.in_git and offer.shown and offer.state == "offered" and not offer.undoes
            alike = offer.proposals[0].attempt == wanted.proposal.attempt
            if standing and alike and offer.plans[0].steps[0].changes == changes:
                return Candidate(offer.proposals)
        return wanted.advice("Reading the repository, to offer a pull request…")

    async def _look_up(self, incident: str, wanted: Wanted, forge: Forge, lookup: _Lookup) -> None:
        try:
            async with self._slots.setdefault(wanted.patch.source.repository, asyncio.Semaphore(_AT_ONCE)):
                lookup.answer = await self._with_button(wanted, forge)
        except Exception as error:
            first = max(self._monitor.tuning.overridden(_FIRST_RETRY), _SOONEST_RETRY)
            lookup.pause = min(max(2 * lookup.pause, first), _LATEST_RETRY)
            advice = wanted.advice(_in_words(error))
            lookup.answer = Candidate(advice.batch, advice.objection, self._clock.now() + lookup.pause)
        lookup.task = None
        self._look_again(incident)

    async def _with_button(self, wanted: Wanted, forge: Forge) -> Candidate:
        monitor, proposal, source = self._monitor, wanted.proposal, wanted.patch.source
        if (most := self._settings.limits.steps_per_plan) < git_plans.STEPS:
            raise NoPullRequest(f"It takes {git_plans.STEPS} steps, and limits.steps_per_plan is {most}.")
        # The forge comes first: its objections are the commoner, and cost the cluster nothing.
        prepared = await git_plans.prepare(forge, proposal.plan, source)
        if len("\n".join(prepared.edit.diff)) > _LONGEST_DIFF:
            raise NoPullRequest("No pull request, because its diff is too long to show here.")
        state = FreshState(monitor.client, monitor.library, monitor.state)
        plan = await git_plans.judged(state, monitor, proposal.plan, proposal.subject, self._clock.now())
        return Candidate((replace(proposal, plan=replace(plan, steps=prepared.plan.steps)),))


def _in_words(error: Exception) -> str:
    if isinstance(error, NoPullRequest):
        return str(error)
    if isinstance(error, ForgeError):
        return f"No pull request for now, because the repository cannot be read: {str(error).rstrip('.')}."
    log.error("a pull request cannot be prepared", error=type(error).__name__)  # it could quote the file
    return f"No pull request, because preparing it failed ({type(error).__name__})."
