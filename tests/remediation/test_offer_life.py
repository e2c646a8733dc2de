"""An offer from its button to its Undo, with the product's own times on a clock that is moved."""

from sqlalchemy import delete, update

from bot.cluster.live.client import ApiError
from bot.sandbox.slack.workspace import VIEWER
from bot.store import tables
from tests.support.channel import as_it_is_now, control, text_of
from tests.support.rig import headline
from tests.support.scripted import fault
from tests.support.scripted_workload import killed_by_probe, out_of_memory


def spec_of(rig, name):
    return next(each["spec"] for each in rig.api.all("Fault") if each["metadata"]["name"] == name)


def refuse_writes(rig, status, matches=lambda path, dry_run: not dry_run):
    def refuse(method, path, dry_run):
        if method != "GET" and matches(path, dry_run):
            raise ApiError(status, "admission says no")

    rig.api.refuse = refuse


async def test_undo_is_there_while_checking_and_ends_the_check(rig):
    app = out_of_memory(rig.api)
    await rig.start()
    card = await rig.approve("web")
    assert "Checking" in headline(card)
    assert "not an approver" in await rig.channel.click_for_reply(card, "undo", VIEWER)

    await rig.press(card, "undo")
    await rig.wait(minutes=1)
    await rig.wait(days=2)

    assert app.container["resources"]["limits"]["memory"] == "256Mi"
    assert (await rig.verdicts(), len(await rig.events("undone"))) == ([], 1)


async def test_a_refused_undo_leaves_the_check_alone(rig):
    rig.api.put(fault("cart", mend=["mended"]))
    await rig.start()
    card = await rig.approve("cart")
    refuse_writes(rig, 400, lambda path, dry_run: True)

    await rig.press(card, "undo")
    await rig.wait(minutes=3)

    assert "✅ Fixed" in headline(card)
    assert "Nothing ran" in text_of(card)
    assert control(card, "undo")


async def test_undo_cuts_in_between_two_writes(rig):
    app = killed_by_probe(rig.api, kind="StatefulSet")
    for pod in app.pods:
        pod["status"]["conditions"][0]["status"] = "False"
        rig.api.put(pod)
    await rig.start()
    card = await rig.approve("web", fix="bump-probe")
    assert "Running" in headline(card)  # the controller has not seen the patch, so no pod is evicted yet

    await rig.press(card, "undo")
    app.report()
    await rig.wait(minutes=10)

    assert app.container["livenessProbe"]["timeoutSeconds"] == 1
    assert [method for method, _ in rig.api.writes] == ["PATCH", "PATCH"]
    assert [entry["event"] for entry in await rig.events("interrupted", "failed", "undone")] == [
        "interrupted",
        "undone",
    ]


async def test_a_restart_neither_repeats_nor_prolongs_the_check(rig):
    rig.api.put(fault("cart", mend=["useless"]), fault("mail", mend=["mended"]))
    await rig.start()
    useless, cured = await rig.approve("cart"), await rig.approve("mail")

    for _ in range(3):
        await rig.wait(seconds=80)
        await rig.restart(seconds=20)

    assert "Did not help" in headline(useless)
    assert "✅ Fixed" in headline(cured)
    assert len(rig.api.writes) == 2


async def test_the_watch_goes_on_after_a_restart(rig):
    app = out_of_memory(rig.api)
    await rig.start()
    card = await rig.approve("web")
    app.roll_out()
    await rig.wait(minutes=3)
    await rig.wait(minutes=50)

    await rig.restart(minutes=1)
    await rig.wait(minutes=8)

    assert "✅ Fixed" in headline(card)


async def test_a_playbook_that_raises_ends_the_check(rig):
    rig.api.put(fault("cart", mend=["mended"]))
    await rig.start()
    card = await rig.approve("cart")
    spec_of(rig, "cart")["raises"] = True  # which only a live read sees

    for _ in range(4):
        await rig.wait(minutes=2)

    assert await rig.verdicts() == ["unverified"]
    assert control(card, "undo")


