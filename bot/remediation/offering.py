"""Keeps each incident's offers in step with its plans."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import structlog
from msgspec.structs import replace

from bot.diagnosis.monitor import Monitor
from bot.fair_queue import Share, Urgency
from bot.model.events import OffersChanged
from bot.model.incidents import CauseTree
from bot.model.objects.meta import earliest
from bot.model.offers import UNUSED, Offer, Proposal, batch_hash
from bot.remediation import lifecycle
from bot.remediation.batching import Batching, Candidate
from bot.remediation.git_offering import GitOffering, Wanted, wanted_in
from bot.remediation.review_schedule import ReviewSchedule
from bot.settings.schema import Settings
from bot.store import incidents, offers
from bot.store.database import Database, Deposed, Tx, Unavailable
from bot.supervision import note_failure

log = structlog.get_logger()

_SOON = timedelta(seconds=2)
_AFTER_FAILURE = timedelta(seconds=30)


class Offering:
    def __init__(self, database: Database, settings: Settings, monitor: Monitor) -> None:
        self._database = database
        self._clock = database.clock
        self._batching = Batching(settings, monitor, database.clock)
        self._monitor = monitor
        self._proposals: dict[str, list[Proposal]] = {}
        self._git = GitOffering(settings, monitor, database.clock, self.look_again)
        self._under_git: dict[str, tuple[CauseTree, list[object]]] = {}  # with the keys of what it wants
        self._first_seen: dict[str, dict[str, datetime]] = {}  # by incident, then by plan hash
        self._schedule = ReviewSchedule(database.clock, self._try_to_review)

    def consider(self, incident: str, tree: CauseTree | None) -> None:
        proposals, now = _proposals_in(tree, self._monitor) if tree else [], self._clock.now()
        before = self._first_seen.get(incident)
        seen = {proposal.plan.hash: (before or {}).get(proposal.plan.hash, now) for proposal in proposals}
        self._proposals[incident], self._first_seen[incident] = proposals, seen
        if tree:
            fix = proposals[0].plan.fix if proposals else ""
            self._schedule.place(incident, Share(Urgency[tree.severity.upper()], fix, tree.root.subject.home))
        keys: list[object] = [each.key for each in wanted_in(tree, self._monitor)] if tree else []
        same_in_git = keys == self._under_git.pop(incident, (None, []))[1]
        if tree and keys:
            self._under_git[incident] = tree, keys
        if before is None or list(before) != list(seen) or not same_in_git:
            self.look_again(incident)
        elif tree is None and not self._schedule.is_owed(incident):
            self._forget(incident)

    def look_again(self, incident: str) -> None:
        self._schedule.look_again(incident)

    async def run(self) -> None:
        try:
            await self._schedule.run()
        finally:
            self._git.stop()

    async def _try_to_review(self, incident: str) -> datetime | None:
        try:
            return await self._review(incident)
        except Unavailable as error:
            log.error("cannot record offers yet", reason=str(error))
            return self._clock.now() + _SOON
        except Deposed:
            raise
        except Exception:
            note_failure(f"offering fixes in {self._monitor.name}", incident=incident)
            return self._clock.now() + _AFTER_FAILURE

    async def _review(self, incident: str) -> datetime | None:
        """Returns when to look again, if nothing changes before."""
        # Read afresh, since a source can change while the incident does not.
        tree, _ = self._under_git.get(incident, (None, []))
        for_git = wanted_in(tree, self._monitor) if tree else []
        async with self._database.read() as tx:
            heir = await incidents.surviving(tx, incident)
            known = await offers.of_family(tx, incident)
            proposals = self._proposals.get(incident, [])
            fixes = {each.plan.fix for each in (*proposals, *(w.proposal for w in for_git))}
            tried = await offers.ineffective_attempts(tx, self._monitor.name, fixes) if fixes else {}
            proposals = [_with_history(each, tried) for each in proposals]
            for_git = [Wanted(_with_history(w.proposal, tried), w.patch) for w in for_git]
            waiting = await offers.awaiting_pull(tx) if for_git else []
        if heir and heir.id != incident:
            self.look_again(heir.id)  # a run of the folded incident may have ended
        await self._void_inherited(known)
        if any(offer.state == "running" for offer in known):
            return self._clock.now() + _SOON

        wanted = await self._candidates(incident, proposals, known)
        wanted += self._git.candidates(incident, for_git, known, waiting)
        if not _is_shown(wanted, known):
            async with self._database.write() as tx:
                await self._record(tx, incident, wanted)
        if not proposals and not tree and not self._schedule.is_owed(incident):
            self._forget(incident)
        return earliest(each.look_again for each in wanted)

    async def _candidates(
        self, incident: str, proposals: list[Proposal], known: list[Offer]
    ) -> list[Candidate]:
        """What should stand on offer, fix by fix. What has just run is left out until its verdict."""
        being_checked = {attempt for offer in known for attempt in offer.open_attempts}
        futile = {attempt for offer in known for attempt in offer.futile_attempts}
        by_fix: dict[str, list[Proposal]] = {proposal.plan.fix: [] for proposal in proposals}
        for proposal in proposals:
            if proposal.attempt not in being_checked:
                by_fix[proposal.plan.fix].append(proposal)

        standing, first_seen = _standing(known), self._first_seen.get(incident, {})
        candidates: list[Candidate] = []
        for of_one_fix in filter(None, by_fix.values()):
            candidates += await self._batching.candidates(of_one_fix, standing, futile, first_seen)
        return candidates

    def _forget(self, incident: str) -> None:
        self._proposals.pop(incident, None)
        self._first_seen.pop(incident, None)
        self._schedule.forget(incident)
        self._under_git.pop(incident, None)
        self._git.forget(incident)

    async def _void_inherited(self, known: list[Offer]) -> None:
        """A merge takes the folded incident's offers off their card."""
        for offer in known:
            if offer.state == "offered" and not offer.shown and self._rests_on_absence(offer):
                async with self._database.write() as tx:
                    if (stored := await offers.get(tx, offer.id)) and stored.state == "offered":
                        await lifecycle.withdraw(tx, stored, void=True)

    async def _record(self, tx: Tx, incident: str, wanted: list[Candidate]) -> None:
        heir = await incidents.surviving(tx, incident)
        if heir is None or heir.id != incident:
            return
        standing = {offer.hash: offer for offer in _standing(await offers.of_incident(tx, incident))}
        for position, each in enumerate(wanted):
            same = standing.get(batch_hash(each.batch))
            if same and (same.state == "advice") == bool(each.objection):
                await lifecycle.rearrange(tx, standing.pop(same.hash), position, each.objection)
            else:
                await lifecycle.propose(
                    tx, incident, self._monitor.name, each.batch, position, each.objection
                )
        for offer in standing.values():
            # Off the card, nothing would notice that the absence it rests on has been interrupted.
            await lifecycle.withdraw(tx, offer, void=self._rests_on_absence(offer))
        await tx.emit(OffersChanged(cluster=self._monitor.name, incident=incident))

    def _rests_on_absence(self, offer: Offer) -> bool:
        fix = self._monitor.library.fixes.get(offer.fix)
        return bool(fix and fix.rests_on_absence and not offer.undoes)


