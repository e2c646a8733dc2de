"""What becomes of a page as its incident changes. Slack gets no message throughout."""

import random
from datetime import timedelta

from bot.incidents import silencing
from bot.store import audit, pages

STEPS = 8


def titles(alerts):
    return [alert.summary.split()[-3] for alert in alerts]


async def test_a_merge_wakes_nobody_again_and_a_split_pages_anew(paging, pagerduty, tmp_path):
    await paging.start(pagerduty.setting(tmp_path, namespaces=["shop"], labels={"team": "a"}))
    for name in ("cart", "web"):
        paging.fault(name, blames=["data/db"], labels={"team": "a"})
    await paging.wait()
    await paging.handle("cart", "change_owner", "U1")

    paging.fault("db", "data", severity="warning")  # which this receiver does not ask for
    await paging.wait()
    assert len(pagerduty.alerts) == 2
    (alert,) = pagerduty.open
    assert (titles([alert]), alert.state) == (["web"], "triggered")
    assert "db is broken" in alert.triggers[-1]["payload"]["summary"]

    paging.fault("cart", labels={"team": "a"})
    await paging.wait()
    assert titles(pagerduty.open) == ["web", "cart"] and len(pagerduty.alerts) == 3

    paging.mend("web")
    await paging.wait(1)
    assert len(pagerduty.open) == 2  # though its labels have gone with it
    await paging.wait()
    assert titles(pagerduty.open) == ["cart"] and not pagerduty.dropped


async def test_severity_owners_and_snoozes(paging, pagerduty, hook, tmp_path):
    await paging.start(pagerduty.setting(tmp_path, page_again=True), hook.setting(tmp_path))
    paging.fault("cart", severity="warning")
    paging.fault("tidy", severity="info")
    await paging.wait()
    assert not pagerduty.events

    paging.fault("web", blames=["cart"])
    await paging.wait()
    await paging.handle("cart", "change_owner", "U1")
    await paging.handle("cart", "change_owner", "")
    await paging.handle("cart", "snooze", paging.clock.now() + timedelta(minutes=1))
    assert [alert.state for alert in pagerduty.alerts] == ["resolved", "acknowledged"]
    await paging.wait(60, 3)
    assert [alert.state for alert in pagerduty.alerts] == ["resolved", "resolved", "triggered"]

    paging.mend("web")
    await paging.wait()
    assert not pagerduty.open and not pagerduty.dropped
    told = ["triggered", "updated", *["acknowledged", "unacknowledged"] * 2, "updated"]
    assert hook.types == [f"incident.{each}" for each in told]


async def test_silences_windows_and_changes_of_the_settings(paging, pagerduty, hook, tmp_path):
    await paging.start()
    for name in ("cart", "web", "db"):
        paging.fault(name)
    async with paging.leader.database.write() as tx:
        silence = await silencing.begin(tx, "U1", "web", "", tx.now + timedelta(hours=9))
    await paging.wait()
    notifiers = [pagerduty.setting(tmp_path), hook.setting(tmp_path)]
    window = {"cron": "0 12 * * *", "duration": "5m", "names": ["db"]}

    await paging.start(*notifiers, maintenance=[window])
    await paging.wait()
    assert titles(pagerduty.alerts) == ["cart"]

    await paging.start(*reversed(notifiers), maintenance=[window])
    await paging.wait(300, 3)
    async with paging.leader.database.write() as tx:
        await silencing.end(tx, "U1", silence)
    await paging.wait(3)
    assert titles(pagerduty.alerts) == ["cart", "db", "web"] and len(hook.events) == 3

    paging.faults.clear()
    removed = paging.leader.settings.notifiers[0].name
    await paging.start(notifiers[0], clusters=("other",))
    await paging.wait(3)
    assert not pagerduty.open and len(hook.events) == 3
    async with paging.leader.database.read() as tx:
        assert not await pages.of_ended(tx, removed, 1)


async def test_a_storm_is_a_few_pages_and_a_summary_and_loses_none(paging, pagerduty, hook, tmp_path):
    await paging.start(pagerduty.setting(tmp_path), hook.setting(tmp_path))
    for number in range(22):
        paging.fault(f"app-{number}")
    await paging.wait(11, 3, 61, 3)
    assert len(pagerduty.alerts) == 6 and sum("Storm" in alert.summary for alert in pagerduty.alerts) == 1
    assert hook.types.count("incident.triggered") == 22 and hook.types[-1] == "storm.resolved"

    held = {name for name, _ in paging.faults} - set(titles(pagerduty.alerts))
    staying = sorted(held)[:2]
    for name, _ in list(paging.faults):
        if name not in staying:
            paging.mend(name)
    await paging.wait(11, 16, 3)
    assert sorted(titles(pagerduty.open)) == staying and len(pagerduty.alerts) == 8 and not pagerduty.dropped


async def test_one_incident_is_one_page_whatever_happens(paging, pagerduty, hook, tmp_path):
    chance, names = random.Random(14), list("abcde")
    notifiers = [each.setting(tmp_path, pages_per_minute=100) for each in (pagerduty, hook)]
    await paging.start(*notifiers)
    paged, critical_before, seen = set(), set(), 0
    for step in range(STEPS):
        for name in chance.sample(names, 2):
            blames = chance.sample(names[: names.index(name)], min(names.index(name), chance.randint(0, 1)))
            if chance.random() < 0.3:
                paging.mend(name)
            else:
                paging.fault(name, blames=blames, severity=chance.choice(["critical"] * 3 + ["warning"]))
        chance.choice([pagerduty, hook]).faults.append(chance.choice([500, 429, "accept-and-drop"]))
        await paging.wait(chance.choice([1, 11]))
        if step % 7 == 6:
            await paging.start(*notifiers)
        await paging.wait(6, 11, 11, 11)

        alerting = await paging.open_incidents()
        critical = {each.id for each in alerting if each.severity == "critical"}
        latest = [each.triggers[-1]["payload"]["custom_details"]["incident"] for each in pagerduty.open]
        assert sorted(latest) == sorted(critical), step
        last = {message["data"]["page"]: message for message in hook.messages.values()}
        told = [
            each["data"]["incident"]["id"] for each in last.values() if each["type"] != "incident.resolved"
        ]
        assert sorted(told) == sorted(each.id for each in alerting), step
        woken = {
            each.triggers[0]["payload"]["custom_details"]["incident"]
            for each in pagerduty.alerts[len(paged) :]
        }
        entries = [each async for each in audit.entries(paging.leader.database)]
        anew, seen = {each.incident for each in entries[seen:] if each.event == "detected"}, len(entries)
        assert not woken & critical_before & critical - anew, (
            "an incident that stayed critical woke someone twice"
        )
        paged, critical_before = {each.dedup_key for each in pagerduty.alerts}, critical
        assert len(paged) == len(pagerduty.alerts), "a trigger came after its resolve"
    assert {event["dedup_key"] for event in pagerduty.dropped} <= paged
    assert "merged" in {message["data"]["reason"] for message in hook.messages.values()}
