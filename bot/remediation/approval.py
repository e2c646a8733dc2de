"""Claims an offer for one run. Whether the person may approve at all has been settled before."""

from dataclasses import dataclass
from datetime import timedelta

from msgspec.structs import replace
from sqlalchemy import func, select

from bot.model.diffs import plan_lines
from bot.model.offers import Offer
from bot.settings.schema import Settings
from bot.settings.values import is_slack_user
from bot.store import facts, incidents, offers, outbox, tables
from bot.store.database import Tx
from bot.store.outbox import Note

CLI_HEARTBEAT = timedelta(seconds=30)


@dataclass(frozen=True)
class Claim:
    offer: Offer | None = None  # set when it is now this caller's to run
    reply: str = ""


async def claim(tx: Tx, settings: Settings, offer_id: str, actor: str, runner: str) -> Claim:
    offer = await offers.get(tx, offer_id)
    if offer is None:
        return Claim(reply="This button's plan is no longer on record, so nothing ran.")
    about = {
        "cluster": offer.cluster,
        "incident": offer.incident,
        "actor": actor,
        "offer": offer.id,
        "fix": offer.fix,
    }
    if offer.state == "refused":
        await tx.audit("refused", **about, reason=offer.remark)
        return Claim(reply=f"Nothing ran: the plan no longer holds. {offer.remark}")
    if obstacle := await _obstacle(tx, settings, offer, actor):
        await tx.audit("declined", **about, reason=obstacle)
        return Claim(reply=f"Nothing ran. {obstacle}")

    approvers = (*offer.approvers, actor)
    await outbox.touch(tx, offer.incident)
    # A Slack user and a Kubernetes user may be one person, so the two must be of the same sort.
    if (
        needs_two(settings, offer)
        and sum(is_slack_user(each) == is_slack_user(actor) for each in approvers) < 2
    ):
        await offers.change(tx, offer.id, approvers=approvers)
        await tx.audit("first-approval", **about, plan=offer.hash)
        await outbox.note(tx, offer.incident, Note("{0} approved. It takes one more person.", (actor,)))
        return Claim(
            reply="Your approval is recorded. This fix is high risk, so it takes a second person's too."
        )

    claimed = {
        "state": "running",
        "approvers": approvers,
        "approved_at": tx.now,
        "runner": runner,
        "shown": False,
    }
    await offers.change(tx, offer.id, **claimed, runner_alive_until=tx.now + CLI_HEARTBEAT)
    await tx.audit(
        "approved",
        **about,
        plan=offer.hash,
        title=offer.title,
        approvers=approvers,
        undoes=offer.undoes or None,
        steps=plan_lines(offer.plans),
    )
    await outbox.note(tx, offer.incident, Note("{0} approved:", (actor,), detail=offer.title))
    return Claim(replace(offer, **claimed))


def needs_two(settings: Settings, offer: Offer) -> bool:
    return settings.two_approvers_for_high_risk and offer.risk == "high"


async def _obstacle(tx: Tx, settings: Settings, offer: Offer, actor: str) -> str | None:
    if offer.state == "advice":
        return offer.remark
    if offer.state != "offered":
        return "This plan has already been approved; the card shows how it went."
    if actor in offer.approvers:
        return "You have already approved this; the second approval must be another person's."
    if not settings.enables(offer.fix):
        return f"The fix {offer.fix} is no longer enabled."
    if settings.paused or await facts.get(tx, facts.PAUSED_BY):
        return "Fixes are paused" + (
            " in the settings." if settings.paused else "; /svcat resume lifts that."
        )
    if not offer.undoes:
        incident = await incidents.get(tx, offer.incident)
        if incident and incident.dismissed_by:
            return "This incident has been dismissed. Reopen it on its card first."
        if any([await offers.did_not_help(tx, offer.cluster, proposal) for proposal in offer.proposals]):
            return "This fix has been tried on this target, and did not help."

    column = tables.offers.c
    for other in await offers.find(tx, offers.IS_ACTIVE, column.cluster == offer.cluster):
        if shared := offer.targets & other.targets:
            return f"Another fix is at work on {min(shared)}. Try again when it has finished."
    recent = select(func.count()).where(
        column.cluster == offer.cluster,
        column.approved_at > tx.now - timedelta(hours=1),
        column.state != "refused",
        column.undoes == "",
    )
    if not offer.undoes and (await tx.scalar(recent) or 0) >= settings.limits.fixes_per_hour:
        return f"This cluster has had its {settings.limits.fixes_per_hour} fixes for the hour (limits.fixes_per_hour)."
    return None
