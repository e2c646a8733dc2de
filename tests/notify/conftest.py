import asyncio

import pytest

from bot.sandbox.receivers import PagerDutyServer, WebhookServer
from bot.slack.delivery import Delivery
from tests.support.paging import Paging


@pytest.fixture
async def pagerduty():
    async with PagerDutyServer() as server:
        yield server
    assert not server.refusals, "the bot broke one of PagerDuty's rules"


@pytest.fixture
async def hook():
    async with WebhookServer() as server:
        yield server
    assert not server.refusals, "the bot broke a rule of Standard Webhooks"


@pytest.fixture
def paging_in_an_outage(start_leader, slack, pagerduty):
    return Paging(start_leader, slack, pagerduty)


@pytest.fixture
def paging(paging_in_an_outage, monkeypatch):
    """Cards are not even tried, as their retries would be half of each test's work."""
    clock = paging_in_an_outage.clock
    monkeypatch.setattr(Delivery, "run", lambda self: clock.wait(asyncio.Event(), None))
    return paging_in_an_outage
