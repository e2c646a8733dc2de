import pytest

from bot.sandbox.receivers import PagerDutyServer, WebhookServer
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
def paging(start_leader, slack, pagerduty):
    return Paging(start_leader, slack, pagerduty)
