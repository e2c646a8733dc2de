"""One process's record of the offer that it carries on. Each entry first checks that the offer is still its own."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec.structs import replace

from bot.model.diffs import step_details
from bot.model.events import StepFinished
from bot.model.offers import Offer, OfferState, Result
from bot.model.plans import Step
from bot.model.pointers import value_at
from bot.remediation import lifecycle
from bot.remediation.patches import Json
from bot.store import facts, offers
from bot.store.database import Database, Deposed, Tx, Unavailable
from bot.store.offers import StepRecord, StepState

R = TypeVar("R")


class Overtaken(Exception):
    """An Undo or a later fix has ended the offer, so there is nothing left to do for it."""


class Stopped(Exception):
    """The plan must go no further."""


class Journal:
    def __init__(self, database: Database, offer: Offer) -> None:
        self.offer = offer
        self._database = database

    async def intent(self, record: StepRecord, step: Step, **detail: str) -> None:
        """No audit, no write: a failure here stops the plan."""
        try:
            async with self._database.write() as tx:
                offer = await self._may_go_on(tx)
                await offers.save_step(tx, record)
                about = {"verb": step.verb, "target": step.target.slashed, "uid": step.uid, **detail}
                if step.git:
                    about |= {"repository": step.git.repository, "file": step.git.file}
                await lifecycle.audit(tx, offer, "step-started", **about, changes=step_details(step))
        except Unavailable as error:
            raise Stopped(f"the audit log cannot be written ({error})") from error

    async def confirm(self) -> None:
        """Before a write is tried again: this process may have been paused or replaced meanwhile."""
        try:
            async with self._database.write() as tx:
                await self._may_go_on(tx)
        except Unavailable as error:
            raise Stopped(f"the database cannot be reached ({error})") from error

    async def outcome(
        self, record: StepRecord, step: Step, state: StepState, result: Json, why: str = ""
    ) -> None:
        if state == "done" and step.verb == "patch" and record.saved:
            # As the server stored them, defaults and all: Undo refuses if they differ later.
            after = [value_at(result, change.path) for change in step.changes]
            generation = result.get("metadata", {}).get("generation", 0)
            record = replace(record, saved={**record.saved, "after": after, "generation": generation})
        uid = result.get("metadata", {}).get("uid", "") if step.verb == "create" else ""

        async def write(tx: Tx, offer: Offer) -> Offer:
            await offers.save_step(tx, replace(record, state=state, created_uid=uid))
            await tx.emit(
                StepFinished(
                    **lifecycle.about(offer),
                    step=str(step),
                    verb=step.verb,
                    target=step.target,
                    uid=step.uid,
                    outcome=state,
                    reason=why,
                )
            )
            await lifecycle.offer_undo(tx, offer)
            return offer

        await self.advance(write)

    async def conclude(
        self, state: OfferState, remark: str = "", results: tuple[Result, ...] | None = None
    ) -> Offer:
        return await self.advance(lambda tx, offer: lifecycle.conclude(tx, offer, state, remark, results))

    async def advance(self, change: Callable[[Tx, Offer], Awaitable[Offer]]) -> Offer:
        """For what has already happened: it is recorded however long the database is away."""

        async def write(tx: Tx) -> Offer:
            return await change(tx, await self._stored(tx))

        self.offer = await self._database.write_eventually(write)
        return self.offer

    async def check(self) -> None:
        """Raises if the offer is no longer this process's to follow."""
        await self.read(self._stored)

    async def read(self, reader: Callable[[Tx], Awaitable[R]]) -> R:
        return await self._database.read_eventually(reader)

    async def steps(self) -> list[StepRecord]:
        async with self._database.read() as tx:
            return await offers.steps_of(tx, self.offer.id)

    async def _stored(self, tx: Tx) -> Offer:
        stored = await offers.get(tx, self.offer.id)
        if stored is not None and stored.runner != self.offer.runner:
            raise Deposed
        if stored is None or stored.state != self.offer.state:
            raise Overtaken
        return stored

    async def _may_go_on(self, tx: Tx) -> Offer:
        offer = await self._stored(tx)
        if await facts.get(tx, facts.PAUSED_BY):
            raise Stopped("fixes were paused")
        return offer