def _with_history(proposal: Proposal, tried: Mapping[tuple[str, str], datetime]) -> Proposal:
    if (moment := tried.get((proposal.plan.fix, proposal.target_id))) is None:
        return proposal
    note = f"This fix was tried here on {moment:%Y-%m-%d at %H:%M} UTC, and did not help."
    return replace(proposal, plan=replace(proposal.plan, notes=(note, *proposal.plan.notes)))


def _standing(known: list[Offer]) -> list[Offer]:
    return [offer for offer in known if offer.shown and offer.state in UNUSED and not offer.undoes]


def _is_shown(wanted: list[Candidate], known: list[Offer]) -> bool:
    standing = sorted(_standing(known), key=lambda offer: offer.position)
    shown = [(offer.hash, offer.remark) for offer in standing]
    return shown == [(batch_hash(each.batch), each.objection) for each in wanted]


def _proposals_in(tree: CauseTree, monitor: Monitor) -> list[Proposal]:
    proposals: dict[str, Proposal] = {}
    for symptom in tree.actionable:
        finding = symptom.finding
        others = {each.code for each in monitor.findings_on(finding.subject)} - {finding.code}
        for plan in finding.plans:
            proposal = Proposal(
                plan, finding.code, finding.subject, symptom.origin, symptom.blind, frozenset(others)
            )
            proposals.setdefault(plan.hash, proposal)
    return list(proposals.values())
