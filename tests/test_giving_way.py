import asyncio
from contextlib import suppress
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from bot import giving_way
from bot.giving_way import after_cards, card_under_way, give_way, note_click
from bot.sandbox.slack.workspace import APPROVER
from bot.slack.api import SlackApi
from tests.support.virtual_time import VirtualTime


@pytest.mark.parametrize(("clicks", "expected"), [(False, 0.05), (True, 0)])
def test_the_turns_after_a_click_do_not_each_wait_behind_long_work(monkeypatch, clicks, expected):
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

    assert clock.run(acknowledge(), monkeypatch) == pytest.approx(expected, abs=0.001)


def test_long_work_also_waits_for_a_click_that_comes_while_it_gives_way(monkeypatch):
    clock = VirtualTime()
    clock.seconds = 3000.0

    async def pause():
        asyncio.get_running_loop().call_soon(note_click)
        await give_way()
        return clock.seconds - 3000

    assert clock.run(pause(), monkeypatch) == pytest.approx(0.02, abs=0.001)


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


async def test_the_service_pauses_long_work_while_it_posts_a_card_and_after_a_click(
    start_leader, channel, monkeypatch
):
    pauses, call = {}, SlackApi.call

    async def pause():
        with monkeypatch.context() as patch:
            patch.setattr(giving_way, "asyncio", SimpleNamespace(sleep=(sleep := AsyncMock())))
            await give_way()
        return sleep.call_args.args[0]

    async def call_after_a_pause(api, method, **arguments):
        pauses[method] = await pause()
        return await call(api, method, **arguments)

    leader = await start_leader()
    await channel.reply_to(channel.slack.command("status", APPROVER), APPROVER)  # the socket has said hello
    monkeypatch.setattr(giving_way, "time", SimpleNamespace(monotonic=lambda: -1.0))  # nothing runs out
    monkeypatch.setattr(SlackApi, "call", call_after_a_pause)
    leader.fault("cart")
    card = await channel.card("cart is broken")
    await leader.idle()
    assert (pauses["chat.postMessage"], await pause()) == (0.006, 0)

    await channel.click(card, "details")
    assert await pause() == 0.02
