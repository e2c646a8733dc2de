"""Sorts one fix's plans into those that get a button, as one batch, and those that are only advice."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from bot.clock import Clock
from bot.cluster.live.client import ApiError
from bot.diagnosis.interface import CONTENT, Fix
from bot.diagnosis.monitor import Monitor
from bot.model.diffs import plan_lines
from bot.model.offers import Offer, Proposal, batch_hash
from bot.model.plans import Plan
from bot.model.words import span
from bot.remediation.executor import rehearse
from bot.remediation.patches import Diverged
from bot.remediation.permissions import chart_values_for
from bot.settings.schema import Settings

_RETRY = timedelta(minutes=1)
_SOONEST_RETRY = timedelta(seconds=2)
_BATCH_TEXT = 3000  # a card must have room to show every step
_MOST_FAILURES = 20  # dry runs at one review; when all fail for one reason, more would only load the server

Batch = tuple[Proposal, ...]


class Candidate(Struct, frozen=True):
    batch: Batch
    objection: str = ""  # why it has no button
    look_again: datetime | None = None  # when that may change by itself


class Batching:
    def __init__(self, settings: Settings, monitor: Monitor, clock: Clock) -> None:
        self._settings = settings
        self._monitor = monitor
        self._clock = clock

    async def candidates(
        self,
        proposals: Sequence[Proposal],
        standing: Sequence[Offer],
        futile: Collection[tuple[str, str]],
        first_seen: Mapping[str, datetime],
    ) -> list[Candidate]:
        """`proposals` are of one fix. `first_seen` is by plan hash."""
        first, most = proposals[0], self._settings.limits.steps_per_plan
        fix = self._monitor.library.fixes.get(first.plan.fix)
        usable = [p for p in proposals if p.attempt not in futile and len(p.plan.steps) <= most]
        if not usable and first.attempt in futile:
            return [Candidate((first,), tried_in_vain(first.plan))]
        if fix is None or not self._settings.enables(fix.id):
            return [Candidate(self._cut(usable or [first]), switched_off(first.plan.fix))]
        if not usable:
            return [
                Candidate(
                    (first,), f"It takes {len(first.plan.steps)} steps, and limits.steps_per_plan is {most}."
                )
            ]

        offered = [offer for offer in standing if offer.state == "offered"]
        proven = {plan.hash for offer in offered for plan in offer.plans}
        batch = self._cut(usable)
        if any(offer.hash == batch_hash(batch) for offer in offered):
            return [Candidate(batch)]
        if fix.rests_on_absence:
            now = self._clock.now()
            hold = self._monitor.tuning.overridden(self._monitor.library.codes[first.code].hold)
            ready = {
                p.plan.hash: first_seen.get(p.plan.hash, now) + hold
                for p in usable
                if p.plan.hash not in proven
            }
            if (last := max(ready.get(p.plan.hash, now) for p in batch)) > now:
                why = f"The button comes once the bot has itself seen this for {span(hold)}: a reinstall looks the same."
                return [Candidate(batch, why, last)]
            usable = [p for p in usable if ready.get(p.plan.hash, now) <= now]
        return await self._rehearsed(fix, usable, proven)

    async def _rehearsed(self, fix: Fix, proposals: Sequence[Proposal], proven: set[str]) -> list[Candidate]:
        """A plan whose dry run fails stands aside, so that the others keep their button."""
        passed: list[Proposal] = []
        failed: list[tuple[Proposal, str]] = []
        for proposal in proposals:
            if len(passed) == self._settings.limits.plans_per_approval or len(failed) == _MOST_FAILURES:
                break
            if why := "" if proposal.plan.hash in proven else await self._dry_run_failure(fix, proposal.plan):
                failed.append((proposal, why))
            else:
                passed.append(proposal)
        candidates = [Candidate(self._cut(passed))] if passed else []
        if failed:
            retry = self._clock.now() + max(self._monitor.tuning.overridden(_RETRY), _SOONEST_RETRY)
            candidates.append(Candidate(self._cut([proposal for proposal, _ in failed]), failed[0][1], retry))
        return candidates

    async def _dry_run_failure(self, fix: Fix, plan: Plan) -> str:
        try:
            await rehearse(self._monitor.client, plan)
        except (ApiError, Diverged, KeyError, TypeError) as error:  # an aggregated API can answer anything
            if isinstance(error, ApiError) and error.status == 403 and _is_rbac(error):
                values = chart_values_for(plan, clears_content=any(w.kind == CONTENT for w in fix.writes))
                return f"The bot lacks the rights for it. To grant them, add to the chart's values: {values}"
            return f"Its dry run failed: {error}."
        return ""

    def _cut(self, proposals: Sequence[Proposal]) -> Batch:
        batch = list(proposals[: self._settings.limits.plans_per_approval])
        while len(batch) > 1 and len("\n".join(plan_lines(p.plan for p in batch))) > _BATCH_TEXT:
            batch.pop()
        return tuple(batch)


def tried_in_vain(plan: Plan) -> str:
    tried = "It was tried in this incident, to no effect, so it is not offered again."
    return f"{tried} {plan.if_ineffective}".strip()


def switched_off(fix: str) -> str:
    return f"This fix is off. For a button, add {fix} to the setting `fixes` (the chart's config.fixes)."


def _is_rbac(error: ApiError) -> bool:
    return " cannot " in error.message or "not currently held" in error.message
