"""Takes an approval through claim, re-check, execution and verification, and picks up after a crash."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping
from datetime import datetime

import structlog

from bot.diagnosis.monitor import Monitor
from bot.model.offers import ACTIVE, AWAITING_PULL, OBSERVING, Offer, OfferState, Result
from bot.model.words import listing
from bot.remediation import lifecycle
from bot.remediation.approval import Claim, claim
from bot.remediation.executor import Executor
from bot.remediation.git_executor import GitExecutor
from bot.remediation.journal import Journal, Overtaken, Stopped
from bot.remediation.policy import Actor
from bot.remediation.pull_following import PullFollowing
from bot.remediation.recheck import NoLongerHolds, recheck
from bot.remediation.replacements import STEADY_TIME
from bot.remediation.temporary_patches import merged_pulls
from bot.remediation.verification import Verification
from bot.settings.schema import Settings
from bot.store import offers
from bot.store.database import Database, Deposed

log = structlog.get_logger()

CLI = "cli"
Writes = Callable[[Journal, Monitor], Awaitable[None]]


class Runner:
    def __init__(
        self, database: Database, settings: Settings, monitors: Mapping[str, Monitor], name: str
    ) -> None:
        self.tasks: dict[str, asyncio.Task[Offer | None]] = {}
        self.on_change: Callable[[Offer], None] = lambda offer: None
        self._database = database
        self._clock = database.clock
        self._settings = settings
        self._monitors = monitors
        self._name = name
        # Nobody waits in a terminal for hours: once a fix holds, the service takes over the watch.
        self._followed = ("verifying",) if name.startswith(CLI) else (*AWAITING_PULL, *OBSERVING)
        self._claiming = asyncio.Lock()
        self._writing: set[str] = set()

    async def approve(self, offer_id: str, actor: Actor) -> Claim:
        async with self._claiming:
            async with self._database.write() as tx:
                claimed = await claim(tx, self._settings, offer_id, actor, self._name)
            if claimed.offer:
                self._start(claimed.offer, self._write)
                self.on_change(claimed.offer)
        return claimed

    async def recover(self) -> None:
        """Adopt the runs that nobody is carrying on."""
        async with self._claiming:
            async with self._database.read() as tx:
                active = await offers.active(tx)
            for offer_id in [offer.id for offer in active if offer.id not in self.tasks]:
                async with self._database.write() as tx:
                    found = await offers.get(tx, offer_id)
                    if found is None or found.state not in ACTIVE or _runs_in_a_terminal(found, tx.now):
                        continue
                    adopted = await lifecycle.assign(tx, found, self._name)
                    await lifecycle.offer_undo(tx, adopted)  # the first release offered it only at the end
                self._start(adopted, self._look_up_writes)

    async def stop(self, grace: float) -> None:
        """Let writes in flight finish. Whatever is cut short is picked up by the next leader."""
        deadline = asyncio.get_running_loop().time() + grace
        while self._writing and asyncio.get_running_loop().time() < deadline:
            await asyncio.sleep(0.05)
        tasks = list(self.tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _start(self, offer: Offer, writes: Writes) -> None:
        self.tasks[offer.id] = asyncio.create_task(self._supervised(Journal(self._database, offer), writes))

    async def _supervised(self, journal: Journal, writes: Writes) -> Offer | None:
        offer = journal.offer
        try:
            await self._carry_on(journal, writes)
        except Overtaken:
            return None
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
        self.on_change(journal.offer)
        return journal.offer

    async def _carry_on(self, journal: Journal, writes: Writes) -> None:
        offer = journal.offer
        monitor = self._monitors.get(offer.cluster)
        if monitor is None:
            state: OfferState = "interrupted" if offer.state == "running" else "unverified"
            await journal.conclude(state, f"Cluster {offer.cluster} is no longer in the settings.")
            return
        if offer.state == "running":
            self._writing.add(offer.id)
            if offer.in_git:
                await GitExecutor(self._settings, monitor, journal, self._clock).run()
            else:
                await writes(journal, monitor)
            self._writing.discard(offer.id)
        while journal.offer.state in self._followed:
            if journal.offer.state in AWAITING_PULL:
                await PullFollowing(self._settings, monitor, journal, self._clock).run()
            else:
                await Verification(journal, monitor, self._clock).run()

    async def _write(self, journal: Journal, monitor: Monitor) -> None:
        offer = journal.offer
        try:
            standing = await recheck(monitor, offer, self._settings.limits.steps_per_plan, self._clock.now())
        except NoLongerHolds as error:
            await journal.conclude("refused", str(error))
            return
        merged = await merged_pulls(self._settings, journal)
        if not (standing := [number for number in standing if number not in merged]):
            how = next(iter(merged.values())).how_to_revert
            await journal.conclude("refused", f"The change has been merged. {how}")
            return
        executor = Executor(monitor.client, journal, self._clock, monitor.tuning.overridden(STEADY_TIME))
        try:
            for number in standing:
                await executor.run(number, offer.plans[number])
        except Stopped as error:
            reason = str(error)
            await journal.conclude("failed", f"{reason[:1].upper()}{reason[1:]}.")
            return
        await self._after_writes(journal, monitor, standing)

    async def _look_up_writes(self, journal: Journal, monitor: Monitor) -> None:
        offer = journal.offer
        executor, done = Executor(monitor.client, journal, self._clock), 0
        for record in await journal.steps():
            step, state = offer.plans[record.plan].steps[record.step], record.state
            if state == "started":
                state = await executor.look_up(record, step, "the bot was interrupted")
            done += state == "done"
        total = sum(len(plan.steps) for plan in offer.plans)
        if done < total:
            await journal.conclude("interrupted", f"The bot stopped with {done} of {total} steps done.")
        else:
            await self._after_writes(journal, monitor, range(len(offer.proposals)))

    async def _after_writes(self, journal: Journal, monitor: Monitor, ran: Collection[int]) -> None:
        offer = journal.offer
        results: tuple[Result, ...] = tuple("ran" if n in ran else "skipped" for n in range(len(offer.plans)))
        if offer.undoes:
            notes = dict.fromkeys(note for number in ran for note in offer.plans[number].notes)
            if left := [str(plan.target) for n, plan in enumerate(offer.plans) if n not in ran]:
                notes[f"Left alone, as gone or changed since the fix: {listing(left)}."] = None
            await journal.conclude("undone", " ".join(notes), results)
        else:
            await Verification(journal, monitor, self._clock).begin(results)


def _runs_in_a_terminal(offer: Offer, now: datetime) -> bool:
    return offer.runner.startswith(CLI) and (offer.runner_alive_until or now) > now