async def test_a_playbook_that_raises_at_the_click_runs_nothing(rig):
    rig.api.put(fault("cart", mend=["mended"]))
    await rig.start()
    spec_of(rig, "cart")["raises"] = True

    card = await rig.approve("cart")

    assert "Its playbook failed" in text_of(card)
    assert rig.api.writes == []


async def test_checking_holds_nothing_up(rig):
    rig.api.put(fault("db", mend=["useless"]))
    await rig.start()
    card = await rig.approve("db")
    rig.api.put(fault("cart", blames=["db"], mend=["mended"]))

    await rig.approve("Mend cart")

    assert len(rig.api.writes) == 2
    assert control(card, "snooze")


async def test_cleared_effects_are_not_called_fixed(rig):
    rig.api.put(fault("db"), fault("cart", blames=["db"], mend=["mended"]))
    await rig.start()
    card = await rig.approve("Mend cart")

    await rig.wait(minutes=3)

    assert "Effects cleared" in headline(card)
    assert "Fault shop/db is still at fault" in text_of(card)
    assert "Fixed" not in text_of(card) + rig.channel.thread(card)
    assert [entry["detail"]["cause_remains"] for entry in await rig.events("verified")] == [True]


async def test_a_cause_that_vanishes_with_its_effects_is_not_called_fixed(rig):
    rig.api.put(cause := fault("db"), fault("cart", blames=["db"], mend=["mended"]))
    await rig.start()
    card = await rig.approve("Mend cart")
    rig.api.remove(cause)

    await rig.wait(minutes=3)

    assert "Nothing was done about their cause" in text_of(card)
    assert "Fixed" not in text_of(card)


async def test_a_fix_for_the_cause_and_one_for_its_effect_make_a_cure(rig):
    rig.api.put(fault("db", mend=["mended"]))
    await rig.start()
    card = await rig.approve("Mend db")
    rig.api.put(fault("cart", blames=["db"], mend=["mended"]))
    await rig.approve("Mend cart")

    await rig.wait(minutes=3)

    assert "✅ Fixed" in headline(card)


async def test_what_did_not_help_is_barred_for_that_incident_only(rig):
    rig.api.put(fault("cart", mend=["useless"]))
    await rig.start()
    card = await rig.approve("cart")
    await rig.wait(minutes=6)
    await rig.press(card, "undo")
    assert control(card, "approve") is None
    assert "1 did not help" in await rig.channel.ask("digest")

    rig.api.put(fault("cart", mended=True))
    await rig.wait(minutes=6)
    assert "✅ Resolved" in headline(card)
    rig.api.put(fault("cart", mend=["useless"]))

    later = await rig.approve("cart", "was tried here on 2026-03-10", "did not help")
    assert later is not card
    assert len(rig.api.writes) == 3


async def test_an_undone_card_turns_resolved(rig):
    rig.api.put(fault("cart", mend=["mended"]))
    await rig.start()
    card = await rig.approve("cart")
    await rig.wait(minutes=3)
    await rig.press(card, "undo")

    rig.api.remove(*rig.api.all("Fault"))
    await rig.wait(minutes=6)

    assert "✅ Resolved" in headline(card)


async def test_a_run_that_wrote_nothing_did_not_stop_part_way(rig):
    rig.api.put(fault("cart", mend=["first", "mended"]))
    await rig.start()
    refuse_writes(rig, 403)

    card = await rig.approve("cart")

    assert "stopped before it changed anything" in text_of(card)
    assert "part-way" not in text_of(card) + await rig.channel.ask("digest")
    assert control(card, "undo") is None

    refuse_writes(rig, 403, lambda path, dry_run: not dry_run and rig.api.writes)
    await rig.wait(seconds=1)
    await rig.approve("cart")
    assert "stopped part-way" in text_of(card)
    assert control(card, "undo")


