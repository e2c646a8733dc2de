"""Pointers among the cards, on both databases."""

from datetime import timedelta

from bot.model.findings import Finding, Origin
from bot.model.incidents import CauseTree, Symptom
from bot.model.refs import Ref
from bot.store import audiences, incidents, leadership, outbox, storms
from bot.store.audiences import POINTER, Audience


async def test_a_pointer_is_held_and_forgotten_with_its_incident(database):
    await leadership.try_to_lead(database)
    db = Ref("StatefulSet", "data", "db")
    finding = Finding(code="crash-loop", subject=db, severity="critical", title="db crashes", summary="")
    async with database.write() as tx:
        await incidents.add(tx, "a1", "prod", CauseTree(Symptom(finding, Origin("p", db), tx.now, True)))
        await audiences.put(tx, "a1", Audience(labels={"team": "data"}))
        await outbox.want_card(tx, f"{POINTER}a1", "C2", tx.now)
        await storms.drop_needless(tx)
        assert [each.id for each in await storms.waiting_incidents(tx)] == ["a1"]
        await storms.summarise_fresh(tx, "C2")
        assert [each.id for each in await storms.held_incidents(tx, "C2")] == ["a1"]
        assert await storms.held_by_channel(tx, only_critical=True) == {"C2": 1}

        await incidents.change(tx, "a1", state="resolved", ended_at=tx.now)
        await incidents.forget_ended(tx, tx.now + timedelta(days=1))
        assert (await outbox.find_cards(tx), await audiences.get(tx, "a1")) == ([], Audience())
