from pathlib import Path

import pytest

from bot.sandbox.node.cluster import node_cluster
from tests.node.workloads import IMAGE, IMAGE_WITH_READINESS_PATH

pytest.register_assert_rewrite("tests.node.scene", "tests.node.stories")


@pytest.fixture(scope="session")
async def node():
    scripts = {path.name: path.read_text() for path in (Path(__file__).parent / "image").iterdir()}
    async with node_cluster() as running:
        for image in (IMAGE, IMAGE_WITH_READINESS_PATH):
            await running.add_image(image, ["serve"], scripts)
        yield running
        running.check_running()
