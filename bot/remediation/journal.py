"""Records a running offer: in its rows, the audit log and the incident's thread, all in one transaction."""

from collections.abc import Awaitable, Callable
from typing import Any

from msgspec.structs import replace

from bot.model.diffs import step_details
from bot.model.offers import Offer, OfferState
from bot.model.plans import Step
from bot.model.pointers import value_at
from bot.remediation.patches import Json
from bot.remediation.undo import offer_rest_again, offer_undo
from bot.store import facts, offers, outbox
from bot.store.chain import Entry
from bot.store.database import BOT, Database, Deposed, Tx, Unavailable
from bot.store.offers import StepRecord, StepState
from bot.store.outbox import Note

_EVENTS = {"fixed": "verified"}
_CONCLUSIONS = {
    "fixed": "✅ Fixed: the symptom left and stayed away.",
    "ineffective": "⚠️ That did not help.",
    "unverified": "❔ The fix ran, but is unverified.",
    "refused": "Nothing ran: the plan no longer holds.",
    "failed": "⛔ The fix stopped.",
    "interrupted": "⛔ The fix was interrupted. The rest needs a new approval.",
    "undone": "↩️ Undone.",
}
_STEP_MARKS = {"done": "Done:", "not-done": "Not done:", "unknown": "Outcome unknown:"}


class Stopped(Exception):
    """The plan must go no further."""


class Journal:
    def __init__(self, database: Database, offer: Offer) -> None:
        self.offer = offer
        self._database = database

    async def intent(self, record: StepRecord, step: Step) -> None:
        """No audit, no write: a failure here stops the plan."""
        try:
            async with self._database.write() as tx:
                await self._may_go_on(tx)
                await offers.save_step(tx, record)
                await self._audit(tx, "step-started", **_described(step), changes=step_details(step))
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

        async def write(tx: Tx) -> None:
            await offers.save_step(tx, replace(record, state=state, created_uid=uid))
            await self._audit(tx, "step-finished", **_described(step), outcome=state, reason=why)
            detail = f"{step}: {why}" if why else str(step)
            await outbox.note(tx, self.offer.incident, Note(_STEP_MARKS[state], detail=detail))

        await self._persist(write)

    async def verifying(self, results: tuple[str, ...]) -> None:
        async def write(tx: Tx) -> None:
            await offers.change(tx, self.offer.id, state="verifying", results=results)
            head = await self._audit(tx, "verifying")
            note = Note("Checking that it worked.", head=f"#{head.seq} {head.hash}")
            await outbox.note(tx, self.offer.incident, note)
            await outbox.touch(tx, self.offer.incident)

        await self._persist(write)
        self.offer = replace(self.offer, state="verifying", results=results)

    async def conclude(self, state: OfferState, remark: str = "", results: tuple[str, ...] = ()) -> Offer:
        async def write(tx: Tx) -> None:
            offer = self.offer
            await offers.change(tx, offer.id, state=state, remark=remark, results=results, ended_at=tx.now)
            for proposal, result in zip(offer.proposals, results, strict=False):
                if result == "ineffective":
                    await offers.mark_ineffective(tx, offer.cluster, proposal)
            if state == "undone":
                await offers.change(tx, offer.undoes, state="undone")
            elif offer.undoes:
                await offer_rest_again(tx, offer)
            elif state != "refused":
                await offer_undo(tx, offer)
            by_target = {
                plan.target.slashed: result for plan, result in zip(offer.plans, results, strict=False)
            }
            actor = offer.approvers[-1] if state in ("undone", "refused") else BOT
            entry = await self._audit(
                tx, _EVENTS.get(state, state), actor=actor, reason=remark, results=by_target
            )
            note = Note(_CONCLUSIONS[state], detail=remark, head=f"#{entry.seq} {entry.hash}")
            await outbox.note(tx, offer.incident, note)
            await outbox.touch(tx, offer.incident)

        await self._persist(write)
        return replace(self.offer, state=state, remark=remark, results=results)

    async def _persist(self, write: Callable[[Tx], Awaitable[None]]) -> None:
        async def refreshed(tx: Tx) -> None:
            await self._refresh(tx)
            await write(tx)

        await self._database.write_eventually(refreshed)

    async def _refresh(self, tx: Tx) -> None:
        stored = await offers.get(tx, self.offer.id)
        if stored is None or stored.runner != self.offer.runner:
            raise Deposed
        self.offer = replace(self.offer, incident=stored.incident)  # it may have been merged

    async def _may_go_on(self, tx: Tx) -> None:
        await self._refresh(tx)
        if await facts.get(tx, facts.PAUSED_BY):
            raise Stopped("fixes were paused")

    async def _audit(self, tx: Tx, event: str, **detail: Any) -> Entry:
        offer = self.offer
        return await tx.audit(
            event, cluster=offer.cluster, incident=offer.incident, offer=offer.id, fix=offer.fix, **detail
        )


def _described(step: Step) -> dict[str, Any]:
    return {"verb": step.verb, "target": step.target.slashed, "uid": step.uid}
