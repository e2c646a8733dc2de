"""Every fix, from a fault on the real API server through a click to the cluster's changed state."""

import pytest

from tests.support.channel import QUIET_FIXES, control, incident_of
from tests.support.diagnosing import library
from tests.support.scenarios import SCENARIOS


def test_every_fix_has_a_scenario():
    """Those that people ask for are in deployment/test_requests.py."""
    assert SCENARIOS.keys() == {id for id, fix in library().fixes.items() if not fix.on_request}


@pytest.mark.parametrize("fix", SCENARIOS)
async def test_fix_works(fix, stage, channel, make_bot):
    words, check = await SCENARIOS[fix](stage)
    bot = make_bot()
    await bot.start()

    card = await channel.fix(words, fix=fix)

    await check()
    if fix in QUIET_FIXES:
        events = [entry["event"] for entry in await bot.audit() if entry["incident"] == incident_of(card)]
        assert events[:5] == ["approved", "step-started", "step-finished", "verifying", "verified"]
    else:
        await bot.assert_fixed_on_record()
    await channel.in_thread(card, (await bot.audited("verified"))["hash"])
    if fix == "clear-namespace":
        assert "API faulty" in await channel.ask("status")
    assert control(card, f"approve:{fix}") is None
