"""An incident with many victims is not rewritten for each one's detail."""

from bot.store import incidents, offers
from tests.support.scripted import fault


async def settle(leader):
    """Lets the monitor gather and the recorder run, while hardly any time passes."""
    leader.clock.skip(milliseconds=10)
    await leader.rest()


async def test_victims_details_are_recorded_together_and_news_at_once(rig, monkeypatch):
    await rig.start()
    leader, writes, change = rig.leader, [], incidents.change
    leader.fault("root")
    for number in range(120):
        leader.fault(f"victim{number}", blames=["root"])
    await rig.wait(seconds=5)
    leader.fault("one-more", blames=["root"])
    await settle(leader)

    async def counted(tx, id, **columns):
        writes.append(columns["tree"])
        await change(tx, id, **columns)

    monkeypatch.setattr(incidents, "change", counted)
    for number in range(4):
        leader.fault(f"victim{number}", blames=["root"], summary="reworded")
        await settle(leader)
    assert len(writes) <= 1
    await leader.skip(seconds=2)
    assert sum(each.finding.summary == "reworded" for each in writes[-1].symptoms) == 4

    leader.fault("victim9", blames=["root"], severity="critical")
    await settle(leader)
    assert writes[-1].severity == "critical"


async def test_a_very_long_chain_of_causes_is_one_incident(rig, channel):
    await rig.start()
    for number in range(400):
        rig.leader.fault(f"link{number}", blames=[f"link{number - 1}"])
    await rig.wait(seconds=5)
    (card,) = channel.cards()
    assert "link0 is broken" in card["text"]


async def test_a_victims_plan_that_has_gone_leaves_the_offer_at_once(rig):
    rig.api.put(fault("root"), *(fault(name, blames=["root"], mend=["mended"]) for name in ("a", "b")))
    rig.api.put(*(fault(f"victim{number}", blames=["root"]) for number in range(120)))
    await rig.start()
    await rig.wait(seconds=5)
    leader = rig.leader

    async def on_offer():
        (headline,) = await leader.incidents()
        async with leader.database.read() as tx:
            known = await offers.of_incident(tx, headline.id)
        standing = [each for each in known if each.state == "offered" and each.shown]
        return {proposal.subject.name for each in standing for proposal in each.proposals}

    assert await on_offer() == {"a", "b"}
    rig.api.put(fault("one-more", blames=["root"]))
    await settle(leader)
    rig.api.put(fault("b", blames=["root"]))
    await settle(leader)
    assert await on_offer() == {"a"}
