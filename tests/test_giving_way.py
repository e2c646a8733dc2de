import asyncio
from contextlib import suppress

import pytest

from bot.giving_way import after_cards, card_under_way, give_way, note_click
from tests.support.virtual_time import VirtualTime


@pytest.mark.parametrize(("clicks", "most"), [(False, 0.06), (True, 0.02)])
def test_the_turns_after_a_click_do_not_each_wait_behind_long_work(monkeypatch, clicks, most):
    clock = VirtualTime()
    clock.seconds = 1000.0 * (1 + clicks)

    async def work():
        for _ in range(100):
            clock.seconds += 0.005
            await give_way()

    async def acknowledge():
        working = asyncio.create_task(work())
        await asyncio.sleep(0.05)
        started = clock.seconds
        if clicks:
            note_click()
        for _ in range(10):
            await asyncio.sleep(0)
        waited = clock.seconds - started
        await working
        return waited

    assert most - 0.02 < clock.run(acknowledge(), monkeypatch) < most


@pytest.mark.parametrize(("card_takes", "waited"), [(0.05, 0.06), (30, 0.2)])
def test_a_page_waits_for_a_card_but_not_for_a_slow_slack(monkeypatch, card_takes, waited):
    clock = VirtualTime()

    async def send_card():
        with card_under_way():
            await asyncio.sleep(card_takes)

    async def page():
        sending = asyncio.create_task(send_card())
        await asyncio.sleep(0)
        await after_cards()
        began_at = clock.seconds
        await sending
        return began_at

    assert clock.run(page(), monkeypatch) == pytest.approx(waited, abs=0.005)


def test_long_work_pauses_for_a_card_until_it_is_sent_or_stuck(monkeypatch):
    clock = VirtualTime()

    async def pause():
        started = clock.seconds
        await give_way()
        return round(clock.seconds - started, 3)

    async def pauses():
        with card_under_way():
            at_first = await pause()
            await asyncio.sleep(1)
            once_stuck = await pause()
        with suppress(TimeoutError), card_under_way():
            raise TimeoutError
        return at_first, once_stuck, await pause()

    clock.seconds = 5000.0
    assert clock.run(pauses(), monkeypatch) == (0.006, 0, 0)
