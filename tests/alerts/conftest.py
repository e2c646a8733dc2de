import shutil

import pytest

from tests.support.alertmanager import PollingLeader, RealAlertmanager
from tests.support.rig import Rig


@pytest.fixture
async def alertmanager(tmp_path):
    if not shutil.which("apt-get"):
        pytest.skip("Alertmanager comes from Debian's archive, and there is no apt here")
    running = RealAlertmanager(tmp_path)
    await running.start()
    yield running
    await running.stop()


@pytest.fixture
async def rig(slack, channel, tmp_path, alertmanager):
    leaders = []

    async def start_leader(select=(), **settings):
        polled = {"url": alertmanager.url, "select": select, "labels": {"cluster": ["prod-eu", ""]}}
        leaders.append(PollingLeader(tmp_path, slack, polled, **settings))
        await leaders[-1].open()
        return leaders[-1]

    yield Rig(start_leader, channel, tmp_path)
    for leader in leaders:
        await leader.close()
