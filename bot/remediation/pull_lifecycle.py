"""The part of an offer's life between its pull request's opening and the change's arrival in the cluster."""

from bot.model.events import OffersChanged
from bot.model.offers import Offer
from bot.model.pulls import Pull
from bot.remediation import lifecycle
from bot.store import offers
from bot.store.database import Tx
from bot.store.offers import StepRecord


async def opened(tx: Tx, offer: Offer, pull: Pull) -> Offer:
    waiting = await lifecycle.await_pull(tx, offer, "pull-open", pull)
    await lifecycle.offer_undo(tx, waiting)
    return waiting


async def left_review(tx: Tx, offer: Offer, pull: Pull) -> Offer:
    if undo := await offers.undo_of(tx, offer):
        why = f"It has been merged. {pull.how_to_revert}" if pull.state == "merged" else "It is closed."
        await lifecycle.withdraw(tx, undo, void=True, why=why)
    return await lifecycle.await_pull(
        tx, offer, "pull-merged" if pull.state == "merged" else "pull-closed", pull
    )


async def remark(tx: Tx, offer: Offer, words: str) -> Offer:
    await tx.emit(OffersChanged(cluster=offer.cluster, incident=offer.incident))
    return await lifecycle.annotate(tx, offer, words)


async def arrived(tx: Tx, offer: Offer, record: StepRecord) -> Offer:
    await offers.save_step(tx, record)
    return await lifecycle.annotate(tx, offer, "")
