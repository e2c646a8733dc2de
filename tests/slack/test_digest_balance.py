"""A digest is computed from what happened, and its counts add up."""

import random
from collections import Counter
from contextlib import aclosing
from datetime import timedelta
from itertools import pairwise

import msgspec
import pytest

from bot.diagnosis.tracker import Transition
from bot.digest.outline import as_text
from bot.digest.report import compile_digest
from bot.incidents import handling
from bot.incidents.tracing import keep_traces
from bot.incidents.transitions import TransitionWriter
from bot.model.changes import Change
from bot.model.digests import Digest
from bot.model.findings import Finding, Origin
from bot.model.incidents import CauseTree, Symptom
from bot.model.offers import Proposal
from bot.model.plans import Plan
from bot.remediation import lifecycle
from bot.remediation.policy import KubernetesUser
from bot.store import incidents, offers
from bot.store.database import Database
from tests.support.clock import StoppedClock
from tests.support.objects import NOW
from tests.support.scripted import FAULT, fault

DAY = timedelta(days=1)


@pytest.fixture
async def database(tmp_path):
    async with aclosing(Database(f"sqlite:///{tmp_path}/history.db", StoppedClock(NOW))) as opened:
        await opened.open()
        yield opened


async def digest_of(database, start=NOW - DAY, end=None, clusters=()):
    async with database.read() as tx:
        return await compile_digest(tx, start, end or tx.now, "UTC", clusters)


def tree_of(name, severity="warning"):
    ref = FAULT.ref(name, "shop")
    finding = Finding(code="broken", subject=ref, severity=severity, title=f"{name} is broken", summary="")
    return CauseTree(Symptom(finding, Origin("scripted", ref), NOW, served=True))


def name_of(incident):
    return incident.subject.rpartition("/")[2]


async def record(tx, id, tree, cluster="prod", changes=(), **more):
    old, transition = await incidents.get(tx, id), Transition(id, tree, **more)
    before = old.tree if old and old.state == "open" else None
    await keep_traces(tx, cluster, transition, before, lambda _: changes)
    await TransitionWriter(cluster, lambda _: {}).record(tx, transition, tx.now)


async def run_fix(tx, incident):
    root = tree_of(name_of(incident)).symptom
    proposal = Proposal(Plan("mend", "Mend it", root.finding.subject, ()), *root.finding.key, root.origin)
    await lifecycle.propose(tx, incident.id, incident.cluster, (proposal,), 0, "")
    (offer,) = [each for each in await offers.of_incident(tx, incident.id) if each.state == "offered"]
    running = await lifecycle.start(tx, offer, KubernetesUser("admin"), "runner")
    return await lifecycle.begin_checking(tx, running, ("ran",), {})


async def undo(tx, offer):
    fresh = {"id": offers.new_id(), "state": "offered", "approvers": (), "approved_at": None}
    reversal = msgspec.structs.replace(offer, undoes=offer.id, **fresh)
    await offers.add(tx, reversal)
    await lifecycle.conclude(tx, await lifecycle.start(tx, reversal, KubernetesUser("admin"), "r"), "undone")


async def happen(tx, chance, number):
    """One thing that may happen next, whatever it is."""
    known = await incidents.headlines(tx)
    live = [each for each in known if each.state == "open"]
    ended = [each for each in known if each.state in ("resolved", "merged")]
    runs = [each for each in await offers.find(tx) if not each.undoes and each.state != "undone"]
    checked = [each for each in runs if each.state in ("verifying", "holding")]
    runs = [each for each in runs if each.incident[-1] > "3"]  # the others are left to hold
    due = [each for each in checked if each in runs]
    severity, roll = chance.choice(["info", "warning", "warning", "critical"]), chance.random()
    if roll < 0.2 or not live:
        source = chance.choice(["", *(each.id for each in live[:1])])
        cluster = chance.choice(["prod", "prod", "lab"])
        return await record(tx, f"i{number}", tree_of(f"f{number}", severity), cluster, split_from=source)
    one = chance.choice(live)
    if roll < 0.4:
        changes = [
            Change(subject=FAULT.ref(name_of(one), "shop"), at=tx.now, summary="mended")
        ] * chance.randrange(2)
        await record(tx, one.id, None, one.cluster, changes)
    elif roll < 0.46 and len(live) > 1:
        heir = chance.choice([each for each in live if each is not one])
        await record(tx, one.id, None, one.cluster, merged_into=heir.id)
    elif roll < 0.64:
        one = chance.choice(ended) if ended and roll < 0.56 else one
        await record(tx, one.id, tree_of(name_of(one), severity), one.cluster)
    elif roll < 0.8:
        offer = await run_fix(tx, one)
        if roll < 0.74:
            await lifecycle.hold(tx, offer, "")
    elif roll < 0.88 and due:
        verdict = chance.choice(["fixed", "fixed", "ineffective", "unverified", "cause-remains"])
        await lifecycle.conclude(tx, chance.choice(due), verdict)
    elif roll < 0.92 and runs:
        await undo(tx, chance.choice(runs))
    elif roll < 0.97 and checked:
        held = await incidents.get(tx, chance.choice(checked).incident)
        await record(tx, held.id, None, held.cluster)
    else:
        await handling.abandon_others(tx, ["prod"])
    return None


