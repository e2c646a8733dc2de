"""Turns an incident's plans into offers: a button only for what is enabled, allowed and dry-run."""

import asyncio
from datetime import datetime, timedelta

import structlog

from bot.cluster.live.client import ApiError
from bot.diagnosis.interface import CONTENT
from bot.diagnosis.monitor import Monitor
from bot.model.diffs import plan_lines
from bot.model.incidents import CauseTree
from bot.model.offers import ACTIVE, UNUSED, Offer, Proposal, batch_hash
from bot.model.words import span
from bot.remediation.executor import rehearse
from bot.remediation.patches import Diverged
from bot.remediation.permissions import chart_values_for
from bot.settings.schema import Settings
from bot.store import incidents, offers, outbox
from bot.store.database import Database, Tx, Unavailable

log = structlog.get_logger()

_RETRY = timedelta(minutes=1)
_SOON = timedelta(seconds=2)
_BATCH_TEXT = 3000  # a card must have room to show every step


class Desk:
    def __init__(self, database: Database, settings: Settings, monitor: Monitor) -> None:
        self._database = database
        self._clock = database.clock
        self._settings = settings
        self._monitor = monitor
        self._proposals: dict[str, list[Proposal]] = {}
        self._first_seen: dict[str, dict[str, datetime]] = {}  # by incident, then by plan hash
        self._due: dict[str, datetime] = {}
        self._wake = asyncio.Event()

    def consider(self, incident: str, tree: CauseTree | None) -> None:
        proposals, now = _proposals_in(tree) if tree else [], self._clock.now()
        before = self._first_seen.get(incident)
        seen = {proposal.plan.hash: (before or {}).get(proposal.plan.hash, now) for proposal in proposals}
        self._proposals[incident], self._first_seen[incident] = proposals, seen
        if before is None or list(before) != list(seen):
            self.look_again(incident)
        elif tree is None and incident not in self._due:
            self._forget(incident)

    def look_again(self, incident: str) -> None:
        self._due[incident] = self._clock.now()
        self._wake.set()

    async def run(self) -> None:
        while True:
            for incident in [id for id, moment in self._due.items() if moment <= self._clock.now()]:
                del self._due[incident]
                try:
                    again = await self._review(incident)
                except Unavailable as error:
                    log.error("cannot record offers yet", reason=str(error))
                    again = self._clock.now() + _SOON
                if again:
                    self._due.setdefault(incident, again)
            await self._clock.wait(self._wake, min(self._due.values(), default=None))

    async def _review(self, incident: str) -> datetime | None:
        """Returns when to look again, if nothing changes before."""
        proposals = self._proposals.get(incident, [])
        async with self._database.read() as tx:
            known = await offers.of_incident(tx, incident)
            futile = {p.plan.hash for p in proposals if await offers.did_not_help(tx, self._monitor.name, p)}
        for inherited in known:
            if inherited.state == "offered" and not inherited.shown and self._rests_on_absence(inherited):
                async with self._database.write() as tx:
                    if (await offers.get(tx, inherited.id) or inherited).state == "offered":
                        await self._withdraw(tx, inherited)
        if any(offer.state in ACTIVE for offer in known):
            return self._clock.now() + _SOON
        standing = [offer for offer in known if offer.shown and offer.state in UNUSED and not offer.undoes]
        wanted, moments = [], []
        for position, batch in enumerate(self._batches(proposals, futile)):
            same = next((o for o in standing if o.hash == batch_hash(batch)), None)
            remark, again = await self._objection(incident, batch, standing, same, futile)
            wanted.append((position, batch, remark))
            moments += [again] if again else []
        if [(o.position, o.hash, o.remark) for o in sorted(standing, key=lambda o: o.position)] != [
            (position, batch_hash(batch), remark) for position, batch, remark in wanted
        ]:
            async with self._database.write() as tx:
                await self._record(tx, incident, wanted)
        if not proposals and incident not in self._due:
            self._forget(incident)
        return min(moments, default=None)

    def _forget(self, incident: str) -> None:
        self._proposals.pop(incident, None)
        self._first_seen.pop(incident, None)

    def _batches(self, proposals: list[Proposal], futile: set[str]) -> list[tuple[Proposal, ...]]:
        limits, batches = self._settings.limits, []
        for fix in dict.fromkeys(proposal.plan.fix for proposal in proposals):
            of_fix = [proposal for proposal in proposals if proposal.plan.fix == fix]
            usable = [
                p for p in of_fix if p.plan.hash not in futile and len(p.plan.steps) <= limits.steps_per_plan
            ]
            batch = usable[: limits.plans_per_approval] or of_fix[:1]
            while len(batch) > 1 and len("\n".join(plan_lines(p.plan for p in batch))) > _BATCH_TEXT:
                batch.pop()
            batches.append(tuple(batch))
        return batches

    async def _objection(
        self,
        incident: str,
        batch: tuple[Proposal, ...],
        standing: list[Offer],
        same: Offer | None,
        futile: set[str],
    ) -> tuple[str, datetime | None]:
        """Why there is no button, if there is none, and when that may change by itself."""
        monitor, now, plan = self._monitor, self._clock.now(), batch[0].plan
        fix, limit = monitor.library.fixes.get(plan.fix), self._settings.limits.steps_per_plan
        if plan.hash in futile:
            return (
                f"It was tried here before, to no effect, so it is not offered again. {plan.if_ineffective}".strip(),
                None,
            )
        if fix is None or not self._settings.enables(plan.fix):
            return (
                f"This fix is off. For a button, add {plan.fix} to the setting `fixes` (the chart's config.fixes).",
                None,
            )
        if len(plan.steps) > limit:
            return f"It takes {len(plan.steps)} steps, and limits.steps_per_plan is {limit}.", None
        if same and same.state == "offered":
            return "", None
        if fix.rests_on_absence:
            proven = {each.hash for offer in standing if offer.state == "offered" for each in offer.plans}
            hold = monitor.tuning.overridden(monitor.library.codes[batch[0].code].hold)
            first_seen = self._first_seen.get(incident, {})
            waits = [first_seen.get(p.plan.hash, now) + hold for p in batch if p.plan.hash not in proven]
            if (ready := max(waits, default=now)) > now:
                return (
                    f"The button comes once the bot has itself seen this for {span(hold)}: a reinstall looks the same.",
                    ready,
                )
        retry = now + max(monitor.tuning.overridden(_RETRY), _SOON)
        for proposal in batch:
            try:
                await rehearse(monitor.client, proposal.plan)
            except (
                ApiError,
                Diverged,
                KeyError,
                TypeError,
            ) as error:  # an aggregated API can answer anything
                if isinstance(error, ApiError) and error.status == 403 and _is_rbac(error):
                    content = any(write.kind == CONTENT for write in fix.writes)
                    values = chart_values_for(proposal.plan, clears_content=content)
                    return (
                        f"The bot lacks the rights for it. To grant them, add to the chart's values: {values}",
                        retry,
                    )
                return f"Its dry run failed: {error}.", retry
        return "", None

    async def _record(
        self, tx: Tx, incident: str, wanted: list[tuple[int, tuple[Proposal, ...], str]]
    ) -> None:
        heir = await incidents.surviving(tx, incident)
        if heir is None or heir.id != incident:
            return
        standing = {
            o.hash: o
            for o in await offers.of_incident(tx, incident)
            if o.shown and o.state in UNUSED and not o.undoes
        }
        for position, batch, remark in wanted:
            same = standing.get(batch_hash(batch))
            if same and (same.state == "advice") == bool(remark):
                await offers.change(tx, standing.pop(same.hash).id, position=position, remark=remark)
                continue
            offer = Offer(
                id=offers.new_id(),
                incident=incident,
                cluster=self._monitor.name,
                fix=batch[0].plan.fix,
                state="advice" if remark else "offered",
                proposals=batch,
                created_at=tx.now,
                position=position,
                remark=remark,
            )
            await offers.add(tx, offer)
        for offer in standing.values():
            await self._withdraw(tx, offer)
        await outbox.touch(tx, incident)

    def _rests_on_absence(self, offer: Offer) -> bool:
        fix = self._monitor.library.fixes.get(offer.fix)
        return bool(fix and fix.rests_on_absence and not offer.undoes)

    async def _withdraw(self, tx: Tx, offer: Offer) -> None:
        """A copy of its button may live on in someone's Slack. That works for as long as its plans hold."""
        if offer.state == "advice":
            await offers.remove(tx, offer.id)
        elif self._rests_on_absence(offer):
            # Off the card, nothing would notice that the absence it rests on has been interrupted.
            remark = "What the bot saw has changed since the card was written."
            await offers.change(tx, offer.id, shown=False, state="refused", remark=remark)
        else:
            await offers.change(tx, offer.id, shown=False)


def _proposals_in(tree: CauseTree) -> list[Proposal]:
    proposals: dict[str, Proposal] = {}
    for symptom in tree.actionable:
        finding = symptom.finding
        others = {s.finding.code for s in tree.symptoms if s.finding.subject == finding.subject} - {
            finding.code
        }
        for plan in finding.plans:
            proposal = Proposal(
                plan, finding.code, finding.subject, symptom.origin, symptom.blind, frozenset(others)
            )
            proposals.setdefault(plan.hash, proposal)
    return list(proposals.values())


def _is_rbac(error: ApiError) -> bool:
    return " cannot " in error.message or "not currently held" in error.message
