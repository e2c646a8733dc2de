"""Long failures, and credentials that are wrong or change."""

import base64

from structlog.testing import capture_logs

from bot.notify.paging import storms
from bot.sandbox.receivers import SECRET
from bot.store import deliveries


async def test_a_bad_credential_shows_before_any_page_and_a_rotated_one_needs_no_restart(
    paging, pagerduty, hook, tmp_path
):
    notifiers = pagerduty.setting(tmp_path), hook.setting(tmp_path)
    (secret := tmp_path / "webhook-secret").unlink()
    with capture_logs() as logged:
        await paging.start(*notifiers)
    receiver = paging.leader.running.receivers[1]
    assert "Cannot read" in receiver.problem and any(
        each.get("reason") == receiver.problem for each in logged
    )

    other = "whsec_" + base64.b64encode(bytes(32)).decode()
    secret.write_text(f"{other}\n{SECRET}\n")
    assert not receiver.problem
    paging.fault("cart")
    await paging.wait()
    secret.write_text(f"{SECRET}\n{other}\n")
    pagerduty.faults.append(400)  # as for a key that is wrong for a while
    paging.mend("cart")
    await paging.wait(11, 60)
    assert hook.types == ["incident.triggered", "incident.resolved"] and pagerduty.requests == 2
    await paging.wait(300)
    assert not pagerduty.open


async def test_the_backlog_is_capped_and_given_up_after_three_days(paging, hook, tmp_path, monkeypatch):
    async def owed():
        async with paging.leader.database.read() as tx:
            return await deliveries.count(tx, "ops")

    monkeypatch.setattr(storms, "_MOST_OWED", 2)
    await paging.start(hook.setting(tmp_path, name="ops"))
    hook.down = True
    for name in ("brief", "cart", "web", "db"):
        paging.fault(name)
        await paging.wait(11)
    assert await owed() == 3  # two pages, and the summary

    paging.mend("brief")
    await paging.wait(11, 3 * 86400 + 60)
    hook.down = False
    await paging.wait(301, 16, 16)
    told = [
        each["data"]["incident"] for each in hook.messages.values() if each["type"] == "incident.triggered"
    ]
    assert sorted(each["subject"]["name"] for each in told) == ["cart", "db", "web"] and not await owed()
