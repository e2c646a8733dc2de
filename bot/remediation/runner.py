"""Takes an approval through claim, re-check, execution and verification, and picks up after a crash."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

import structlog
from msgspec.structs import replace

from bot.diagnosis.interface import Fix
from bot.diagnosis.monitor import Monitor
from bot.model.offers import Offer, OfferState
from bot.remediation import verification
from bot.remediation.approval import Claim, claim
from bot.remediation.executor import Executor
from bot.remediation.journal import Journal, Stopped
from bot.remediation.recheck import NoLongerHolds, recheck
from bot.settings.schema import Settings
from bot.store import offers
from bot.store.database import Database, Deposed

log = structlog.get_logger()

CLI = "cli"
_LOOK_EVERY = 0.5


class Runner:
    def __init__(
        self, database: Database, settings: Settings, monitors: Mapping[str, Monitor], name: str
    ) -> None:
        self.tasks: dict[str, asyncio.Task[Offer | None]] = {}
        self.on_finished: Callable[[Offer], None] = lambda offer: None
        self._database = database
        self._clock = database.clock
        self._settings = settings
        self._monitors = monitors
        self._name = name
        self._claiming = asyncio.Lock()
        self._writing: set[str] = set()

    async def approve(self, offer_id: str, actor: str) -> Claim:
        async with self._claiming:
            async with self._database.write() as tx:
                claimed = await claim(tx, self._settings, offer_id, actor, self._name)
            if claimed.offer:
                self._start(claimed.offer, self._run)
        return claimed

    async def recover(self) -> None:
        """Adopt the runs that nobody is carrying on."""
        async with self._claiming:
            async with self._database.read() as tx:
                orphans = [
                    offer.id
                    for offer in await offers.find(tx, offers.IS_ACTIVE)
                    if offer.id not in self.tasks
                ]
            for offer_id in orphans:
                async with self._database.write() as tx:
                    found = await offers.find(tx, offers.IS_ACTIVE, offers.has_id(offer_id))
                    if not found or (
                        found[0].runner.startswith(CLI) and (found[0].runner_alive_until or tx.now) > tx.now
                    ):
                        continue
                    await offers.change(tx, offer_id, runner=self._name)
                self._start(replace(found[0], runner=self._name), self._resume)

    async def stop(self, grace: float) -> None:
        """Let writes in flight finish. Whatever is cut short is picked up by the next leader."""
        deadline = asyncio.get_running_loop().time() + grace
        while self._writing and asyncio.get_running_loop().time() < deadline:
            await asyncio.sleep(0.05)
        tasks = list(self.tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _start(self, offer: Offer, work: Callable[[Journal, Monitor], Coroutine[Any, Any, Offer]]) -> None:
        async def supervised() -> Offer | None:
            journal = Journal(self._database, offer)
            try:
                if monitor := self._monitors.get(offer.cluster):
                    ended = await work(journal, monitor)
                else:
                    state: OfferState = "unverified" if offer.state == "verifying" else "interrupted"
                    ended = await journal.conclude(
                        state, f"Cluster {offer.cluster} is no longer in the settings."
                    )
            except Deposed:
                log.warning("another process has taken over a fix", offer=offer.id)
                return None
            except Exception:
                # Left active, it is adopted by `recover`, which looks up what happened.
                log.exception("a fix broke off", offer=offer.id)
                return None
            finally:
                self._writing.discard(offer.id)
                del self.tasks[offer.id]
            self.on_finished(ended)
            return ended

        self.tasks[offer.id] = asyncio.create_task(supervised())

    async def _run(self, journal: Journal, monitor: Monitor) -> Offer:
        offer = journal.offer
        self._writing.add(offer.id)
        try:
            standing = await recheck(monitor, offer, self._settings.limits.steps_per_plan, self._clock.now())
        except NoLongerHolds as error:
            return await journal.conclude("refused", str(error))
        executor = Executor(monitor.client, journal, self._clock)
        results = ["skipped"] * len(offer.proposals)
        for number in standing:
            try:
                await executor.run(number, offer.plans[number])
            except Stopped as error:
                reason = str(error)
                return await journal.conclude("failed", f"{reason[:1].upper()}{reason[1:]}.", tuple(results))
            results[number] = "ran"
        return await self._after_steps(journal, monitor, tuple(results))

    async def _resume(self, journal: Journal, monitor: Monitor) -> Offer:
        offer = journal.offer
        if offer.state == "verifying":
            return await self._verify(journal, monitor)
        async with self._database.read() as tx:
            records = await offers.steps_of(tx, offer.id)
        executor, done = Executor(monitor.client, journal, self._clock), 0
        for record in records:
            step, state = offer.plans[record.plan].steps[record.step], record.state
            if state == "started":
                state = await executor.look_up(record, step, "the bot was interrupted")
            done += state == "done"
        total = sum(len(plan.steps) for plan in offer.plans)
        if done < total:
            return await journal.conclude(
                "interrupted", f"The bot stopped with {done} of {total} steps done."
            )
        return await self._after_steps(journal, monitor, ("ran",) * len(offer.proposals))

    async def _after_steps(self, journal: Journal, monitor: Monitor, results: tuple[str, ...]) -> Offer:
        if journal.offer.undoes:
            return await journal.conclude("undone", results=results)
        await journal.verifying(results)
        self._writing.discard(journal.offer.id)
        return await self._verify(journal, monitor)

    async def _verify(self, journal: Journal, monitor: Monitor) -> Offer:
        offer = journal.offer
        async with self._database.read() as tx:
            records = await offers.steps_of(tx, offer.id)
        generations = {r.plan: r.saved["generation"] for r in records if r.saved and "generation" in r.saved}
        ran = [number for number, result in enumerate(offer.results) if result == "ran"]
        verdicts = await asyncio.gather(
            *(self._verdict(monitor, offer, n, generations.get(n, 0)) for n in ran)
        )
        by_plan = dict(zip(ran, verdicts, strict=True))
        results = tuple(by_plan[n][0] if n in by_plan else "skipped" for n in range(len(offer.proposals)))
        for state in ("ineffective", "unverified"):
            for number, (result, why) in by_plan.items():
                if result == state:
                    which = f"{offer.plans[number].target}: " if len(ran) > 1 else ""
                    return await journal.conclude(result, which + why, results)
        return await journal.conclude("fixed", results=results)

    async def _verdict(
        self, monitor: Monitor, offer: Offer, number: int, generation: int
    ) -> tuple[verification.Result, str]:
        proposal, now = offer.proposals[number], self._clock.now
        fix = monitor.library.fixes.get(offer.fix) or Fix(offer.fix, "", ())
        verdict = verification.Verdict(proposal.plan, fix, monitor.tuning, now())
        while True:
            seen = verification.observe(monitor, proposal, offer.approved_at or now(), generation)
            outcome = verdict.observe(seen, now()) if seen else None
            if outcome and outcome[0] == "fixed":
                seen = await verification.confirm(monitor, proposal, now())
                outcome = outcome if seen.state == "absent" else verdict.contradict(seen)
            if outcome:
                return outcome
            await self._clock.sleep(_LOOK_EVERY)