async def test_any_history_balances_and_adjacent_periods_add_up(database):
    chance, open_then = random.Random(13), {NOW: Counter()}
    for number in range(140):
        database.clock.skip(minutes=chance.choice([0, 1, 7, 90]), seconds=1)
        async with database.write() as tx:
            await happen(tx, chance, number)
            alerts = [each for each in await incidents.open_headlines(tx) if each.severity != "info"]
            open_then[tx.now] = Counter(each.cluster for each in alerts)

    for clusters in ((), ("lab",)):
        moments = sorted({NOW, tx.now, *chance.sample(list(open_then), 6)})
        parts = [await digest_of(database, *period, clusters) for period in pairwise(moments)]
        whole = await digest_of(database, NOW, tx.now, clusters)
        for each in (*parts, whole):
            assert each.open_at_start + each.new + each.came_back == each.open + sum(each.endings.values())
            for moment, told in ((each.start, each.open_at_start), (each.end, each.open)):
                assert told == (open_then[moment]["lab"] if clusters else open_then[moment].total())
        for name in ("new", "came_back", "did_not_help", "undone"):
            assert sum(getattr(each, name) for each in parts) == getattr(whole, name), name
        assert sum((Counter(each.endings) for each in parts), Counter()) == whole.endings
        if not clusters:
            assert whole.came_back and whole.undone and len(whole.endings) == 8, "the history is too tame"


async def test_an_undo_after_the_end_takes_nothing_out_of_the_sum(rig):
    rig.api.put(fault("cart", mend=["mended"]))
    await rig.start()
    card = await rig.approve("cart")
    await rig.wait(minutes=3)
    await rig.wait(minutes=10)
    await rig.press(card, "undo")
    await rig.wait(minutes=1)

    digest = await rig.channel.ask("digest")

    for words in (
        "0 open at the start + 2 new − 1 ended = 1 open",
        "Ended: 1 fixed",
        "0 did not help · 1 undone",
        "shop · Mend cart: undone",
    ):
        assert words in digest


async def test_a_repair_by_hand_is_not_self_healing(rig):
    names = ("by-hand", "by-itself", "long-before")
    rig.api.put(*map(fault, names))
    await rig.start()

    def change(name):
        made = Change(
            subject=FAULT.ref(name, "shop"), at=rig.clock.now(), summary="mended", manager="kubectl"
        )
        rig.leader.state.history.add(made)

    change("by-itself")  # what broke it
    await rig.wait(minutes=1)
    change("long-before")
    await rig.wait(hours=1)
    change("by-hand")
    rig.api.put(*(fault(name, mended=True) for name in names))
    await rig.wait(minutes=6)

    digest = await rig.channel.ask("digest")
    assert "0 fixed · 1 after a change · 2 with no fix or change seen" in digest
    assert "healed" not in digest


async def test_a_fix_that_is_holding_counts_as_fixed_once_it_has_held(database):
    async with database.write() as tx:
        await record(tx, "a", tree_of("cart"))
        offer = await lifecycle.hold(tx, await run_fix(tx, await incidents.get(tx, "a")), "")
        await record(tx, "a", None)
    assert (await digest_of(database)).endings == {"holding": 1}

    database.clock.skip(hours=3)
    async with database.write() as tx:
        await lifecycle.conclude(tx, offer, "fixed")

    assert (await digest_of(database)).endings == {"fixed": 1}
    assert "1 from before has now held" in as_text(await digest_of(database, NOW))


async def test_wrong_diagnoses_are_counted_by_code_and_once_an_incident(database):
    async with database.write() as tx:
        for incident, actor, code in ("aAx", "aBx", "bAx", "cAy"):
            await tx.audit("disputed", cluster="prod", incident=incident, actor=actor, code=code)
    assert "Called wrong\n- x: 2 incidents\n- y: 1 incident" in as_text(await digest_of(database))
    assert (await digest_of(database, clusters=["lab"])).quiet


async def test_the_last_release_s_records_stay_readable(database):
    async with database.write() as tx:
        await record(tx, "a", tree_of("cart"))
        # It kept no word of an alert that became hygiene.
        await TransitionWriter("prod", lambda _: {}).record(tx, Transition("a", tree_of("cart", "info")), NOW)
    digest = await digest_of(database)
    assert (digest.new, digest.open, digest.endings) == (1, 0, {"downgraded": 1})

    stored = msgspec.to_builtins(digest) | {"self_healed": 2}
    for name in ("open_at_start", "came_back", "endings", "undone", "held", "disputed"):
        del stored[name]
    assert "1 new · 0 fixed · 2 ended without a fix" in as_text(msgspec.convert(stored, Digest))
