from contextlib import aclosing

import pytest

from bot.cluster.live.client import Client
from bot.cluster.live.credentials import Source
from bot.sandbox.admin import Admin
from tests.support.executing import Hands


@pytest.fixture
def admin(plane):
    return Admin(plane.client)


@pytest.fixture
async def hands(proxy):
    async with aclosing(Client(Source(proxy.kubeconfig))) as client:
        yield Hands(client)
