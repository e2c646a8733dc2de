"""Follows an offer from its last write to its verdict. It only reads the cluster, and holds nothing up."""

from datetime import datetime, timedelta
from functools import partial

import structlog
from msgspec.structs import replace

from bot.clock import Clock
from bot.diagnosis.interface import Fix
from bot.diagnosis.monitor import Monitor
from bot.model.findings import Finding
from bot.model.offers import Offer, OfferState, Progress, Proposal, Result
from bot.remediation import lifecycle, verdicts
from bot.remediation.journal import Journal
from bot.remediation.observer import Observer
from bot.remediation.template_patches import patched_templates
from bot.remediation.verdicts import Observation, Times
from bot.store import incidents, offers
from bot.store.database import Tx

log = structlog.get_logger()

_LOOK_EVERY = 0.5
_LOOK_WHILE_HOLDING = timedelta(seconds=5)
_LONGEST_SILENCE = timedelta(minutes=1)  # of a diagnosis that is waiting for answers


class Verification:
    def __init__(self, journal: Journal, monitor: Monitor, clock: Clock) -> None:
        offer = journal.offer
        fix = monitor.library.fixes.get(offer.fix) or Fix(offer.fix, "", ())
        self._journal = journal
        self._monitor = monitor
        self._clock = clock
        self._times = [Times.of(plan, fix, monitor.tuning) for plan in offer.plans]
        self._observers: dict[int, Observer] = {}
        self._seen_at = dict.fromkeys(range(len(offer.plans)), clock.now())
        self._failed = False

    async def begin(self, results: tuple[Result, ...]) -> None:
        await self._journal.advance(
            lambda tx, offer: lifecycle.begin_checking(tx, offer, results, self._begun(results, tx.now))
        )

    async def run(self) -> Offer:
        """Returns when the offer has left its present state: with a verdict, or as holding."""
        journal, state = self._journal, self._journal.offer.state
        records, approved_at = await journal.steps(), journal.offer.approved_at or journal.offer.created_at
        for number, proposal in enumerate(journal.offer.proposals):
            mine = [record for record in records if record.plan == number]
            self._observers[number] = Observer(self._monitor, proposal, mine, approved_at)
        pause = self._monitor.tuning.overridden(_LOOK_WHILE_HOLDING).total_seconds()
        while True:
            # An earlier release stored no progress.
            before = journal.offer.progress or self._begun(journal.offer.results, self._clock.now())
            after = {number: await self._advanced(number, each) for number, each in before.items()}
            if after != journal.offer.progress:
                await journal.advance(partial(_record, progress=after))
            if journal.offer.state != state:
                return journal.offer
            await self._clock.sleep(pause if state == "holding" else _LOOK_EVERY)

    def _begun(self, results: tuple[Result, ...], now: datetime) -> dict[int, Progress]:
        return {n: verdicts.begin(self._times[n], now) for n, result in enumerate(results) if result == "ran"}

    async def _advanced(self, number: int, progress: Progress) -> Progress:
        if not verdicts.is_open(progress):
            return progress
        observer, times, now = self._observers[number], self._times[number], self._clock.now()
        try:
            seen = await observer.look(progress.worked)
            if seen is None and now - self._seen_at[number] < _LONGEST_SILENCE:
                return progress
            if seen is not None:
                self._seen_at[number] = now
            after = verdicts.advance(
                progress, seen or Observation("unknown", "The bot got no answers."), times, now
            )
            if after.result == progress.result or after.result not in ("fixed", "holding"):
                return after
            seen = await observer.look_live(now)
        except Exception as error:
            # A playbook that raises must not keep the check from ever ending.
            if not self._failed:
                log.exception("a fix cannot be checked", offer=self._journal.offer.id)
            self._failed = True
            seen = Observation(
                "unknown", f"The check itself failed ({type(error).__name__}); see the bot's log."
            )
        confirmed = verdicts.advance(progress, seen, times, now)
        if seen.state == "calm" and confirmed.result == progress.result:
            # The cache lags behind. Settling afresh keeps the live reads few.
            return replace(confirmed, calm_since=now)
        return confirmed


async def _record(tx: Tx, offer: Offer, progress: dict[int, Progress]) -> Offer:
    if any(other.targets & offer.targets for other in await offers.writing_in(tx, offer.cluster)):
        return offer  # what is seen now is that other run's doing, most likely this offer's own Undo
    offer = await lifecycle.record_progress(tx, offer, progress)
    if "ran" in offer.results:
        return offer
    verdict: OfferState
    for verdict in ("holding", "ineffective", "unverified"):
        if verdict in offer.results:
            remark = lifecycle.reason_for(offer, offer.results.index(verdict))
            if verdict != "holding":
                return await lifecycle.conclude(tx, offer, verdict, remark)
            return offer if offer.state == "holding" else await lifecycle.hold(tx, offer, remark)
    if remark := await _untreated_cause(tx, offer):
        return await lifecycle.conclude(tx, offer, "cause-remains", remark)
    return await lifecycle.conclude(tx, offer, "fixed")


async def _untreated_cause(tx: Tx, offer: Offer) -> str:
    """What to say of the incident's root, if the fix has only cleared its effects."""
    incident = await incidents.surviving(tx, offer.incident)
    if incident is None or incident.tree.root.severity == "info":
        return ""
    root, gone_since = incident.tree.root, incident.tree.symptom.gone_since
    if any(_treats(proposal, root) for proposal in offer.proposals):
        return ""
    if gone_since is None and incident.state == "open":
        return f"The cause remains: {root.subject} is still at fault, so they can come back."
    runs = [
        each
        for each in await offers.of_family(tx, incident.id)
        if each.approved_at and not each.wrote_nothing
    ]
    treated = any(_treats(proposal, root) for run in runs for proposal in run.proposals)
    if treated or (gone_since and offer.approved_at and gone_since < offer.approved_at):
        return ""
    # Some causes are known only through their effects.
    return f"Nothing was done about their cause in {root.subject}, which may only have gone out of sight with them."


def _treats(proposal: Proposal, root: Finding) -> bool:
    """A rollback is offered for the stuck rollout, and also takes away the crash that is its root."""
    patched = {patch.step.target for patch in patched_templates(proposal.plan) if not patch.containers}
    return proposal.key == root.key or root.subject in patched
