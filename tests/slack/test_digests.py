from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest

from bot.digest.outline import sparkline
from bot.digest.schedule import CronTrigger, send_due, slots
from bot.settings.schema import Digest
from tests.support.channel import text_of

SUNDAY = datetime(2026, 3, 8, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("cron", "zone", "after", "expected"),
    [
        ("0 9 * * 1", "Europe/Berlin", "03-08T12:00", ["03-09T08:00", "03-16T08:00"]),
        ("0 9 * * 1-5", "UTC", "03-13T10:00", ["03-16T09:00", "03-17T09:00"]),
        ("30 1 * * *", "America/New_York", "11-01T00:00", ["11-01T05:30", "11-02T06:30"]),
        ("30 1 * * *", "America/New_York", "11-01T06:10", ["11-02T06:30", "11-03T06:30"]),
        ("30 2 * * *", "America/New_York", "03-08T00:00", ["03-08T07:00", "03-09T06:30"]),
    ],
)
def test_slots_follow_cron_through_clock_changes(cron, zone, after, expected):
    digest, start = Digest(cron=cron, timezone=zone), datetime.fromisoformat(f"2026-{after}Z")
    assert [f"{slot:%m-%dT%H:%M}" for slot in islice(slots(digest, start), 2)] == expected
    first = CronTrigger(digest).get_next_fire_time(None, start)
    assert f"{first:%m-%dT%H:%M}" == expected[0]
    assert next(slots(digest, first, backwards=True)) == first


def test_sparkline_tells_none_from_few():
    assert sparkline((0, 1, 50, 100)) == "▁▂▅█"


async def test_each_slot_is_sent_once_and_a_missed_one_is_caught_up(start_leader, channel):
    settings = {"digests": [{"cron": "0 9 * * *"}]}
    leader = await start_leader(start=SUNDAY, **settings)
    await leader.idle()
    assert channel.cards() == []

    for hours in (21, 0, -3, 3.5):
        await leader.skip(hours=hours)
        await send_due(leader.database, leader.settings)
    await leader.idle()
    (quiet,) = channel.cards()
    assert "All quiet" in quiet["text"]
    assert len(quiet["blocks"]) == 1

    for days in (1, 4):
        await leader.close()
        leader = await start_leader(start=SUNDAY + timedelta(days=days), **settings)
        await leader.idle()
    assert len(channel.cards()) == 2


async def test_the_scheduler_sends_by_itself(start_leader, channel):
    await start_leader(digests=[{"cron": "*/2 * * * * *"}])
    assert await channel.card("All quiet", seconds=10)


async def test_a_digest_tells_the_period(start_leader, channel):
    channel.workspace.channels["C0WEEKLY"] = "weekly"
    leader = await start_leader(
        start=SUNDAY, hold="1m", digests=[{"cron": "0 9 * * *", "channel": "C0WEEKLY"}]
    )
    leader.fault("tidy-me", severity="info")
    leader.fault("lasting")
    for _ in range(2):
        leader.fault("flaky")
        await leader.idle()
        await leader.heal("flaky")
        await leader.skip(hours=2)
    await channel.ask("silence billing 1d")
    await leader.skip(hours=17)

    await send_due(leader.database, leader.settings)

    digest = await channel.card("Digest")
    assert digest["channel"] == "C0WEEKLY"
    for words in (
        "0 open at the start + 3 new − 2 ended = 1 open",
        "Ended: 0 fixed · 2 with no fix or change seen",
        "▁▁▁▁▁▁▁█  3 new, 3 more than",
        "6 min to recover",
        "20 h 59 min · prod-eu · ",
        "lasting is broken",
        "flaky in prod-eu (broken): 2 times",
        "1 broken, such as shop/tidy-me",
        "billing, on Mon 9 Mar 16:12",
    ):
        assert words in text_of(digest)