async def test_one_failed_dry_run_leaves_the_rest_of_the_batch_its_button(rig):
    rig.api.put(fault("db"), *(fault(name, blames=["db"], mend=["mended"]) for name in ("a", "b", "c")))
    refuse_writes(rig, 400, lambda path, dry_run: path.endswith("/a"))
    await rig.start()

    card = await rig.approve("Mend b, and 1 more", "Mend a", "Its dry run failed")

    assert [path[-1] for _, path in rig.api.writes] == ["b", "c"]
    rig.api.refuse = lambda *_: None
    await rig.wait(minutes=1)
    assert await rig.approve("Mend a") is card


async def test_a_button_that_has_run_does_not_run_again(rig):
    rig.api.put(fault("cart", mend=["useless"]))
    await rig.start()
    old_card = as_it_is_now(await rig.channel.card("cart", button="approve"))
    await rig.press(old_card, "approve")

    assert "already been approved" in await rig.channel.click_for_reply(old_card, "approve")
    assert len(rig.api.writes) == 1


async def test_the_high_risk_dialog_names_what_it_destroys(rig):
    rig.api.put(
        fault("db"),
        *(
            fault(
                f"q{n}",
                blames=["db"],
                mend=["mended"],
                risk="high",
                losses=[f"Drops every message in queue q{n}"],
            )
            for n in range(9)
        ),
    )
    await rig.start()

    card = await rig.channel.card("db is broken", button="approve")

    dialog = control(card, "approve")["confirm"]["text"]["text"]
    assert dialog.startswith("On prod-eu: Drops every message in queue q0. Drops every message in queue q1.")
    assert dialog.endswith("more; see the card. Undo restores the object, not what is lost.")


async def test_a_symptom_that_an_undo_brings_back_is_no_relapse(rig):
    rig.api.put(fault("cart", mend=["first", "mended"]))
    await rig.start()
    card = await rig.approve("cart")
    await rig.wait(minutes=3)
    send = rig.api.send

    async def send_slowly(*request, **options):
        answer = await send(*request, **options)
        await rig.clock.sleep(1)
        return answer

    rig.api.send = send_slowly
    await rig.press(card, "undo")
    for _ in range(10):
        await rig.leader.skip(seconds=1)

    assert len(await rig.events("undone")) == 1
    assert await rig.verdicts() == ["verified"]


async def test_two_fixes_keep_their_verdicts_and_an_undo_each(rig):
    rig.api.put(fault("db", mend=["useless"]))
    await rig.start()
    card = await rig.approve("db")
    rig.api.put(fault("cart", blames=["db"], mend=["mended"]))
    await rig.approve("Mend cart")
    await rig.wait(minutes=3)
    await rig.wait(minutes=4)
    assert "The fix did not help" in text_of(card)
    assert control(card, "undo:1")["text"]["text"] == "Undo “Mend db”"

    await rig.press(card, "undo:1")

    assert "useless" not in spec_of(rig, "db")
    assert spec_of(rig, "cart")["mended"]
    assert control(card, "undo")["text"]["text"] == "Undo"


async def test_a_target_that_has_gone_leaves_the_rest_of_the_batch_its_undo(rig):
    batch = [fault(name, blames=["db"], mend=["mended"]) for name in "abc"]
    rig.api.put(fault("db"), *batch)
    await rig.start()
    card = await rig.approve("Mend a")
    await rig.wait(minutes=3)
    rig.api.remove(batch[1])

    await rig.press(card, "undo")

    assert ["mended" in spec_of(rig, name) for name in "ac"] == [False, False]
    assert "Left alone, as gone or changed since the fix: Fault shop/b" in text_of(card)


async def test_a_check_that_the_first_release_began_gets_its_undo(rig):
    app = out_of_memory(rig.api)
    await rig.start()
    card = await rig.approve("web")
    async with rig.leader.database.write() as tx:
        await tx.execute(delete(tables.offers).where(tables.offers.c.undoes != ""))
        await tx.execute(update(tables.offers).values(progress={}))

    await rig.restart(seconds=5)
    await rig.press(card, "undo")

    assert app.container["resources"]["limits"]["memory"] == "256Mi"
