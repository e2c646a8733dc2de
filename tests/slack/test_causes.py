"""What the channel sees as causes come to light and go away."""

from tests.support.channel import control, incident_of, text_of
from tests.support.rig import headline
from tests.support.scripted import fault


async def test_a_wider_root_is_a_new_post_and_what_outlasts_it_gets_its_card_back(start_leader, channel):
    leader = await start_leader()
    leader.fault("cart", blames=["db"])
    first = await channel.card("cart is broken")
    leader.fault("search", blames=["db"])
    second = await channel.card("search is broken")
    await channel.click(first, "own")
    await leader.idle()

    leader.fault("db")
    await leader.idle()
    root = channel.cards()[-1]
    assert len(channel.cards()) == 3
    assert all(words in text_of(root) for words in ("db is broken", "cart is broken", "search is broken"))
    assert control(root, "own")
    assert all("deeper cause" in text_of(card) for card in (first, second))

    await leader.close()
    leader = await start_leader(start=leader.clock.now())
    for name in ("cart", "search"):
        leader.fault(name, blames=["db"])
    await leader.heal("search")
    await leader.skip(seconds=5)

    assert len(channel.cards()) == 3
    assert "✅ Resolved" in headline(root)
    assert control(first, "dismiss")
    assert "outlasted" in channel.thread(first)
    assert [each.id for each in await leader.incidents() if each.state == "open"] == [incident_of(first)]


async def test_a_cause_with_one_victim_takes_over_its_card(start_leader, channel):
    leader = await start_leader()
    leader.fault("cart", blames=["db"])
    card = await channel.card("cart is broken")

    leader.fault("db")

    await channel.shows(card, "db is broken")
    assert len(channel.cards()) == 1


async def test_an_incident_keeps_its_own_card_when_an_older_one_turns_out_to_be_its_effect(
    start_leader, channel
):
    leader = await start_leader()
    leader.fault("cart")
    cart = await channel.card("cart is broken")
    leader.fault("db")
    db = await channel.card("db is broken")

    leader.fault("cart", blames=["db"])

    await channel.shows(cart, "deeper cause")
    await channel.shows(db, "cart is broken")


async def test_a_fix_stays_with_its_own_finding(rig):
    rig.api.put(fault("cart", blames=["db"], mend=["useless"]))
    await rig.start()
    cart = await rig.approve("cart")
    await rig.wait(minutes=6)

    rig.api.put(fault("db"))
    await rig.wait(seconds=5)

    [db] = (card for card in rig.channel.cards() if card is not cart)
    assert headline(db) == "🟠 prod-eu · shop · db is broken"
    assert not control(db, "undo")
    assert not control(db, "approve"), "what did not help is not offered again"
    assert "did not help" in text_of(cart)
    await rig.press(cart, "undo")
    assert "Undone" in text_of(cart)


async def test_the_roots_advice_comes_before_an_effects_button(rig):
    rig.api.put(fault("db", advice="Call its team."), fault("cart", blames=["db"], mend=["mended"]))
    await rig.start()

    text = text_of(await rig.channel.card("db is broken", button="approve"))

    assert 0 < text.index("Call its team.") < text.index("For an effect only") < text.index("Mend cart")


async def test_a_recovery_brings_no_cards(start_leader, channel):
    leader = await start_leader()
    victims = [f"app{number}" for number in range(4)]
    leader.fault("db")
    for name in victims:
        leader.fault(name, blames=["db"])
    card = await channel.card("db is broken")

    leader.mend("db")
    await leader.idle()
    await leader.skip(minutes=3)
    for name in victims:
        leader.mend(name)
    await leader.idle()
    for _ in range(3):
        await leader.skip(minutes=3)

    assert channel.cards() == [card]
    assert "✅ Resolved" in headline(card)
    assert len(await leader.audit("detected")) == 1
