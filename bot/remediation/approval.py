"""Claims an offer for one run, if this person may and nothing stands in the way."""

from datetime import timedelta

from msgspec import Struct

from bot.model import requests
from bot.model.offers import OBSERVING, Offer
from bot.remediation import lifecycle
from bot.remediation.policy import Actor, SlackUser, may_approve
from bot.settings.schema import Settings
from bot.settings.values import is_slack_user
from bot.store import facts, incidents, offers
from bot.store.database import Tx

NOT_AN_APPROVER = "You are not an approver for this, so nothing was changed. The attempt is in the audit log."


class Claim(Struct, frozen=True):
    offer: Offer | None = None  # set when it is now this caller's to run
    reply: str = ""


async def claim(tx: Tx, settings: Settings, offer_id: str, actor: Actor, runner: str) -> Claim:
    offer = await offers.get(tx, offer_id)
    if offer is None:
        return Claim(reply="This button's plan is no longer on record, so nothing ran.")
    if not may_approve(settings, offer, actor):
        return await _deny(tx, offer, actor)
    if offer.state == "refused":
        await lifecycle.audit(tx, offer, "refused", actor=actor.id, reason=offer.remark)
        return Claim(reply=f"Nothing ran: the plan no longer holds. {offer.remark}")
    if obstacle := await _obstacle(tx, settings, offer, actor):
        await lifecycle.audit(tx, offer, "declined", actor=actor.id, reason=obstacle)
        return Claim(reply=f"Nothing ran. {obstacle}")

    # A Slack user and a Kubernetes user may be one person, so the two must be of the same sort.
    seconded = any(is_slack_user(each) == isinstance(actor, SlackUser) for each in offer.approvers)
    if needs_two(settings, offer) and not seconded:
        await lifecycle.approve_first(tx, offer, actor)
        return Claim(
            reply="Your approval is recorded. This fix is high risk, so it takes a second person's too."
        )
    return Claim(await lifecycle.start(tx, offer, actor, runner))


def needs_two(settings: Settings, offer: Offer) -> bool:
    return settings.two_approvers_for_high_risk and offer.risk == "high"


async def _deny(tx: Tx, offer: Offer, actor: Actor) -> Claim:
    if isinstance(actor, SlackUser):
        action = "undo" if offer.undoes else "approve"
        await lifecycle.audit(tx, offer, "denied", actor=actor.id, team=actor.team, action=action)
        return Claim(reply=NOT_AN_APPROVER)
    await lifecycle.audit(tx, offer, "denied", actor=actor.id, action="fix")
    return Claim(
        reply=f"{actor.id} is not in cli_approvers, so nothing ran. The attempt is in the audit log."
    )


async def _obstacle(tx: Tx, settings: Settings, offer: Offer, actor: Actor) -> str | None:
    if offer.state == "advice":
        return offer.remark
    if offer.state != "offered":
        return "This plan has already been approved; the card shows how it went."
    if actor.id in offer.approvers:
        return "You have already approved this; the second approval must be another person's."
    if not settings.enables(offer.fix):
        return f"The fix {offer.fix} is no longer enabled."
    if settings.paused or await facts.get(tx, facts.PAUSED_BY):
        return "Fixes are paused" + (
            " in the settings." if settings.paused else "; /svcat resume lifts that."
        )
    if obstacle := await _other_writer(tx, offer):
        return obstacle
    return None if offer.undoes else await _obstacle_to_fix(tx, settings, offer)


async def _other_writer(tx: Tx, offer: Offer) -> str | None:
    """Only writing is exclusive, and an Undo may cut short the run that it undoes, between two writes."""
    for other in await offers.writing_in(tx, offer.cluster):
        if other.id == offer.undoes:
            if any(record.state == "started" for record in await offers.steps_of(tx, other.id)):
                return "A write of this fix is on its way. Try again in a moment."
        elif shared := offer.targets & other.targets:
            return f"Another fix is at work on {min(shared)}. Try again when it has finished."
    return None


async def _obstacle_to_fix(tx: Tx, settings: Settings, offer: Offer) -> str | None:
    """None of these holds up an Undo."""
    if offer.request and tx.now >= offer.created_at + requests.LIFE:
        return "The request has expired. Ask again if it is still wanted."
    incident = await incidents.get(tx, offer.incident)
    if incident and incident.dismissed_by:
        return "This incident has been dismissed. Reopen it on its card first."
    attempts = {proposal.attempt for proposal in offer.proposals}
    for other in await offers.of_family(tx, offer.incident):
        if attempts & other.futile_attempts:
            return "This fix has been tried on this target, and did not help."
        if attempts & other.open_attempts and not offer.carries(other):
            return "This fix has just run on this target, and the bot is still checking it."
    for other in await offers.active(tx) if offer.in_git else ():
        under_way = not other.undoes and other.state not in OBSERVING
        if under_way and other.is_same_change(offer.cluster, offer.proposals[0]):
            return f"This change already has a pull request. {other.pull.url if other.pull else ''}".strip()
    most = settings.limits.fixes_per_hour
    if await offers.fixes_since(tx, offer.cluster, tx.now - timedelta(hours=1)) >= most:
        return f"This cluster has had its {most} fixes for the hour (limits.fixes_per_hour)."
    return None
