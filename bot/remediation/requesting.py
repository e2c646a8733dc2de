"""Turns what a person asks for into an offer, and ends the requests that nobody approves."""

import secrets
from datetime import timedelta

from bot.clock import Clock
from bot.diagnosis.asked_channels import asked_channel
from bot.diagnosis.fresh import FreshState
from bot.diagnosis.monitor import Monitor
from bot.diagnosis.remedies import NoFix
from bot.diagnosis.requested_plans import plan_afresh
from bot.model.events import Requested
from bot.model.findings import Origin
from bot.model.offers import Offer, Proposal
from bot.model.refs import Ref
from bot.model.requests import LIFE, PREFIX, Request
from bot.remediation import lifecycle
from bot.remediation.batching import Batching
from bot.settings.schema import Settings
from bot.store import requests
from bot.store.database import Tx

_MOST_UNAPPROVED = 10  # by one person in an hour; no storm's summary holds these cards back


async def prepare(
    settings: Settings, monitor: Monitor, clock: Clock, fix_id: str, subject: Ref, request: Request
) -> Proposal:
    """Planned from live reads, guarded and dry-run. Raises `NoFix`."""
    state, fix = FreshState(monitor.client, monitor.library, monitor.state), monitor.library.fixes[fix_id]
    plan = await plan_afresh(state, monitor, fix, subject, request.number, clock.now())
    proposal = Proposal(plan, fix.id, subject, Origin(fix.id, subject), request=request)
    (candidate,) = await Batching(settings, monitor, clock).candidates([proposal], (), (), {})
    if candidate.objection:
        raise NoFix(f"“{plan.title}” is not offered. {candidate.objection}")
    return proposal


async def at_work(tx: Tx, cluster: str, fix: str, subject: Ref, number: int) -> Offer | None:
    """The same request, approved and still without a word on how it went."""
    for offer in await _alike(tx, cluster, fix, subject):
        if offer.state in ("running", "verifying") and offer.request and offer.request.number == number:
            return offer
    return None


async def record(tx: Tx, monitor: Monitor, proposal: Proposal, by: str) -> Requested | Offer:
    """Returns the offer that already waits for the same plan, if one does. Another plan is replaced."""
    await expire(tx)
    alike = await _alike(tx, monitor.name, proposal.plan.fix, proposal.subject)
    waiting = [offer for offer in alike if offer.state == "offered"]
    for offer in waiting:
        if offer.hash == proposal.plan.hash and offer.plans[0].losses == proposal.plan.losses:
            return offer
    lately = await requests.unapproved_after(tx, tx.now - timedelta(hours=1))
    if sum(bool(offer.request and offer.request.by == by) for offer in lately) >= _MOST_UNAPPROVED:
        raise NoFix(f"You have made {_MOST_UNAPPROVED} requests in an hour that nobody approved. Try later.")
    for offer in waiting:
        await lifecycle.close_request(tx, offer, "replaced", by)
    id, labels = f"{PREFIX}{secrets.token_hex(5)}", monitor.labels_of(proposal.subject)
    channel = asked_channel(monitor, proposal.subject.home)
    return await lifecycle.propose_request(tx, id, monitor.name, proposal, labels, channel)


async def expire(tx: Tx) -> None:
    for offer in await requests.waiting_since(tx, tx.now - LIFE):
        await lifecycle.close_request(tx, offer, "expired")


async def _alike(tx: Tx, cluster: str, fix: str, subject: Ref) -> list[Offer]:
    return [each for each in await requests.under_way(tx, cluster) if each.proposals[0].key == (fix, subject)]
