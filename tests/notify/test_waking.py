"""Who is woken: once for each critical incident, and not again for the same one."""

from datetime import timedelta

from bot.incidents import silencing


def states(pagerduty):
    return [alert.state for alert in pagerduty.alerts]


async def test_an_incident_that_is_left_or_worsens_under_an_owner_keeps_its_page(paging, pagerduty, tmp_path):
    await paging.start(pagerduty.setting(tmp_path, severities=["warning", "critical"]))
    paging.fault("cart", severity="warning")
    await paging.wait()
    await paging.handle("cart", "change_owner", "U1")
    paging.fault("cart")
    await paging.wait(3)
    assert states(pagerduty) == ["acknowledged"]
    assert pagerduty.events[-1]["payload"]["severity"] == "critical"

    await paging.handle("cart", "change_owner", "")
    await paging.handle("cart", "snooze", paging.clock.now() + timedelta(minutes=1))
    await paging.wait(60, 3)
    assert states(pagerduty) == ["acknowledged"]


async def test_a_wider_outage_wakes_someone_though_its_first_victim_was_silenced(paging, pagerduty, tmp_path):
    await paging.start(pagerduty.setting(tmp_path))
    paging.fault("cart", blames=["data/db"])
    await paging.wait()
    async with paging.leader.database.write() as tx:
        await silencing.begin(tx, "U1", "cart", "", tx.now + timedelta(hours=9))
    await paging.wait(3)
    assert states(pagerduty) == ["acknowledged"]

    paging.fault("db", "data")
    await paging.wait()
    assert states(pagerduty) == ["resolved", "triggered"] and "db is broken" in pagerduty.open[0].summary


async def test_a_fault_that_flickers_as_its_page_falls_due_is_paged_and_a_late_root_wakes_no_owner(
    paging, pagerduty, tmp_path
):
    await paging.start(pagerduty.setting(tmp_path))
    paging.fault("cart", blames=["db"])
    await paging.wait(8)
    paging.mend("cart")
    await paging.wait(3)
    assert not pagerduty.events
    paging.fault("cart", blames=["db"])
    await paging.wait()
    await paging.handle("cart", "change_owner", "U1")
    for name, blames in (("db", ["disk"]), ("disk", [])):
        paging.fault(name, blames=blames)
        await paging.wait()
    assert states(pagerduty) == ["acknowledged"]
