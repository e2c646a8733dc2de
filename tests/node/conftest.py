import pytest

from bot.sandbox.node.cluster import node_cluster
from bot.sandbox.slack.server import SlackServer
from tests.node.workloads import IMAGE_WITH_READINESS_PATH, add_images
from tests.support.bot import RunningBot

SETTINGS = {
    "limits": {"cards_per_minute": 100, "fixes_per_hour": 100},
    "readiness_paths": {IMAGE_WITH_READINESS_PATH: "/ready"},
}

pytest.register_assert_rewrite("tests.node.scene", "tests.node.stories")


@pytest.fixture(scope="session")
async def node():
    async with node_cluster() as running:
        await add_images(running)
        yield running
        running.check_running()


@pytest.fixture(scope="module")
async def slack():
    server = SlackServer()
    await server.start()
    yield server
    await server.stop()
    assert not server.workspace.refusals, "the bot broke one of Slack's limits"


@pytest.fixture(scope="module")
async def bot(node, slack, tmp_path_factory):
    running = RunningBot(tmp_path_factory.mktemp("bot"), node.plane.bot_kubeconfig, slack.api_url, **SETTINGS)
    await running.start()
    await running.ready()
    yield running
    await running.kill()
    assert "Traceback" not in running.output()
    assert (await running.cli("audit", "verify")).status == 0
