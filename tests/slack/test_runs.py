"""What the leader makes of fixes that end, or turn out wrong, while it is not looking."""

import asyncio

from bot.incidents.transitions import TransitionWriter
from bot.model.findings import Origin
from bot.model.offers import Offer, Proposal
from bot.model.plans import Plan, Step
from bot.store import offers
from tests.support.channel import incident_of, text_of
from tests.support.scripted import FAULT


async def record_run(leader, card, state):
    ref = FAULT.ref("cart", "shop")
    plan = Plan(
        "mend", "Mend it", ref, (Step("patch", FAULT.resource, ref, "1"),), if_ineffective="Call its team."
    )
    proposal = Proposal(plan, "broken", ref, Origin("scripted", ref))
    async with leader.database.write() as tx:
        times = {"created_at": tx.now, "approved_at": tx.now, "ended_at": tx.now}
        about = {"incident": incident_of(card), "cluster": "prod-eu", "fix": "mend", "approvers": ("U1",)}
        await offers.add(
            tx,
            Offer(
                id="1",
                state=state,
                proposals=(proposal,),
                results=("fixed",) if state == "fixed" else (),
                shown=False,
                **about,
                **times,
            ),
        )
    return proposal


async def test_a_relapse_before_the_incident_closes_takes_fixed_back(start_leader, channel):
    leader = await start_leader()
    leader.fault("cart")
    card = await channel.card("cart is broken")
    proposal = await record_run(leader, card, "fixed")
    leader.mend("cart")
    await channel.shows(card, "✅ Fixed")

    leader.fault("cart")

    await channel.shows(card, "did not help")
    await channel.in_thread(card, "came back")
    assert "Call its team." in text_of(card)
    async with leader.database.read() as tx:
        tried = await offers.ineffective_attempts(tx, "prod-eu", [proposal.plan.fix])
        assert (proposal.plan.fix, proposal.target_id) in tried


async def test_an_approval_that_ran_nothing_does_not_cancel_the_reminder(start_leader, channel):
    leader = await start_leader()
    leader.fault("cart", severity="critical")
    card = await channel.card("cart is broken")
    await record_run(leader, card, "refused")

    await leader.skip(minutes=16)

    await channel.in_thread(card, "Nobody has taken")


async def test_waiting_for_the_bot_includes_a_slow_recorder(start_leader, channel, monkeypatch):
    """Every test that asserts "no card" rests on this."""
    record = TransitionWriter.record

    async def slowly(*arguments):
        await asyncio.sleep(1)
        await record(*arguments)

    monkeypatch.setattr(TransitionWriter, "record", slowly)
    leader = await start_leader()
    leader.fault("cart")

    await leader.idle()

    assert channel.cards("cart is broken")
