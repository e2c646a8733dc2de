import gc

import pytest
import uvloop
from hypothesis import HealthCheck, settings

from bot.sandbox.cluster import sandbox_cluster
from bot.sandbox.slack.server import SlackServer
from bot.sandbox.stage import Stage
from tests.support.channel import Channel
from tests.support.forked import ForkedBot
from tests.support.gitea import gitea_server
from tests.support.in_process import InProcessLeader
from tests.support.postgres import postgres_server
from tests.support.proxy import faulty_proxy
from tests.support.quick_sqlite import spare_syncing, spare_thread_switches
from tests.support.rig import Rig

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # a worker's heap is large, and the default has it walked again and again


def pytest_asyncio_loop_factories():
    return {"uvloop": uvloop.new_event_loop}  # as in the service


def pytest_collection_modifyitems(items):
    for item in items:
        if {"plane", "postgres", "gitea"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def nothing_of_the_user(monkeypatch, tmp_path):
    """No test can reach the developer's own cluster or Slack by default."""
    for name in ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "KUBERNETES_SERVICE_HOST", "SVCAT_CONFIG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))


@pytest.fixture(scope="session")
async def plane():
    async with sandbox_cluster() as running:
        yield running


@pytest.fixture(scope="session")
async def postgres():
    async with postgres_server() as server:
        yield server


@pytest.fixture(scope="session")
async def gitea():
    async with gitea_server() as server:
        yield server


@pytest.fixture
async def stage(plane):
    staged = Stage(plane)
    yield staged
    await staged.clear()
    plane.check_running()


@pytest.fixture
async def slack():
    server = SlackServer()
    await server.start()
    yield server
    await server.stop()
    assert not server.workspace.refusals, "the bot broke one of Slack's limits"


@pytest.fixture
def channel(slack):
    return Channel(slack)


@pytest.fixture
async def make_bot(tmp_path, plane, stage, slack):
    """The real service in a process of its own. It is not started yet."""
    bots = []

    def make(kubeconfig=None, **settings):
        folder = tmp_path / f"bot-{len(bots)}"
        folder.mkdir()
        quick = {"hold": "1s", "group_wait": "1s", "limits": {"cards_per_minute": 100}}
        bots.append(ForkedBot(folder, kubeconfig or plane.bot_kubeconfig, slack.api_url, **quick | settings))
        return bots[-1]

    yield make
    for bot in bots:
        await bot.kill()
        print(bot.output()[-6000:])
    assert not [line for bot in bots for line in bot.output().splitlines() if "Traceback" in line]


@pytest.fixture
async def bot(make_bot):
    started = make_bot()
    await started.start()
    return started


@pytest.fixture
async def start_leader(tmp_path, slack, monkeypatch):
    leaders = []
    spare_thread_switches(monkeypatch)

    async def open_with(**settings):
        leaders.append(InProcessLeader(tmp_path, slack, **settings))
        spare_syncing(leaders[-1].database)
        await leaders[-1].open()
        return leaders[-1]

    yield open_with
    for leader in leaders:
        await leader.close()


@pytest.fixture
async def rig(start_leader, channel, tmp_path):
    return Rig(start_leader, channel, tmp_path)


@pytest.fixture
async def proxy(plane):
    async with faulty_proxy(plane) as running:
        yield running
